package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

// A spy is a Sharer that lets scripted tests act differently in each shared process.
type spy struct {
	*script
	current int // the number of the shared process that is running, from 1; 0 in a fresh one
	failsAt int // the number of one that ends with errSpy
	started []Trial
	probed  [][]*Mutant
}

var errSpy = errors.New("the machine broke down")

func (s *spy) config(c *Config) { c.Sharer, s.credits = s, true }

func (s *spy) Share(ctx context.Context, t Trial, mutants []*Mutant, use func(Session, Sighting)) error {
	s.started, s.probed = append(s.started, t), append(s.probed, mutants)
	s.current = len(s.started)
	defer func() { s.current = 0 }()
	if err := s.script.Share(ctx, t, mutants, use); err != nil || s.current != s.failsAt {
		return err
	}
	return errSpy
}

// A test need not do in a shared process what the probe saw it do.
func TestASharedProcessThatStrays(t *testing.T) {
	var s *spy
	in := func(number int, there, elsewhere func(*process) result) func(*process) result {
		return func(p *process) result {
			if s.current == number {
				return there(p)
			}
			return elsewhere(p)
		}
	}
	fails := func(*process) result { return fail }
	failsFrom := func(run int, rest func(*process) result) func(*process) result {
		next := nth()
		return func(p *process) result { return failIf(next() >= run || rest(p) == fail) }
	}
	checksFour := checks(0, 1, 2, 3)
	const allFresh = "fresh [0 1 2 3], "
	for name, tc := range map[string]struct {
		tests         []scripted
		letters, work string
	}{
		"it runs a mutant's code before the tests": {
			[]scripted{named(beforeTests, in(1, runs(4), runs())), named("TestA", checksFour), named("TestB", runs(4))},
			"KKKKs", "fresh [0 4], 2 sessions, 2 saves",
		},
		"it runs a mutant's code in an earlier test": {
			[]scripted{named("TestA", in(1, runs(4), runs())), named("TestB", checksFour), named("TestC", runs(4))},
			"KKKKs", "fresh [0 4], 2 sessions, 2 saves",
		},
		"it runs a mutant's code in a later test": {
			[]scripted{named("TestA", runs(4)), named("TestB", in(1, runs(4), runs())), named("TestC", checksFour)},
			"KKKKs", "fresh [0 4], 2 sessions, 2 saves",
		},
		"an earlier test fails": {
			[]scripted{named("TestA", in(1, fails, runs())), named("TestB", checksFour)}, "KKKKn", allFresh + "1 sessions, 0 saves",
		},
		"the test fails without a mutant": {
			[]scripted{named("TestA", in(1, fails, checksFour))}, "KKKKn", allFresh + "1 sessions, 1 saves",
		},
		"the test fails before it gets to the mutant": {
			[]scripted{named("TestA", in(1, failsFrom(2, checksFour), checksFour))}, "KKKKn", allFresh + "1 sessions, 1 saves",
		},
		"a failure does not repeat": {
			[]scripted{named("TestA", in(1, checksFour, runs(0, 1, 2, 3)))}, "ssssn", allFresh + "2 sessions, 2 saves",
		},
		"only the sample's failure repeats": {
			[]scripted{named("TestA", in(1, checksFour, func(p *process) result { runs(1, 2, 3)(p); return checks(0)(p) }))},
			"Ksssn", allFresh + "2 sessions, 2 saves",
		},
		"the test fails when it is to repeat a failure": {
			[]scripted{named("TestA", in(2, fails, checksFour))}, "KKKKn", allFresh + "2 sessions, 2 saves",
		},
	} {
		s = &spy{script: newScript(5, tc.tests...)}
		if _, round := s.judge(t, s.config); s.letters(round) != tc.letters || s.work() != tc.work {
			t.Errorf("%s:\n got %s, %s\nwant %s, %s", name, s.letters(round), s.work(), tc.letters, tc.work)
		}
	}
}

