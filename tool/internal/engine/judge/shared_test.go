package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

func span(from, to uint32) (sites []uint32) {
	for site := from; site < to; site++ {
		sites = append(sites, site)
	}
	return sites
}

func leaving(key string, run func(*process) result) func(*process) result {
	return func(p *process) result {
		p.state[key] = true
		return run(p)
	}
}

// work says how the mutants were judged: which had fresh processes, and how many shared processes and saved states there were.
func (s *script) work() string {
	fresh := map[uint32]bool{}
	for _, t := range s.trials {
		if t.Mutant != nil {
			fresh[t.Mutant.Cell] = true
		}
	}
	return fmt.Sprintf("fresh %v, %d sessions, %d saves", slices.Sorted(maps.Keys(fresh)), s.sessions, s.saves)
}

// letters gives each mutant's status as one letter. A capital K is a kill by a test alone.
func (s *script) letters(round *Round) (letters string) {
	for _, m := range s.mutants {
		v := round.Verdicts()[m.Id]
		letter := strings.ToLower(v.GetStatus().String()[:1])
		if v.GetKillerSuffices() {
			letter = "K"
		}
		letters += letter
	}
	return letters
}

func TestSharedProcesses(t *testing.T) {
	needsState := func(key string, run func(*process) result) func(*process) result {
		return func(p *process) result {
			if !p.state[key] {
				return pass
			}
			return run(p)
		}
	}
	with := func(site uint32, r result, rest func(*process) result) func(*process) result {
		return func(p *process) result {
			if p.on(site) {
				return r
			}
			return rest(p)
		}
	}
	leavesWith := func(site uint32, key string, rest func(*process) result) func(*process) result {
		return func(p *process) result {
			p.state[key] = p.state[key] || p.on(site)
			return rest(p)
		}
	}
	trips := func(key string) func(*process) result {
		return func(p *process) result { return failIf(p.state[key]) }
	}
	slowWith := func(site uint32, extra time.Duration) func(*process) result {
		return func(p *process) result {
			if p.on(site) {
				p.outcome.Cost.Wall += extra
			}
			return checks(0, 1, 2, 3)(p)
		}
	}
	for name, tc := range map[string]struct {
		tests         []scripted
		adjust        func(*script, *Config)
		letters, work string
	}{
		"only a sample has a fresh process": {
			tests:   []scripted{named("TestA", runs(0, 1, 4)), named("TestB", checks(0, 1, 2)), named("TestC", checks(3)), named("TestD", runs())},
			letters: "KKKKsn", work: "fresh [0], 2 sessions, 2 saves",
		},
		"three mutants are not worth it": {
			tests: []scripted{named("TestA", checks(0, 1, 2))}, letters: "KKKnnn", work: "fresh [0 1 2], 0 sessions, 0 saves",
		},
		"what a test leaves is undone for each mutant, and is there for the next test": {
			tests: []scripted{
				named("TestA", func(p *process) result {
					defer func() { p.state["built"] = true }()
					return failIf(p.state["built"] || checks(0, 1, 2)(p) == fail)
				}),
				named("TestB", needsState("built", runs(4))), named("TestC", checks(3)),
			},
			letters: "KKKKsn", work: "fresh [0], 2 sessions, 3 saves",
		},
		"a mutant that passes a test which leaves something may have left something else": {
			tests:   []scripted{named("TestA", leaving("cache", runs(4))), named("TestB", checks(0, 1, 2, 3))},
			letters: "KKKKsn", work: "fresh [0 4], 2 sessions, 3 saves",
		},
		"a mutant that leaves something meets the later tests in a fresh process": {
			tests:   []scripted{named("TestA", leavesWith(4, "dirt", checks(0, 1, 2, 3))), named("TestB", trips("dirt")), named("TestC", runs(5))},
			letters: "KKKKks", work: "fresh [0 4], 2 sessions, 2 saves",
		},
		"a test whose doings last is for fresh processes": {
			tests:   []scripted{named("TestA", leaving(lasting+"file", checks(4, 5))), named("TestB", checks(0, 1, 2, 3))},
			letters: "KKKKKK", work: "fresh [0 4 5], 2 sessions, 3 saves",
		},
		"a mutant whose doings last ends its process, and one that passed a test there needs a fresh one to survive": {
			tests: []scripted{
				named("TestA", runs(0, 5)), named("TestB", leavesWith(1, lasting+"file", checks(0, 2, 3))), named("TestC", runs(4)),
			},
			letters: "KsKKss", work: "fresh [0 1 5], 3 sessions, 3 saves",
		},
		"a crash and a hang": {
			tests:   []scripted{named("TestA", with(1, crash, with(3, result(EndlessLoop), checks(0, 2, 4, 5))))},
			letters: "KKKtKK", work: "fresh [0 1 3], 4 sessions, 4 saves",
		},
		"mutants that all spoil their process get only a few": {
			tests:   []scripted{named("TestA", func(p *process) result { return map[result]result{fail: crash}[checks(span(0, 6)...)(p)] })},
			letters: "KKKKKK", work: "fresh [0 1 2 3 4 5], 4 sessions, 4 saves",
		},
		"a kill that takes an earlier test is found afresh": {
			tests:   []scripted{named("TestA", leaving("set up", runs())), named("TestB", needsState("set up", checks(0, 1))), named("TestC", checks(2, 3))},
			letters: "kkKKnn", work: "fresh [0 1], 2 sessions, 2 saves",
		},
		"a test that cannot be undone only when alone has its failures repeated in fresh processes": {
			tests: []scripted{
				named("TestA", leaving(lasting+"file", runs())), named("TestB", leaving(lasting+"file", checks(0, 1))), named("TestC", checks(2, 3)),
			},
			letters: "KKKKnn", work: "fresh [0 1], 3 sessions, 3 saves",
		},
		"what runs before the tests, and examples, are for fresh processes": {
			tests:   []scripted{named(beforeTests, runs(4)), named("TestA", checks(0, 1, 2, 3, 4)), named("TestB", runs(5)), named("ExampleC", checks(5))},
			letters: "KKKKKK", work: "fresh [0 4 5], 2 sessions, 2 saves",
		},
		"parallel tests come last, and can kill but not clear a mutant": {
			tests: []scripted{
				named("TestAParallel", checks(0, 1)), named("TestB", runs(5)), named("TestCParallel", runs(4)), named("TestD", checks(2, 3)),
			},
			letters: "KKKKss", work: "fresh [2 4], 2 sessions, 2 saves",
		},
		"a test that races the clock is for fresh processes": {
			tests:   []scripted{named("TestA", checks(4, 5)), named("TestB", checks(0, 1, 2, 3))},
			adjust:  func(s *script, c *Config) { c.Racing = s.mutants[5:] },
			letters: "KKKKKK", work: "fresh [0 4 5], 2 sessions, 2 saves",
		},
		"a mutant that is slow in all its tests together may pass a limit": {
			tests:   []scripted{named("TestA", slowWith(4, briefTime*2/3)), named("TestB", slowWith(4, briefTime*2/3)), named("TestC", slowWith(5, briefTime*2/3))},
			letters: "KKKKss", work: "fresh [0 4], 2 sessions, 2 saves",
		},
		"or the user's -timeout": {
			tests:   []scripted{named("TestA", slowWith(4, 60*time.Millisecond)), named("TestB", slowWith(5, 40*time.Millisecond))},
			adjust:  func(_ *script, c *Config) { c.Timeout = 100 * time.Millisecond },
			letters: "KKKKss", work: "fresh [0 4], 2 sessions, 2 saves",
		},
		"one fresh process that differs withdraws all": {
			tests: []scripted{named("TestA", func(p *process) result {
				defer func() { p.state[hidden+"ran"] = true }()
				return failIf(checks(0, 1, 2, 3)(p) == fail && p.state[hidden+"ran"] || p.on(4))
			}), named("TestB", runs(5))},
			letters: "ssssKs", work: "fresh [0 1 2 3 4 5], 2 sessions, 2 saves",
		},
		"a test that fails the second time is not trusted": {
			tests: []scripted{named("TestA", func(p *process) result {
				defer func() { p.state[hidden+"ran"] = true }()
				return failIf(runs(0, 1, 2, 3)(p) == fail || p.state[hidden+"ran"])
			})},
			letters: "ssssnn", work: "fresh [0 1 2 3], 2 sessions, 2 saves",
		},
		"a binary that cannot be shared": {
			tests:   []scripted{named("TestA", checks(0, 1, 2, 3))},
			adjust:  func(s *script, _ *Config) { s.refusesToShare = true },
			letters: "KKKKnn", work: "fresh [0 1 2 3], 1 sessions, 0 saves",
		},
		"two tests of one name": {
			tests: []scripted{named("TestA", checks(0, 1)), named("TestA", checks(2, 3))}, letters: "KKKKnn", work: "fresh [0 1 2 3], 0 sessions, 0 saves",
		},
		"a test that fails anyway is left out": {
			tests:   []scripted{named("TestA", func(*process) result { return fail }), named("TestB", checks(0, 1, 2, 3))},
			letters: "KKKKnn", work: "fresh [0], 2 sessions, 2 saves",
		},
		"a test that needs the machine to itself": {
			tests:   []scripted{named("TestA", func(p *process) result { return failIf(p.outcome.Crowded) }), named("TestB", checks(0, 1, 2, 3))},
			adjust:  func(s *script, _ *Config) { s.crowded = true },
			letters: "KKKKnn", work: "fresh [0 1 2 3], 0 sessions, 0 saves",
		},
	} {
		s := newScript(6, tc.tests...)
		_, round := s.judge(t, s.shared, func(c *Config) {
			if tc.adjust != nil {
				tc.adjust(s, c)
			}
		})
		if got := s.letters(round); got != tc.letters || s.work() != tc.work {
			t.Errorf("%s:\n got %s, %s\nwant %s, %s", name, got, s.work(), tc.letters, tc.work)
		}
	}
}

