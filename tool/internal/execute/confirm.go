package execute

import (
	"context"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func (s *Suite) runMutant(ctx context.Context, m *mutant, tests selection, alone bool, args ...string) (*outcome, error) {
	t := s.trial(tests)
	t.mutant, t.alone = m, t.alone || alone
	if slices.Contains(args, twice) {
		t.limit = t.usual.patience()
	} else {
		args = append(args, "-test.failfast")
	}
	t.args = append(args, t.args...)
	return s.pool.run(ctx, s, t)
}

const twice = "-test.count=2"

// tryAlone is try for one test. If starting a process costs more than the test, one process runs
// it twice, which most often confirms a kill there and then.
func (s *Suite) tryAlone(ctx context.Context, m *mutant, t *test) (*pb.Verdict, error) {
	tests := selection{t}
	w := &witness{tests: tests, demotions: s.demotions(tests)}
	if quick, err := s.quickToRepeat(ctx, t); err != nil {
		return nil, err
	} else if !quick || !s.usableAlone(t) {
		return s.try(ctx, m, func() selection { return tests })
	}
	o, err := s.runMutant(ctx, m, tests, false, twice)
	if err != nil || o.passed {
		return nil, err
	}
	switch {
	case o.hang != "" && o.hang != deadlock:
		return s.try(ctx, m, func() selection { return tests })
	case !o.ran:
		return nil, s.inquire(ctx, tests, o)
	case o.hang == "" && slices.Equal(o.output.Culprits(), []string{t.top().name, t.top().name}):
		return s.detected(m, w, t, o), nil
	}
	return s.confirm(ctx, m, w, o) // it may have failed only the second time, which go test would never see
}

func (s *Suite) quickToRepeat(ctx context.Context, t *test) (bool, error) {
	if t.cost.wall > 3*s.startUp || s.flags.counted() || strings.HasPrefix(t.name, "Example") { // an example runs once
		return false, nil
	}
	// Chance that is drawn once for each process would fail both runs alike.
	if varies, err := s.varies(ctx, t); varies || err != nil {
		return false, err
	}
	return t.repeats.get(func() (bool, error) {
		trial := s.trial(selection{t})
		trial.args = append([]string{twice}, trial.args...)
		o, err := s.pool.run(ctx, s, trial)
		if err != nil || !o.passed {
			return false, err
		}
		s.notePass(selection{t})
		return true, nil
	})
}

func (s *Suite) detected(m *mutant, w *witness, killer *test, o *outcome) *pb.Verdict {
	m.witness = w
	if o.hang != "" {
		return &pb.Verdict{Status: pb.Status_TIMEOUT, Killer: s.name(killer), Reason: o.hang}
	}
	return &pb.Verdict{Status: pb.Status_KILLED, Killer: s.name(killer)}
}

// try runs some tests against a mutant, and returns a verdict only if they detect it. It asks
// for the tests anew whenever one of them has been demoted.
func (s *Suite) try(ctx context.Context, m *mutant, choose func() selection) (*pb.Verdict, error) {
	for {
		tests := choose()
		if binary := s.standingOf(nil); binary.unreliable() || len(tests) == 1 && !s.usableAlone(tests[0]) {
			return nil, nil
		}
		w := &witness{tests: tests, demotions: s.demotions(tests)}
		o, err := s.runMutant(ctx, m, tests, false)
		if err != nil || o.passed {
			return nil, err
		}
		var verdict *pb.Verdict
		if o.ran {
			verdict, err = s.confirm(ctx, m, w, o)
		} else if s.demotions(tests) == w.demotions {
			err = s.inquire(ctx, tests, o)
		}
		if verdict != nil || err != nil || s.demotions(tests) == w.demotions {
			return verdict, err
		}
	}
}

// confirm believes a failure that happens twice, or a count that is far over its limit.
func (s *Suite) confirm(ctx context.Context, m *mutant, w *witness, first *outcome) (*pb.Verdict, error) {
	killer := s.killer(w.tests, first)
	if killer != nil && first.hang != "" && first.hang != deadlock && first.hang != endlessWait {
		return s.detected(m, w, killer, first), nil
	}
	// The culprit alone is quicker to repeat, and to audit.
	if len(w.tests) != 1 && killer != nil && killer.seen.infects(m) && s.usableAlone(killer) {
		solo := &witness{tests: selection{killer}, demotions: s.demotions(selection{killer})}
		if o, err := s.runMutant(ctx, m, solo.tests, false); err != nil {
			return nil, err
		} else if !o.passed && o.ran {
			return s.detected(m, solo, killer, o), nil
		}
	}
	for i := range 1 + s.repeats(w.tests, 1, 3) {
		var args []string
		if killer == nil {
			args = []string{"-test.v"} // so that a crash has a name
		}
		o, err := s.runMutant(ctx, m, w.tests, i > 0, args...)
		if err != nil {
			return nil, err
		}
		if !o.passed && o.ran {
			return s.detected(m, w, s.killer(w.tests, o), o), nil
		}
		if w.shaky = true; i > 0 {
			continue
		}
		// Either the test is at fault, or the mutant fails only now and then.
		if err := s.control(ctx, w.tests, s.repeats(w.tests, 2, trustedPasses)); err != nil || s.demotions(w.tests) != w.demotions {
			return nil, err
		}
	}
	return nil, nil
}

// killer returns the test that failed, or nil if the output does not say.
func (s *Suite) killer(tests selection, o *outcome) *test {
	if len(tests) == 1 {
		return tests[0]
	}
	if culprits := s.culprits(o); culprits != nil {
		return culprits[0]
	}
	return nil
}
