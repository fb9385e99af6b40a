package action

import (
	"context"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/filter"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// Merge folds catalogues and results into a report.
type Merge struct {
	Catalogues   []string        `json:"catalogues"`
	Results      []string        `json:"results"`
	Selection    Selection       `json:"selection"`
	Scope        JSON[*pb.Scope] `json:"scope"`     // null for a full run; its packages are not read
	Workspace    string          `json:"workspace"` // the workspace's folder in the repository, with its slash, where Selection has no Prefix
	AllowUnbuilt []string        `json:"allow_unbuilt"`
	// Folders are those that the target answers for in full: a changed file there that it does not hold was not built.
	Folders []string  `json:"folders"`
	LeftOut []LeftOut `json:"left_out"`
	System  string    `json:"system"` // "bazel" or "plz"
	Output  string    `json:"report"`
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

// HasFailingTest reports whether a result names a test that fails without any mutant.
func (m Merge) HasFailingTest() (bool, error) {
	results, err := readAll[pb.Result](m.Results)
	return slices.ContainsFunc(results, func(r *pb.Result) bool { return slices.ContainsFunc(r.Problems, isFailing) }), err
}

// FilesOf returns the files that a catalogue covers.
func FilesOf(catalogue string) (files []string, err error) {
	catalogues, err := readAll[pb.Catalogue]([]string{catalogue})
	for _, c := range catalogues {
		for _, file := range c.Files {
			files = append(files, file.Path)
		}
	}
	return files, err
}

// Do writes the report of a mutcone_test.
func (m Merge) Do(context.Context) error {
	report, built, err := m.Report()
	if err != nil {
		return err
	}
	report.Notes = account.Notes(append(report.Notes, NotesOn(m.LeftOut, report)...))
	if scope := m.Scope.Message; scope != nil {
		if err := m.settle(report, scope, built); err != nil {
			return err
		}
	}
	return store.WriteFile(m.Output, report)
}

// settle gives a report the account of a scope. A target answers only for the libraries that it holds.
func (m Merge) settle(report *pb.Report, scope *pb.Scope, built Built) error {
	keep, err := filter.Paths(m.Selection.Includes, m.Selection.Excludes)
	if err != nil {
		return err
	}
	accepted, err := filter.Globs("allow_unbuilt", m.AllowUnbuilt)
	if err != nil {
		return err
	}
	// The paths of such a report start at the workspace, and those of a scope at the repository.
	fromWorkspace := func(path string) string {
		if rest, inside := strings.CutPrefix(path, m.Workspace); inside {
			return rest
		}
		return strings.Repeat("../", strings.Count(m.Workspace, "/")) + path
	}
	for _, entry := range scope.Account {
		entry.Path = fromWorkspace(entry.Path)
	}
	for _, note := range scope.Notes {
		note.Path = fromWorkspace(note.Path)
	}
	run := account.Run{
		Files: report.Files, Unbuilt: built.Obstacle, Accepted: accepted,
		LeftOut: func(name string) string {
			if _, held := built[name]; !held && !slices.Contains(m.Folders, path.Dir(name)) {
				return "it is outside this target"
			} else if !keep(name) {
				return "includes or excludes leaves it out"
			}
			return ""
		},
	}
	if len(m.Selection.Mutators) > 0 && !slices.Contains(m.Selection.Mutators, "all") {
		run.Narrowed = "mutators"
	}
	report.Diff, report.Notes = account.DiffOf(scope), account.Notes(append(report.Notes, scope.Notes...))
	report.Diff.Account = account.Settle(scope.Account, run)
	return nil
}

// Built holds the files that were up for mutation in some library, and says of each whether it was compiled.
type Built map[string]bool

// Obstacle says why a file was not compiled, or returns "".
func (b Built) Obstacle(path string) string {
	switch compiled, held := b[path]; {
	case !held:
		return "no build target holds it"
	case !compiled:
		return "build constraints leave it out"
	}
	return ""
}

// Report returns the report without the account of a diff.
func (m Merge) Report() (*pb.Report, Built, error) {
	catalogues, err := m.Selection.read(m.Catalogues)
	if err != nil {
		return nil, nil, err
	}
	results, err := readAll[pb.Result](m.Results)
	if err != nil {
		return nil, nil, err
	}
	built := Built{}
	for _, catalogue := range catalogues {
		for _, path := range catalogue.Unbuilt {
			if path = m.Selection.Prefix + path; !built[path] { // Another configuration may compile it.
				built[path] = false
			}
		}
		for _, file := range catalogue.Files {
			built[file.Path] = true
		}
		// Such an entry has no source, and must not stand for the file where another configuration has its mutants.
		catalogue.Files = slices.DeleteFunc(catalogue.Files, func(f *pb.File) bool { return len(f.Mutants) == 0 })
	}
	report, _ := merge.WithoutReachedProbes(merge.Report(catalogues, results))
	report.Settings = &pb.Settings{BuildSystem: m.System}
	for _, file := range report.Files {
		report.Notes = append(report.Notes, mutate.MistypedComments(file.Path, file.Source)...)
	}
	return report, built, nil
}
