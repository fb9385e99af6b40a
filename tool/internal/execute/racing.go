package execute

import (
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/hook"
)

// Racing returns the ids of the mutants whose function compares readings of a fine clock, and is run by some test.
// Switches slow each call down, so a plain build can take a path that this one never does.
func (s *Suite) Racing(mutants []*pb.Mutant) map[string]bool {
	type function struct {
		pkg  hook.Key
		name string
	}
	clocked := s.locate(Request{Mutants: slices.DeleteFunc(slices.Clone(mutants), func(m *pb.Mutant) bool { return !m.Switch.RacesClock })})
	entered, racing := map[function]bool{}, map[string]bool{}
	for _, m := range clocked {
		if s.whole.seen.reaches(m) {
			entered[function{m.key >> hook.SiteBits, m.Function}] = true
		}
	}
	for _, m := range clocked {
		racing[m.Id] = entered[function{m.key >> hook.SiteBits, m.Function}]
	}
	return racing
}