func TestASharedKillHasAsMuchEvidenceAsAnother(t *testing.T) {
	for _, kills := range []uint32{4, 40} {
		s := newScript(int(kills), named("TestA", checks(span(0, kills)...)))
		s.judge(t, s.shared)
		failures, passes := map[uint32]int{}, 1 // the first probe
		for _, run := range s.sharedRuns {
			if run.Mutant != nil {
				failures[run.Mutant.Cell]++
			} else if run.Only != nil {
				passes++
			}
		}
		for site := range kills {
			if needed := passesNeeded(max(failures[site], 1)); passes < needed || passes > needed+2 {
				t.Errorf("of %d mutants, %d has %d failures and %d passes", kills, site, failures[site], passes)
			}
		}
		if last := s.sharedRuns[len(s.sharedRuns)-1]; last.Mutant != nil {
			t.Error("no pass comes after the last failure")
		}
		s.expectTrials(t, int(kills+recheckEvery-1)/recheckEvery, "fresh processes with a mutant", func(t Trial) bool { return t.Mutant != nil })
	}
}

func TestHowManyProcessesAreShared(t *testing.T) {
	for _, tc := range []struct {
		mutants, cpus int
		sleep         time.Duration
		want          string
	}{
		{usualCandidates, 2, 0, "[32]"}, {usualCandidates + 1, 2, 0, "[17 16]"}, {200, 2, 0, "[100 100]"}, {200, 0, briefTime / 2, "[200]"},
		{2 * mostCandidates, 2, 0, "[256 256]"}, {2*mostCandidates + 4, 2, 0, "[129 129 129 129]"}, {200, 2, time.Second, "[40 40 40 40 40]"},
	} {
		n := uint32(tc.mutants)
		s := newScript(tc.mutants, scripted{"TestA", checks(span(n/2, n)...), tc.sleep}, named("TestB", checks(span(0, n/2)...)))
		suite := s.open(t, s.shared, func(c *Config) { c.CPUs, c.Parallel = tc.cpus, 5 })
		groups, rest := suite.groupToShare(suite.Begin(s.mutants).hearings)
		var sizes []int
		for _, group := range groups {
			sizes = append(sizes, len(group))
		}
		if got := fmt.Sprint(sizes); got != tc.want || rest != nil || groups[0][0].Cell != n/2 {
			t.Errorf("%+v: groups of %s that start with %d, and %d others", tc, got, groups[0][0].Cell, len(rest))
		}
	}
}

