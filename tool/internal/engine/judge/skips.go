package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// A Skip is a test or subtest that skips itself without any mutant.
type Skip struct{ Package, Name, Reason string }

// Skips returns the suite's, by name. If the sandbox refused the tests something, the reason says so, since that may be why.
func (s *Suite) Skips() (skips []Skip) {
	for _, name := range slices.Sorted(maps.Keys(s.skips)) {
		reason := cmp.Or(s.skips[name], "it gave no reason")
		if s.whole.Refused != "" {
			reason += "; " + s.whole.Refused
		}
		skips = append(skips, Skip{s.Package, name, reason})
	}
	return skips
}

// SkipProblems names one test for each package and reason, in no order.
func SkipProblems(skips []Skip) (problems []*pb.Problem) {
	alike := map[Skip][]string{}
	for _, s := range skips {
		key := Skip{Package: s.Package, Reason: s.Reason}
		alike[key] = append(alike[key], s.Name)
	}
	for key, names := range alike {
		p := &pb.Problem{Test: &pb.Test{Package: key.Package, Name: names[0]}, Kind: pb.Problem_SKIPPED, Detail: key.Reason}
		if len(names) > 1 {
			p.Detail += fmt.Sprintf(" (and %s for the same reason)", gate.Plural(len(names)-1, "more test"))
		}
		problems = append(problems, p)
	}
	return problems
}
