package execute

import (
	"context"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func (s *Suite) runMutant(ctx context.Context, m *mutant, tests selection, alone bool, args ...string) (*outcome, error) {
	t := s.trial(tests)
	t.mutant, t.alone = m, t.alone || alone
	t.args = append(append(args, "-test.failfast"), t.args...)
	o, err := s.pool.run(ctx, s, t)
	if err == nil && o.passed {
		s.notePass(tests)
	}
	return o, err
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
	detected := func(w *witness, o *outcome) (*pb.Verdict, error) {
		m.witness = w
		if o.hang != "" {
			return &pb.Verdict{Status: pb.Status_TIMEOUT, Killer: s.name(killer), Reason: o.hang}, nil
		}
		return &pb.Verdict{Status: pb.Status_KILLED, Killer: s.name(killer)}, nil
	}
	if killer != nil && first.hang != "" && first.hang != deadlock && first.hang != endlessWait {
		return detected(w, first)
	}
	// The culprit alone is quicker to repeat, and to audit.
	if len(w.tests) != 1 && killer != nil && killer.seen.infects(m) && s.usableAlone(killer) {
		solo := &witness{tests: selection{killer}, demotions: s.demotions(selection{killer})}
		if o, err := s.runMutant(ctx, m, solo.tests, false); err != nil {
			return nil, err
		} else if !o.passed && o.ran {
			return detected(solo, o)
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
			killer = s.killer(w.tests, o)
			return detected(w, o)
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
