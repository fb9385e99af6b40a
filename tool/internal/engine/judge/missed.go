package judge

import (
	"cmp"
	"context"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// describe gives the missed mutants their verdicts, which name the tests that ran their code.
func (s *Suite) describe(ctx context.Context, hearings []*hearing) error {
	missed := slices.DeleteFunc(slices.Clone(hearings), func(h *hearing) bool { return !h.missed || h.verdict != nil })
	if len(missed) == 0 {
		return nil
	}
	tests, err := s.testsNear(ctx, missed)
	if err == nil {
		err = each(ctx, s, tests, func(ctx context.Context, t *test) error {
			_, err := s.probeAlone(ctx, t)
			return err
		})
	}
	if err != nil {
		return err
	}
	return each(ctx, s, missed, func(ctx context.Context, h *hearing) (err error) {
		h.verdict, err = s.verdictOfMiss(ctx, h, tests)
		return err
	})
}

// testsNear returns the tests that must be probed alone to see whether they run the code of some mutants. Those are the
// unusable ones, and the others too if the first probe could not tell them apart. With few mutants, most can be ruled out in groups.
func (s *Suite) testsNear(ctx context.Context, missed []*hearing) ([]*test, error) {
	if s.plain || s.Indivisible || s.OnlyKills || !s.healthOf(&s.binary).usable() {
		return nil, nil
	}
	unusable := s.members(func(t *test) bool { return t.state == flaky || t.state == failing })
	reached := slices.DeleteFunc(slices.Clone(missed), func(h *hearing) bool { return !s.whole.Seen.reaches(h.Mutant) })
	if len(reached) == 0 || s.whole.RanBy != nil && s.whole.Paused == nil {
		return unusable, nil
	}
	usable := s.members(func(t *test) bool { return t.usable() })
	if len(usable) < 3*groupSize || len(reached) > len(usable) {
		return append(usable, unusable...), nil
	}
	unprobed := slices.DeleteFunc(slices.Clone(usable), func(t *test) bool { return s.groups[t] != nil })
	err := each(ctx, s, slices.Collect(slices.Chunk(unprobed, groupSize)), func(ctx context.Context, group []*test) error {
		trial := Trial{Probe: true}
		for _, t := range group {
			trial.Only = append(trial.Only, t.name)
		}
		o, _, err := s.run(ctx, trial)
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range group {
			s.groups[t] = o
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	far := map[*Outcome]bool{}
	for _, t := range usable {
		if o := s.groups[t]; !far[o] {
			far[o] = o.Passed && !slices.ContainsFunc(reached, func(h *hearing) bool { return o.Seen.reaches(h.Mutant) })
		}
	}
	return append(slices.DeleteFunc(usable, func(t *test) bool { return far[s.groups[t]] }), unusable...), nil
}

func (s *Suite) verdictOfMiss(ctx context.Context, h *hearing, probed []*test) (*pb.Verdict, error) {
	usable := s.healthOf(&s.binary).usable()
	if s.plain && usable {
		return &pb.Verdict{Status: pb.Status_SURVIVED}, nil
	}
	v := &pb.Verdict{Status: pb.Status_SURVIVED}
	reached := s.plain || s.whole.Seen.reaches(h.Mutant)
	var passedWith, unreliable bool // some test that ran the code passed; only one that fails anyway may have noticed
	for _, t := range s.credited(h.Mutant) {
		v.Tests, passedWith = append(v.Tests, s.name(t)), true
	}
	for _, t := range probed {
		seen, state := t.alone.value.Seen, s.healthOf(t).state
		if !seen.reaches(h.Mutant) || state < flaky && !reached { // what a test does only when alone, go test never sees
			continue
		}
		v.Tests = append(v.Tests, s.name(t))
		if state == flaky && seen.infects(h.Mutant) {
			passes, err := s.everPasses(ctx, h.Mutant, t)
			if err != nil {
				return nil, err
			}
			unreliable = unreliable || !passes
		}
		passedWith = passedWith || state != failing
	}
	switch infected := s.whole.Seen.infects; {
	case !reached && v.Tests == nil:
		return &pb.Verdict{Status: pb.Status_NOT_COVERED}, nil
	case !usable || unreliable || !passedWith && !reached:
		v.Status = pb.Status_FLAKY
	case !reached:
	case !infected(h.Mutant):
		v.Infection = pb.Infection_NEVER_DIFFERED
	case h.Switch.InfectionBits != 0:
		v.Infection = pb.Infection_DIFFERED
	}
	if v.Status == pb.Status_SURVIVED && reached {
		v.Compared = s.compared(h.Mutant)
	}
	slices.SortFunc(v.Tests, func(a, b *pb.Test) int { return cmp.Compare(a.Name, b.Name) })
	v.Tests, v.TestCount = v.Tests[:min(len(v.Tests), merge.MaxTests)], uint32(len(v.Tests))
	return v, nil
}

// credited returns the usable tests that ran a mutant's code in the first probe. Code that ran before any test is credited to all.
func (s *Suite) credited(m *Mutant) []*test {
	credits, names := s.whole.RanBy[m.Cell], map[string]bool{}
	if m.Switch == nil || credits == nil || s.whole.Paused != nil {
		return nil
	}
	for _, credit := range credits {
		if credit.Test == 0 {
			return s.members(func(t *test) bool { return t.usable() })
		}
		names[s.whole.Tests[credit.Test-1]] = true
	}
	return s.members(func(t *test) bool { return t.usable() && names[t.name] })
}

// compared returns what the first probe saw at a mutant's comparison, or nil.
func (s *Suite) compared(m *Mutant) *pb.Compared {
	if m.Switch.ComparisonSite == nil {
		return nil
	}
	cell := m.Cell - m.Switch.Site + *m.Switch.ComparisonSite
	bits, sample := s.whole.Seen.at(cell).Bits, s.whole.Samples[cell]
	if bits&(hook.Less|hook.Equal|hook.Greater) == 0 || bits&hook.Unordered != 0 {
		return nil
	}
	c := &pb.Compared{Less: bits&hook.Less != 0, Equal: bits&hook.Equal != 0, Greater: bits&hook.Greater != 0}
	if !s.Values {
		return c
	}
	for _, pair := range sample.Pairs[:min(int(sample.Count), len(sample.Pairs))] {
		c.Pairs = append(c.Pairs, &pb.Pair{Left: pair.Left, Right: pair.Right})
	}
	c.More, c.Lengths = sample.More != 0, sample.Kind == hook.Text
	return c
}

func (s *Suite) everPasses(ctx context.Context, m *Mutant, t *test) (bool, error) {
	for range flakyTries {
		o, _, err := s.run(ctx, Trial{Mutant: m, Only: []string{t.name}})
		if err != nil || o.Passed || o.Hang != "" {
			return err == nil && o.Passed, err
		}
	}
	return false, nil
}
