package judge

import (
	"context"
	"slices"
)

// Divide says which mutants some tests can judge by themselves, and which need all of their package's.
// few is the suite of those tests, the same in every call, and s that of the package.
//
// Tests can detect a mutant together that none detects apart, if one leaves state that another meets. That shows where
// the two halves of the package, run apart, do not visit a site as often or with the same outcomes as they do together.
// State that only a mutant would leave does not show, so code that writes shared state needs all the tests too.
func (s *Suite) Divide(ctx context.Context, few *Suite, mutants []*Mutant) (apart, together []*Mutant, err error) {
	if !few.Passes() {
		return nil, mutants, nil
	}
	if len(s.members(func(t *test) bool { return !slices.Contains(few.Only, t.name) })) == 0 {
		return mutants, nil, nil
	}
	rest, err := s.rest.get(func() (*Outcome, error) { return s.probe(ctx, Trial{Skip: few.Only}) })
	if err != nil || !rest.Passed {
		return nil, mutants, err
	}
	// What every process does, such as init, is in both halves.
	none, err := s.none.get(func() (*Outcome, error) { return s.probe(ctx, Trial{Only: []string{}}) })
	if err != nil {
		return nil, nil, err
	}
	for _, m := range mutants {
		all, first, second := s.whole.Seen.of(m), few.whole.Seen.of(m), rest.Seen.of(m)
		addsUp := all.Visits+none.Seen.of(m).Visits == first.Visits+second.Visits && all.Bits == first.Bits|second.Bits
		if m.Switch != nil && addsUp && !m.Switch.WritesSharedState {
			apart = append(apart, m)
		} else {
			together = append(together, m)
		}
	}
	return apart, together, nil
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
