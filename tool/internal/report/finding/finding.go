// Package finding turns a report's missed mutants into what a reviewer acts on: one finding for each gap in the tests,
// with a rank and a hint. It reads only the report, so every driver and every stored report gives the same findings.
package finding

import (
	"cmp"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// A Finding is one gap in the tests.
type Finding struct {
	File    *pb.File
	Mutants []*pb.Mutant // in the order of the source
	Lead    *pb.Mutant   // the most telling of them
	Kind    Kind
	Values  string // what the tests were seen to do there, as a sentence, or ""
	Hint    string // what to add, likewise

	code    string     // see codeOf
	pattern string     // see patternOf
	nearby  []*pb.Test // that ran this code, or for uncovered code its function
}

// All returns the findings of some files, the most important first. Only a diff run has old code.
func All(oldCode []*pb.OldCode, files ...*pb.File) (all []*Finding) {
	old := map[string]*pb.OldCode{}
	for _, code := range oldCode {
		old[code.Path] = code
	}
	for _, file := range files {
		if slices.ContainsFunc(file.Mutants, needsAction) {
			all = append(all, inFile(file, old[file.Path])...)
		}
	}
	byKind := func(a, b *Finding) int { return cmp.Compare(a.Kind, b.Kind) }
	slices.SortStableFunc(all, byKind)
	markRepeats(all)
	slices.SortStableFunc(all, byKind)
	return all
}

func needsAction(m *pb.Mutant) bool {
	status := m.GetVerdict().GetStatus()
	return gate.IsMissed(status) || status == pb.Status_ERROR
}

func inFile(file *pb.File, old *pb.OldCode) (findings []*Finding) {
	sites := sitesOf(file)
	ranBy, entered := map[string][]*pb.Test{}, map[string]bool{}
	for _, s := range sites {
		entered[s.Function] = entered[s.Function] || s.status() != pb.Status_NOT_COVERED
		if killer := s.Verdict.GetKiller(); killer != nil && !slices.Contains(ranBy[s.Function], killer) && len(ranBy[s.Function]) < 10 {
			ranBy[s.Function] = append(ranBy[s.Function], killer)
		}
		if needsAction(s.Mutant) {
			s.kind, s.old = s.classify(), s.isIn(old, file.Lines)
		}
	}
	for _, gap := range gaps(sites) {
		lead, kind := rank(gap)
		f := &Finding{File: file, Lead: lead.Mutant, Kind: kind, Values: lead.values(), Hint: lead.hint(), nearby: lead.Verdict.Tests}
		for _, s := range gap {
			f.Mutants = append(f.Mutants, s.Mutant)
			if f.Values == "" && s.follows {
				f.Values = s.values()
			}
			if f.nearby == nil {
				f.nearby = s.Verdict.Tests
			}
		}
		if f.Kind == Untested && len(file.Lines) > 0 && !entered[lead.Function] && isPlain(gap) {
			f.Kind = PlainStatement
		}
		f.code, f.pattern = codeOf(gap, lead), patternOf(gap)
		if f.nearby == nil {
			f.nearby = ranBy[lead.Function]
		}
		findings = append(findings, f)
	}
	return findings
}

// telling orders the mutators by how plainly their mutants show a gap of one kind.
var telling = []string{"error", "statement", "return", "bare-return", "comparison", "branch", "logical"}

// leadOf prefers code that no test runs, since a test of that is the first step, unless that code hardly matters.
func leadOf(gap []*site) *site {
	first := func(is bool) int {
		if is {
			return 0
		}
		return 1
	}
	order := func(s *site) int {
		if i := slices.Index(telling, s.Mutator); i >= 0 && s.status() != pb.Status_NOT_COVERED {
			return i
		}
		return len(telling)
	}
	return slices.MinFunc(gap, func(a, b *site) int {
		return cmp.Or(
			cmp.Compare(min(a.kind, DroppedEffect), min(b.kind, DroppedEffect)),
			cmp.Compare(first(!a.follows), first(!b.follows)),
			cmp.Compare(first(a.kind == Untested), first(b.kind == Untested)),
			cmp.Compare(a.kind, b.kind), cmp.Compare(order(a), order(b)),
		)
	})
}
