package execute

import (
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/hook"
)

// Racing returns the ids of the mutants whose function reads a fine clock, and is run by a busy test.
// Switches slow each call down, so a plain build can take a path that this one never does.
func (s *Suite) Racing(mutants []*pb.Mutant) map[string]bool {
	const busy = 10_000 // calls and iterations
	type function struct {
		pkg  hook.Key
		name string
	}
	clocked := s.locate(Request{Mutants: slices.DeleteFunc(slices.Clone(mutants), func(m *pb.Mutant) bool { return !m.Switch.ReadsClock })})
	hot, racing := map[function]bool{}, map[string]bool{}
	for _, m := range clocked {
		if slices.ContainsFunc(s.tests, func(t *test) bool { return t.cost.ticks >= busy && t.seen.reaches(m) }) {
			hot[function{m.key >> hook.SiteBits, m.Function}] = true
		}
	}
	for _, m := range clocked {
		racing[m.Id] = hot[function{m.key >> hook.SiteBits, m.Function}]
	}
	return racing
}
