package execute

import (
	"context"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// Switches slow each call down, so code that compares readings of a fine clock can act otherwise in a plain build.

// markRacing marks the mutants in such functions, if a test runs them, and notes which tests do.
func (s *Suite) markRacing(mutants []*mutant) {
	type function struct {
		pkg  hook.Key
		name string
	}
	entered := map[function]bool{}
	s.racers = map[string]bool{}
	for _, m := range s.locate(func(m *pb.Mutant) bool { return m.Switch.GetRacesClock() }) {
		if s.whole.seen.reaches(m) {
			entered[function{m.key >> hook.SiteBits, m.Function}] = true
			for _, t := range s.tests {
				s.racers[t.name] = s.racers[t.name] || t.seen.reaches(m)
			}
		}
	}
	for _, m := range mutants {
		m.racing = entered[function{m.key >> hook.SiteBits, m.Function}]
	}
}

// byChance reports whether a kill is by a test that runs such code, and does not happen every time.
func (s *Suite) byChance(ctx context.Context, m *mutant, v *pb.Verdict) (bool, error) {
	if v.Status != pb.Status_KILLED || !s.racers[v.Killer.Name] {
		return false, nil
	}
	w := m.witness
	for i := s.repeats(w.tests, 1, 6); i > 0 && !w.shaky; i-- {
		o, err := s.runMutant(ctx, m, w.tests, false)
		if err != nil {
			return false, err
		}
		w.shaky = !o.blames()
	}
	return w.shaky, nil
}
