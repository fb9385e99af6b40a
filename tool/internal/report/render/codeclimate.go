package render

import (
	"bufio"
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
	_, err := w.WriteString("\n]\n")
	return err
}
