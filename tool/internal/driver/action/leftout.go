package action

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// LeftOut is a test that depends on mutated code, but did not judge its mutants.
type LeftOut struct {
	Label  string `json:"label"`
	Why    string `json:"why"`
	Folder string `json:"folder"` // of its package, from the report's root
	// Files are those that it depends on, from the report's root. Nil means that they are not known.
	Files []string `json:"files"`
}

// NotesOn names the tests that might have detected a mutant that the report shows as missed.
func NotesOn(tests []LeftOut, report *pb.Report) (notes []*pb.Note) {
	missed := map[string]bool{}
	for _, file := range report.Files {
		if gate.Count(file).Missed() > 0 {
			missed[file.Path] = true
		}
	}
	type subject struct{ path, why string }
	labels := map[subject][]string{}
	for _, test := range tests {
		if test.Files == nil && len(missed) > 0 {
			at := subject{test.Folder, test.Why}
			labels[at] = append(labels[at], test.Label)
		}
		for _, file := range test.Files {
			if at := (subject{file, test.Why}); missed[file] {
				labels[at] = append(labels[at], test.Label)
			}
		}
	}
	for at, names := range labels {
		const shown = 10
		if slices.Sort(names); len(names) > shown {
			names = append(names[:shown], fmt.Sprint("and ", len(names)-shown, " more"))
		}
		notes = append(notes, &pb.Note{Path: at.path, Text: fmt.Sprintf("left out %s, which might detect missed mutants (%s)", strings.Join(names, ", "), at.why)})
	}
	return notes
}
