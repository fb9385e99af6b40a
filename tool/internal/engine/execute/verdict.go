package execute

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// judge runs no test for a mutant that the probes show to change nothing.
func (s *Suite) judge(ctx context.Context, m *mutant) (*pb.Verdict, error) {
	var reaching selection
	for _, t := range s.tests {
		if t.seen.reaches(m) {
			reaching = append(reaching, t)
		}
	}
	if reaching == nil && !s.whole.seen.reaches(m) {
		return &pb.Verdict{Status: pb.Status_NOT_COVERED}, nil
	}
	infected := s.whole.seen.infects(m) || slices.ContainsFunc(reaching, func(t *test) bool { return t.seen.infects(m) })
	mayDiffer := infected || reaching == nil // then there is no test to probe again
	for _, t := range reaching {
		if !mayDiffer {
			var err error
			if mayDiffer, err = s.varies(ctx, t); err != nil {
				return nil, err
			}
		}
	}
	if mayDiffer {
		if verdict, err := s.detect(ctx, m, reaching); verdict != nil || err != nil {
			return verdict, err
		}
	}
	return s.undetected(ctx, m, reaching, infected, mayDiffer)
}

// detect tries the likeliest killers alone, and then the tests together, as go test runs them.
func (s *Suite) detect(ctx context.Context, m *mutant, reaching selection) (*pb.Verdict, error) {
	verdict, err := s.tryLikeliest(ctx, m, reaching)
	if verdict == nil && err == nil {
		verdict, err = s.try(ctx, m, func() selection { return s.together(reaching) })
	}
	if verdict == nil || err != nil {
		return nil, err
	}
	if chance, err := s.byChance(ctx, m, verdict); chance || err != nil {
		m.witness, m.racing = nil, true
		return nil, err
	}
	return verdict, nil
}

// varies probes a test again. If its path or its values differ, then that it did not infect a mutant proves nothing.
func (s *Suite) varies(ctx context.Context, t *test) (bool, error) {
	return t.varies.get(func() (bool, error) {
		o, err := s.probeSolo(ctx, t)
		return err == nil && (!o.passed || o.cost.ticks != t.cost.ticks || !slices.Equal(o.seen, t.seen)), err
	})
}

// bystanderTime is spent, for each mutant that is still alive, on tests that never run its code.
// They can still trip over state that it leaves behind, such as a lock that is not released.
const bystanderTime = 100 * time.Millisecond

func (s *Suite) quick() bool { return s.whole.cost.wall < 2*bystanderTime }

// together returns the whole suite, or for a slow one the tests that reach the mutant and the quickest of the rest.
func (s *Suite) together(reaching selection) selection {
	members := s.members()
	if reaching == nil || s.quick() || slices.ContainsFunc(members, func(t *test) bool {
		standing := s.standingOf(t)
		return standing.failsAlone && !standing.unreliable()
	}) {
		return nil
	}
	quickest := slices.SortedStableFunc(slices.Values(members), func(a, b *test) int { return cmp.Compare(a.cost.wall, b.cost.wall) })
	chosen, left := map[*test]bool{}, bystanderTime
	for _, t := range reaching {
		chosen[t] = true
	}
	for _, t := range quickest {
		if !chosen[t] {
			left -= t.cost.wall - s.startUp
			chosen[t] = left >= 0
		}
	}
	tests := slices.DeleteFunc(slices.Clone(members), func(t *test) bool {
		standing := s.standingOf(t)
		return !chosen[t] || standing.unreliable()
	})
	if left >= 0 || len(tests) == 0 {
		return nil
	}
	return tests
}

// undetected describes a mutant that no reliable test detects.
func (s *Suite) undetected(ctx context.Context, m *mutant, reaching selection, infected, mayDiffer bool) (*pb.Verdict, error) {
	v := &pb.Verdict{Status: pb.Status_SURVIVED, TestCount: uint32(len(reaching))}
	binary, passed := s.standingOf(nil), reaching == nil
	for _, t := range reaching {
		v.Tests = append(v.Tests, s.name(t))
		switch fault := s.standingOf(t).fault; {
		case fault == pb.Problem_FLAKY && t.seen.infects(m):
			ok, err := s.everPasses(ctx, m, t)
			if err != nil {
				return nil, err
			}
			if passed = passed || ok; !ok {
				v.Status = pb.Status_FLAKY
			}
		case fault != pb.Problem_FAILING:
			passed = true
		}
	}
	slices.SortFunc(v.Tests, func(a, b *pb.Test) int { return cmp.Compare(a.Name, b.Name) })
	v.Tests = v.Tests[:min(len(v.Tests), merge.MaxTests)]
	switch {
	case !passed || binary.unreliable() || v.Status == pb.Status_FLAKY:
		v.Status = pb.Status_FLAKY
	case !mayDiffer || !infected && m.Switch.InfectionBits != 0:
		v.Infection = pb.Infection_NEVER_DIFFERED
	case m.Switch.InfectionBits != 0:
		v.Infection = pb.Infection_DIFFERED
	}
	return v, nil
}

func (s *Suite) everPasses(ctx context.Context, m *mutant, t *test) (bool, error) {
	for range s.repeats(selection{t}, 2, trustedPasses) {
		if o, err := s.runMutant(ctx, m, selection{t}, false); err != nil || o.passed {
			return err == nil, err
		}
	}
	return false, nil
}
