// Package finding turns a report's missed mutants into what a reviewer acts on: one finding for each gap in the tests,
// with a rank and a hint. It reads only the report, so every driver and every stored report gives the same findings.
package finding

import (
	"cmp"
	"go/ast"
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

	code   string     // if it is all in one call: that, and the fault in it
	nearby []*pb.Test // that ran this code, or for uncovered code its function
}

// All returns the findings of some files, the most important first.
func All(files ...*pb.File) (all []*Finding) {
	for _, file := range files {
		if slices.ContainsFunc(file.Mutants, needsAction) {
			all = append(all, inFile(file)...)
		}
	}
	byKind := func(a, b *Finding) int { return cmp.Compare(a.Kind, b.Kind) }
	slices.SortStableFunc(all, byKind)
	// A change that makes one edit in ten places needs saying once.
	seen := map[string]bool{}
	for _, f := range all {
		if f.Kind > LostKill && !f.Kind.IsMinor() && f.code != "" && seen[f.code] {
			f.Kind = Repeat
		}
		seen[f.code] = true
	}
	slices.SortStableFunc(all, byKind)
	return all
}

func needsAction(m *pb.Mutant) bool {
	status := m.GetVerdict().GetStatus()
	return gate.IsMissed(status) || status == pb.Status_ERROR
}

func inFile(file *pb.File) (findings []*Finding) {
	sites := sitesOf(file)
	ranBy := map[string][]*pb.Test{}
	for _, s := range sites {
		if killer := s.Verdict.GetKiller(); killer != nil && !slices.Contains(ranBy[s.Function], killer) && len(ranBy[s.Function]) < 10 {
			ranBy[s.Function] = append(ranBy[s.Function], killer)
		}
		if needsAction(s.Mutant) {
			s.kind = s.classify()
		}
	}
	for _, gap := range gaps(sites) {
		lead := leadOf(gap)
		f := &Finding{File: file, Lead: lead.Mutant, Kind: lead.kind, Values: lead.values(), Hint: lead.hint(), nearby: lead.Verdict.Tests}
		for _, s := range gap {
			f.Mutants = append(f.Mutants, s.Mutant)
			if f.Values == "" && s.follows {
				f.Values = s.values()
			}
			if f.nearby == nil {
				f.nearby = s.Verdict.Tests
			}
		}
		statement := innermost[ast.Stmt](lead)
		if statement != nil && !slices.ContainsFunc(gap, func(s *site) bool { return innermost[ast.Stmt](s) != statement }) {
			if calleeOf(statement) != "" {
				f.code = lead.text(statement) + "\n" + lead.Replacement
			}
			if f.Kind == Untested && lead.onlyTouches(file, statement) {
				f.Kind = PlainStatement
			}
		}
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
