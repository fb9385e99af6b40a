package action

import (
	"context"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// Merge folds catalogues and results into a report.
type Merge struct {
	Catalogues []string       `json:"catalogues"`
	Results    []string       `json:"results"`
	Selection  Selection      `json:"selection"`
	Diff       JSON[*pb.Diff] `json:"diff"`
	System     string         `json:"system"` // "bazel" or "plz"
	Output     string         `json:"report"`
}

// How the rules name their outputs.
const (
	catalogueSuffix = ".catalogue.pb"
	resultSuffix    = ".result.pb"
)

// MergeOf tells a build's catalogues from its results, and drops its other files.
func MergeOf(files []string) Merge {
	var m Merge
	for _, file := range files {
		if strings.HasSuffix(file, catalogueSuffix) {
			m.Catalogues = append(m.Catalogues, file)
		} else if strings.HasSuffix(file, resultSuffix) {
			m.Results = append(m.Results, file)
		}
	}
	return m
}

// Do writes the report.
func (m Merge) Do(context.Context) error {
	report, _, err := m.Report()
	if err != nil {
		return err
	}
	return store.WriteFile(m.Output, report)
}

// Report returns the report, and the paths of the files that were up for mutation.
func (m Merge) Report() (report *pb.Report, seen map[string]bool, err error) {
	catalogues, err := m.Selection.read(m.Catalogues)
	if err != nil {
		return nil, nil, err
	}
	results, err := readAll[pb.Result](m.Results)
	if err != nil {
		return nil, nil, err
	}
	seen = map[string]bool{}
	for _, catalogue := range catalogues {
		for _, file := range catalogue.Files {
			seen[file.Path] = true
		}
		// Such an entry has no source, and must not stand for the file where another configuration has its mutants.
		catalogue.Files = slices.DeleteFunc(catalogue.Files, func(f *pb.File) bool { return len(f.Mutants) == 0 })
	}
	report = merge.Report(catalogues, results)
	report.Diff, report.Settings = m.Diff.Message, &pb.Settings{BuildSystem: m.System}
	return report, seen, nil
}
