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
func writeCodeClimate(w *bufio.Writer, report *pb.Report, o Options) error {
	fmt.Fprint(w, "[")
	i := 0
	for f := range findingsOf(report, o).all {
		start, end := f.lead.span()
		severity := codeClimateSeverity[f.lead.status()]
		if f.Kind.IsMinor() {
			severity = "info"
		}
		err := writeValue(w, separator(i), object{
			"type": "issue", "categories": []string{"Bug Risk"}, "engine_name": "mutcone",
			"check_name": "mutcone/" + ruleID(f.lead.status()), "severity": severity,
			"description": f.sentence(), "fingerprint": f.Lead.Id,
			"location": object{"path": f.File.Path, "lines": object{"begin": start.Line, "end": end.Line}},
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
