package judge

import (
	"context"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// Entangled returns those of some mutants that a few tests may detect together with their package's others, though they
// miss them by themselves. few is the suite of those tests, the same in every call, and s that of the package.
//
// That takes state which one test leaves and another meets. It shows where the two halves of the package, run apart, do not
// visit a site as often or with the same outcomes as they do together. State that only a mutant would leave does not show,
// so the statements that write shared state count too, and all of their function if the few tests run it.
func (s *Suite) Entangled(ctx context.Context, few *Suite, mutants []*Mutant) (entangled []*Mutant, err error) {
	if len(s.members(func(t *test) bool { return !slices.Contains(few.Only, t.name) })) == 0 {
		return nil, nil
	}
	rest, err := s.rest.get(func() (*Outcome, error) { return s.probe(ctx, Trial{Skip: few.Only}) })
	if err != nil || !rest.Passed {
		return mutants, err
	}
	// What every process does, such as init, is in both halves.
	none, err := s.none.get(func() (*Outcome, error) { return s.probe(ctx, Trial{Only: []string{}}) })
	if err != nil {
		return nil, err
	}
	for _, m := range mutants {
		all, first, second := s.whole.Seen.of(m), few.whole.Seen.of(m), rest.Seen.of(m)
		counted := max(all.Visits, first.Visits, second.Visits) < hook.ManyVisits
		differs := counted && all.Visits+none.Seen.of(m).Visits != first.Visits+second.Visits || all.Bits != first.Bits|second.Bits
		if differs && first.Bits|second.Bits != 0 {
			again, err := s.probeAgain(ctx)
			if err != nil {
				return nil, err
			}
			repeat := again.Seen.of(m)
			differs = repeat.Bits == all.Bits && (!counted || repeat.Visits == all.Visits) // otherwise chance decides what happens there
		}
		if differs || m.Switch == nil || m.Switch.InSharedWrite || m.Switch.WritesSharedState && first.Bits != 0 {
			entangled = append(entangled, m)
		}
	}
	return entangled, nil
}

func (s *Suite) probe(ctx context.Context, t Trial) (*Outcome, error) {
	t.Probe = true
	o, _, err := s.run(ctx, t)
	return o, err
}

// Passes reports whether every test that is not set aside passed without a mutant.
func (s *Suite) Passes() bool {
	return s.healthOf(&s.binary).usable() && len(s.members(func(t *test) bool { return t.state == flaky || t.state == failing })) == 0
}
