package execute

import (
	"context"
	"slices"
	"strings"
	"time"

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
	} else if !quick || !s.usableAlone(t) || s.standingOf(t.top()).erratic {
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
	// It may have failed only the second time, which go test would never see.
	if o, err = s.runMutant(ctx, m, tests, false); err != nil {
		return nil, err
	} else if o.blames() {
		return s.detected(m, w, t, o), nil
	}
	if o, err = s.runMutant(ctx, m, tests, false, twice); err != nil || o.blames() {
		return nil, err
	}
	return nil, s.doubt(ctx, tests, t)
}

// blames reports whether a run failed after the mutant's code ran.
func (o *outcome) blames() bool { return !o.passed && o.ran }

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

// confirm believes a count that is far over its limit, or failures that outnumber passes by a margin.
func (s *Suite) confirm(ctx context.Context, m *mutant, w *witness, failure *outcome) (*pb.Verdict, error) {
	killer, lead := s.killer(w.tests, failure), 1
	if killer != nil && failure.hang != "" && failure.hang != deadlock && failure.hang != endlessWait {
		return s.detected(m, w, killer, failure), nil
	}
	// The culprit alone is quicker to repeat, and to audit.
	if len(w.tests) != 1 && killer != nil && killer.seen.infects(m) && s.usableAlone(killer) {
		solo := &witness{tests: selection{killer}, demotions: s.demotions(selection{killer})}
		if o, err := s.runMutant(ctx, m, solo.tests, false); err != nil {
			return nil, err
		} else if o.blames() {
			w, failure, lead = solo, o, 2
		}
	}
	for lead < s.margin(w.tests, killer, failure) {
		var args []string
		if killer == nil {
			args = []string{"-test.v"} // so that a crash has a name
		}
		o, err := s.runMutant(ctx, m, w.tests, w.shaky, args...)
		if err != nil {
			return nil, err
		}
		if o.blames() {
			killer, failure, lead = s.killer(w.tests, o), o, lead+1
			continue
		}
		if !w.shaky {
			if err := s.doubt(ctx, w.tests, killer); err != nil || s.demotions(w.tests) != w.demotions {
				return nil, err
			}
		}
		if w.shaky, lead = true, lead-1; lead < 0 {
			return nil, nil
		}
	}
	return s.detected(m, w, killer, failure), nil
}

// margin is wider where two failures may be chance: a test that fails one run in thirty often passes all its controls.
func (s *Suite) margin(tests selection, killer *test, failure *outcome) int {
	switch {
	case s.standingOf(killer.top()).erratic:
		return 2 + s.repeats(tests, 1, 3)
	case failure.hang == "" && killer != nil && killer.cost.wall > 2*killer.cost.cpu+20*time.Millisecond: // it sleeps, and so hangs on timing
		return 2 + s.repeats(tests, 0, 1)
	}
	return 2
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