func TestWhatASharedProcessIsAsked(t *testing.T) {
	s := &spy{script: newScript(4, named("TestBroken", func(*process) result { return fail }), named("TestA", runs()), named("TestB", checks(0, 1, 2, 3)))}
	suite, _ := s.judge(t, s.config, func(c *Config) { c.Timeout = time.Hour })
	if len(s.started) != 2 || !slices.Equal(s.probed[0], s.mutants) {
		t.Fatalf("%d processes, which probe %v", len(s.started), s.probed)
	}
	for _, start := range s.started {
		if !start.Probe || !slices.Equal(start.Skip, []string{"TestBroken"}) || start.Limit.Timeout != time.Hour {
			t.Errorf("a process starts with %+v", start)
		}
	}
	for _, run := range s.sharedRuns {
		if slices.Contains(run.Only, "TestBroken") || slices.Contains(run.Only, "TestA") && !run.Probe ||
			run.Only != nil && run.Limit != (Limit{Usual: &suite.whole.Cost, Timeout: time.Hour, Brief: true}) {
			t.Errorf("a process runs %+v", run)
		}
	}
}

func TestNoErrorOfSharingIsLost(t *testing.T) {
	// The second test's failures are repeated in fresh processes.
	tests := []scripted{named("TestA", leaving(lasting+"file", runs())), named("TestB", leaving(lasting+"file", checks(0, 1))), named("TestC", checks(2, 3))}
	judge := func(s *spy, trial int) error {
		round, next := s.open(t, s.config).Begin(s.mutants), nth()
		s.before = func(Trial) error { return map[bool]error{true: errSpy}[next() == trial] }
		return round.Judge(t.Context(), nil)
	}
	sound := &spy{script: newScript(4, tests...)}
	if err := judge(sound, 0); err != nil {
		t.Fatal(err)
	}
	for process := 1; process <= sound.sessions; process++ {
		if err := judge(&spy{script: newScript(4, tests...), failsAt: process}, 0); !errors.Is(err, errSpy) {
			t.Errorf("an error in shared process %d gives %v", process, err)
		}
	}
	for trial := 1; trial <= sound.count(func(t Trial) bool { return t.Mutant != nil }); trial++ {
		if err := judge(&spy{script: newScript(4, tests...)}, trial); !errors.Is(err, errSpy) {
			t.Errorf("an error in trial %d gives %v", trial, err)
		}
	}
}

func TestSlowTestsGetSmallerGroups(t *testing.T) {
	for cost, want := range map[Cost]string{
		{Wall: briefTime, CPU: briefTime}:       "1 groups",
		{Wall: briefTime + 1, CPU: briefTime}:   "2 groups",
		{Wall: 3 * briefTime, CPU: briefTime}:   "2 groups",
		{Wall: 3*briefTime + 1, CPU: briefTime}: "3 groups",
	} {
		s := newScript(13, named(beforeTests, runs(12)), named("TestA", checks(span(0, 12)...)))
		suite := s.open(t, s.shared, func(c *Config) { c.CPUs, c.Parallel = 2, 8 })
		suite.whole.Cost = cost
		groups, rest := suite.groupToShare(suite.Begin(s.mutants).hearings)
		if got := fmt.Sprint(len(groups), " groups"); got != want || len(rest) != 1 || rest[0].Cell != 12 {
			t.Errorf("tests that cost %+v: %s and %d others, want %s and 1", cost, got, len(rest), want)
		}
	}
}

func TestWhenAMutantIsTooSlowToSurviveInASharedProcess(t *testing.T) {
	const usual = time.Second
	for timeout, most := range map[time.Duration]time.Duration{0: 2*usual + briefTime, 3 * time.Second: 500 * time.Millisecond} {
		s := &Suite{Config: Config{Timeout: timeout}, whole: Outcome{Cost: Cost{Wall: usual}}}
		if s.isSlow(most) || !s.isSlow(most+1) {
			t.Errorf("with a timeout of %v, the most is not %v", timeout, most)
		}
	}
}
