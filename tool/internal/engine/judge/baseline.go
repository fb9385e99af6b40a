package judge

import (
	"context"
	"maps"
	"slices"
)

// Open runs the tests without a mutant, and leaves out those that fail until the rest pass together.
func Open(ctx context.Context, c Config) (*Suite, error) {
	s := &Suite{Config: c, byName: map[string]*test{}, groups: map[*test]*Outcome{}}
	if err := s.findSetAside(ctx); err != nil {
		return nil, err
	}
	for s.binary.usable() {
		o, epoch, err := s.run(ctx, Trial{Probe: true, Sample: !s.OnlyKills || s.Sharer != nil, Verbose: true})
		switch {
		case err != nil:
			return nil, err
		case !o.Passed:
			s.whole.Seen = o.Seen
			err = s.diagnose(ctx, o, epoch, true)
		default:
			s.whole, s.skips, s.route = *o, o.Skips, routeOf(o)
			for _, t := range append([]*test{&s.binary}, s.tests...) {
				t.health = t.after(passed)
			}
			return s, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// findSetAside needs a list of the tests, since those that it finds must never run.
// If the binary cannot list them it cannot run them either, and Open finds that out next.
func (s *Suite) findSetAside(ctx context.Context) error {
	if s.SetAside == nil {
		return nil
	}
	_, _, err := s.run(ctx, Trial{List: true})
	for _, t := range s.tests {
		if s.SetAside(t.name) {
			t.state = setAside
		}
	}
	return err
}

// control runs the whole suite, or with a test that test alone, without a mutant.
func (s *Suite) control(ctx context.Context, t *test) error {
	if t != nil {
		_, err := s.runAlone(ctx, t, false)
		return err
	}
	o, epoch, err := s.run(ctx, Trial{})
	if err != nil || o.Passed {
		return err
	}
	return s.diagnose(ctx, o, epoch, false)
}

// diagnose finds out why the suite failed with no mutant in play, by running it twice more with the machine to itself.
// It always begins a new epoch.
func (s *Suite) diagnose(ctx context.Context, failure *Outcome, epoch int, wasVerbose bool) error {
	s.diagnosing.Lock()
	defer s.diagnosing.Unlock()
	if s.hasChangedSince(epoch) {
		return nil // that may have been the cause
	}
	terse, _, err := s.run(ctx, Trial{Exclusive: true})
	if err != nil {
		return err
	}
	tries := 1
	if !wasVerbose && len(failure.Failed) == 0 || !terse.Passed && len(terse.Failed) == 0 {
		tries = flakyTries // a crash or a hang has a name only in a verbose run
	}
	verbose, everPassed := &Outcome{Passed: true}, terse.Passed
	for ; tries > 0 && verbose.Passed; tries-- {
		if verbose, _, err = s.run(ctx, Trial{Exclusive: true, Verbose: true}); err != nil {
			return err
		}
		everPassed = everPassed || verbose.Passed
	}
	onlyVerbose := wasVerbose && terse.Passed && !verbose.Passed
	for i := 0; i < flakyTries && onlyVerbose; i++ {
		o, _, err := s.run(ctx, Trial{Exclusive: true, Verbose: i%2 == 0})
		if err != nil {
			return err
		}
		onlyVerbose = o.Passed == (i%2 == 1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if onlyVerbose {
		s.quiet = true
		s.beginEpoch()
		return nil
	}
	failures := map[*test]int{}
	for _, o := range []*Outcome{failure, terse, verbose} {
		for _, t := range s.blame(o, verbose) {
			failures[t]++
		}
	}
	for t, n := range failures {
		switch {
		case failure.Crowded && terse.Passed && verbose.Passed:
			s.record(t, failedInCrowd, failure)
		case t == &s.binary && verbose.Passed: // too rare to find, and no reason to give up on every test
			s.record(t, failedOnce, failure)
			s.beginEpoch()
		case n == 1+cureRuns && !everPassed:
			s.record(t, failedEveryTime, failure)
		default:
			s.record(t, failedSometimes, failure)
		}
	}
	return nil
}

// blame returns whom an outcome counts against. A crash has a name only in a verbose run. The caller holds s.mu.
func (s *Suite) blame(o, verbose *Outcome) []*test {
	if o.Passed {
		return nil
	}
	named := s.culprits(o)
	if !verbose.Passed && (named == nil || o.Hang != "") {
		named = s.culprits(verbose)
	}
	if named == nil {
		return []*test{&s.binary}
	}
	return named
}

func (s *Suite) hasChangedSince(epoch int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.epoch != epoch
}

// probeAlone runs a test by itself, once. That shows which sites it reaches, and whether it passes without its neighbours.
func (s *Suite) probeAlone(ctx context.Context, t *test) (*Outcome, error) {
	return t.alone.get(func() (*Outcome, error) { return s.runAlone(ctx, t, true) })
}

func (s *Suite) runAlone(ctx context.Context, t *test, probe bool) (*Outcome, error) {
	trial := Trial{Only: []string{t.name}, Probe: probe}
	first, _, err := s.run(ctx, trial)
	if err != nil || first.Passed || !s.healthOf(t).usable() {
		return first, err
	}
	last, cause := first, failedAlone
	if trial.Exclusive = true; first.Crowded {
		for i := 0; i == 0 || i < cureRuns && last.Passed; i++ {
			if last, _, err = s.run(ctx, trial); err != nil {
				return nil, err
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if last.Passed {
		cause = failedInCrowd
	}
	if cause == failedAlone || !t.exclusive { // another copy of this trial may have found it out
		s.record(t, cause, first)
	}
	return last, nil
}

// isSteady reports whether the suite takes the same path each time. Only then does a probe that saw no changed value
// show that the mutant would change none.
func (s *Suite) isSteady(ctx context.Context) (bool, error) {
	again, err := s.probeAgain(ctx)
	return err == nil && again.Passed && again.Cost.Ticks == s.whole.Cost.Ticks && again.Seen.sameOutcomes(s.whole.Seen), err
}

func (s *Suite) probeAgain(ctx context.Context) (*Outcome, error) {
	return s.second.get(func() (*Outcome, error) {
		o, epoch, err := s.run(ctx, Trial{Probe: true})
		if err == nil && !o.Passed {
			err = s.diagnose(ctx, o, epoch, false)
		}
		return o, err
	})
}

// skipsMore reports whether a trial skipped a test that runs without a mutant.
func (s *Suite) skipsMore(o *Outcome) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(o.Skips)), func(name string) bool {
		_, usual := s.skips[name]
		return !usual
	})
}