func TestOnlyTheTestsInWhichAValueChangesAreRunWithAMutant(t *testing.T) {
	s := newScript(4, named("TestSlow", func(p *process) result { p.visit(0, 0); return pass }), named("TestA", runs(0, 1, 2, 3)))
	s.expect(t, "SURVIVED TestA TestSlow; SURVIVED TestA; SURVIVED TestA; SURVIVED TestA", s.shared)
	for _, run := range s.sharedRuns {
		if run.Mutant != nil && run.Only[0] != "TestA" {
			t.Errorf("mutant %s is run with %s", run.Mutant.Id, run.Only)
		}
	}
}

func TestAnErrorInASharedProcessEndsTheRound(t *testing.T) {
	s := newScript(4, named("TestA", checks(0, 1, 2, 3)))
	suite := s.open(t, s.shared)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	round := suite.Begin(s.mutants)
	if err := round.Judge(ctx, nil); !errors.Is(err, context.Canceled) || len(round.Verdicts()) > 0 {
		t.Errorf("got %v and %v", err, round.Verdicts())
	}
}

// Random tests read and write state, in ways that depend on the mutant. The oracle is one fresh run of them all.
func TestSharingChangesNoVerdict(t *testing.T) {
	const sites = 16
	keys, sharedKills := []string{"a", "b", "c", "d", lasting + "file"}, 0
	for seed := range uint64(400) {
		rng := rand.New(rand.NewPCG(seed, 4))
		var tests []scripted
		for i := range 2 + rng.IntN(10) {
			name := fmt.Sprint("Test", i, []string{"", "", "", "Parallel"}[rng.IntN(4)*int(seed%2)])
			if i == 0 && seed%3 == 0 {
				name = beforeTests
			}
			tests = append(tests, named(name, randomSteps(rng, sites, keys)))
		}
		s := newScript(sites, append(tests, named("Example", randomSteps(rng, sites, keys)))...)
		if o, _ := s.Run(t.Context(), Trial{}); !o.Passed {
			continue
		}
		suite, round := s.judge(t, s.shared, func(c *Config) { c.Parallel = 1 + rng.IntN(3) })
		for i, m := range s.mutants {
			v := round.Verdicts()[m.Id]
			o, _ := s.Run(t.Context(), Trial{Mutant: m, Verbose: true})
			if v == nil || merge.Detected(v) == o.Passed || v.GetKiller().GetName() != "" && v.Killer.Name != o.Failed[0] && o.Paused == nil {
				t.Fatalf("seed %d: mutant %s is not judged as go test would: %s", seed, m.Id, s.summary(suite, round))
			}
			if h := round.hearings[i]; h.fromShared && h.detection != nil {
				sharedKills++
			}
		}
	}
	if sharedKills < 300 {
		t.Errorf("only %d kills came from shared processes", sharedKills)
	}
}

func randomSteps(rng *rand.Rand, sites uint32, keys []string) func(*process) result {
	type step struct {
		kind int
		site uint32
		key  string
	}
	steps := make([]step, 1+rng.IntN(5))
	for i := range steps {
		steps[i] = step{rng.IntN(12), rng.Uint32N(sites), keys[rng.IntN(len(keys))]}
	}
	return func(p *process) result {
		for _, s := range steps {
			switch s.kind {
			case 0: // the mutant drops a write
				p.state[s.key] = p.state[s.key] || !p.on(s.site)
			case 1: // the mutant drops a reset
				p.state[s.key] = p.on(s.site)
			case 2: // a lazy value, which the test checks
				if !p.state[s.key] && p.on(s.site) {
					return fail
				}
				p.state[s.key] = true
			case 3:
				if p.state[s.key] && p.visit(s.site, hook.Differs) {
					return crash
				}
			case 4:
				if p.state[s.key] && s.site%4 == 0 {
					return fail
				}
			case 5, 6:
				p.on(s.site)
			default:
				if p.on(s.site) {
					return fail
				}
			}
		}
		return pass
	}
}
