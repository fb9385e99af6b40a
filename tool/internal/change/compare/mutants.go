package compare

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Place identifies a mutant by where it starts. Unlike an id, that can be followed through a change: an id is lost when
// its function is renamed or its package moves, and may pass to another mutant when the function gains a line.
type Place struct {
	Path                 string
	Line, Column         uint32
	Mutator, Replacement string
}

// Mutant is a mutant in its file.
type Mutant struct {
	*pb.Mutant
	File     *pb.File
	lastLine uint32
}

// Mutants holds some mutants of one side of a change.
type Mutants map[Place]Mutant

// MutantsOf returns those of a report.
func MutantsOf(report *pb.Report) Mutants {
	all := Mutants{}
	for _, file := range report.GetFiles() {
		lineAt := account.LineFinder(file.Source)
		for _, m := range file.Mutants {
			column := int(m.Start) - bytes.LastIndexByte(file.Source[:m.Start], '\n')
			// Line ends may differ between two checkouts.
			at := Place{file.Path, lineAt(m.Start), uint32(column), m.Mutator, strings.ReplaceAll(m.Replacement, "\r", "")}
			all[at] = Mutant{m, file, lineAt(m.End)}
		}
	}
	return all
}

// Where returns the mutants that keep accepts.
func (ms Mutants) Where(keep func(Place, Mutant) bool) Mutants {
	kept := maps.Clone(ms)
	maps.DeleteFunc(kept, func(at Place, m Mutant) bool { return !keep(at, m) })
	return kept
}

// Among returns the mutants at some places.
func (ms Mutants) Among(places []Place) Mutants {
	kept := Mutants{}
	for _, at := range places {
		if m, ok := ms[at]; ok {
			kept[at] = m
		}
	}
	return kept
}

// On returns, as the files of a report, the mutants that touch some lines. Each is shown on the first of those that it touches.
func (ms Mutants) On(lines scope.Lines) (files []*pb.File) {
	for at, m := range ms {
		for line := at.Line; line <= m.lastLine; line++ {
			if lines.Overlap(at.Path, line, line) {
				shown := merge.WithVerdict(m.Mutant, m.Verdict)
				if line != shown.Line {
					shown.Line, shown.Column = line, 1
				}
				files = append(files, m.inFile(shown))
				break
			}
		}
	}
	return merge.JoinFiles(files)
}

// inFile returns the mutant's file with one mutant only.
func (m Mutant) inFile(only *pb.Mutant) *pb.File {
	return merge.WithMutants(m.File, []*pb.Mutant{only})
}

// follow moves the mutants to their places on the other side. It drops those that start on a changed line.
func (ms Mutants) follow(lines scope.LineMap) Mutants {
	moved := Mutants{}
	for at, m := range ms {
		var ok bool
		if at.Path, at.Line, ok = lines.Follow(at.Path, at.Line); ok {
			moved[at] = m
		}
	}
	return moved
}

func (ms Mutants) places() []Place { return slices.Collect(maps.Keys(ms)) }

// LinesOf returns the lines on which the mutants at some places start.
func LinesOf(places []Place) scope.Lines {
	lines := scope.Lines{}
	for _, at := range places {
		lines.Add(at.Path, at.Line, at.Line)
	}
	return lines
}

// Side gives the verdicts of the base or of the working tree.
type Side interface {
	// Try says which mutants some tests detect. It may let other tests take part, and answer for further mutants.
	// With places it need answer only for those.
	Try(ctx context.Context, tests *pb.Plan, places []Place) (Mutants, error)
	// Judge gives the verdicts of all tests on the mutants at some places.
	Judge(ctx context.Context, places []Place) (Mutants, error)
}

// Finished is a side whose run is over.
type Finished Mutants

// Try returns every mutant.
func (f Finished) Try(context.Context, *pb.Plan, []Place) (Mutants, error) { return Mutants(f), nil }

// Judge looks the mutants up.
func (f Finished) Judge(_ context.Context, places []Place) (Mutants, error) {
	return Mutants(f).Among(places), nil
}

// Stored is the base as its stored report has it.
type Stored struct{ Finished }

// Try returns the mutants whose killer is among the tests, or may need one of them to have run first. The others keep their killer.
func (s Stored) Try(_ context.Context, tests *pb.Plan, _ []Place) (Mutants, error) {
	byOneOfThem := killedBy(tests)
	return Mutants(s.Finished).Where(func(at Place, m Mutant) bool {
		return byOneOfThem(at, m) || detected(at, m) && !m.Verdict.KillerSuffices && slices.ContainsFunc(tests.Packages, func(p *pb.PlannedPackage) bool {
			return isPackage(m.Verdict.Killer.GetPackage(), p)
		})
	}), nil
}

// isPackage goes by the folder too, since a build system may have its own import paths.
func isPackage(importPath string, p *pb.PlannedPackage) bool {
	return importPath == p.ImportPath || strings.HasSuffix("/"+importPath, "/"+p.Dir)
}

// killedBy goes by a test's name alone, since a build system may have its own import paths. A failure outside any test counts too.
func killedBy(tests *pb.Plan) func(Place, Mutant) bool {
	names := map[string]bool{"": true}
	for _, test := range tests.Selected {
		names[test.Name] = true
	}
	return func(at Place, m Mutant) bool { return detected(at, m) && names[m.Verdict.GetKiller().GetName()] }
}
