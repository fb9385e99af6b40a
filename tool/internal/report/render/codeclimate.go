package render

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

var codeClimateSeverity = map[pb.Status]string{
	pb.Status_NOT_COVERED: "minor",
	pb.Status_SURVIVED:    "major",
	pb.Status_FLAKY:       "major",
	pb.Status_ERROR:       "critical",
}

// writeCodeClimate prints Code Climate issues as one array, which is GitLab's code quality report.
func writeCodeClimate(w *bufio.Writer, report *pb.Report, _ Options) error {
	fmt.Fprint(w, "[")
	i := 0
	for f := range findings(report.Files...) {
		start, end := f.span()
		err := writeValue(w, separator(i), object{
			"type": "issue", "categories": []string{"Bug Risk"}, "engine_name": "mutcone",
			"check_name": "mutcone/" + ruleID(f.status()), "severity": codeClimateSeverity[f.status()],
			"description": f.sentence(), "fingerprint": f.Id,
			"location": object{"path": f.file.Path, "lines": object{"begin": start.Line, "end": end.Line}},
		})
		if err != nil {
			return err
		}
		i++
	}
	for _, r := range fileRemarks(report) {
		severity, line := "info", max(r.line, 1)
		if r.unbuilt {
			severity = "major"
		}
		fingerprint := sha256.Sum256([]byte(r.String()))
		err := writeValue(w, separator(i), object{
			"type": "issue", "categories": []string{"Bug Risk"}, "engine_name": "mutcone",
			"check_name": "mutcone/" + r.id(), "severity": severity,
			"description": Plain(r.text), "fingerprint": hex.EncodeToString(fingerprint[:8]),
			"location": object{"path": r.path, "lines": object{"begin": line, "end": line}},
		})
		if err != nil {
			return err
		}
		i++
	}
	_, err := w.WriteString("\n]\n")
	return err
}
