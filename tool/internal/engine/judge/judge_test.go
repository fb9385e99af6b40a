package judge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func isWholeControl(t Trial) bool { return t.Mutant == nil && t.Only == nil && !t.Probe && !t.List }
func isAloneControl(t Trial) bool { return t.Mutant == nil && t.Only != nil && !t.Probe }
func isProbe(t Trial) bool        { return t.Probe }

func TestKilledSurvivedAndNotCovered(t *testing.T) {
	s := newScript(3, named("TestB", runs(0, 1)), named("TestIdle", runs()), named("TestA", func(p *process) result { p.on(1); return checks(0)(p) }))
	_, round := s.expect(t, "KILLED by TestA; SURVIVED TestA TestB; NOT_COVERED")
	if v := round.Verdicts()["1"]; v.Infection != pb.Infection_DIFFERED || v.TestCount != 2 || v.Tests[0].Package != "p" {
		t.Error(v)
	}
	s.expectTrials(t, 1, "runs of the survivor", withMutant("1"))
	s.expectTrials(t, 0, "runs of the uncovered mutant", withMutant("2"))
	s.expectTrials(t, 1, "whole runs of the killed mutant", func(t Trial) bool { return withMutant("0")(t) && t.Only == nil })
	s.expectTrials(t, 1, "verbose runs", func(t Trial) bool { return t.Verbose })
	s.expectTrials(t, 0, "exclusive runs", func(t Trial) bool { return t.Exclusive })
	s.expectTrials(t, 1, "runs without a limit", func(t Trial) bool { return t.Limit.Usual == nil })
}

func TestUncoveredCodeCostsOneRun(t *testing.T) {
	s := newScript(1, named("TestIdle", runs()))
	s.expect(t, "NOT_COVERED", func(c *Config) { c.Timeout = time.Minute })
	if len(s.trials) != 1 || s.trials[0].Limit.Timeout != time.Minute {
		t.Error(s.trials)
	}
}

func TestAMutantThatChangesNoValueNeedsNoRunIfThePathIsSteady(t *testing.T) {
	same := func(p *process) result { p.visit(0, 0); return pass }
	s := newScript(1, named("TestSame", same))
	if _, round := s.expect(t, "SURVIVED TestSame"); round.Verdicts()["0"].Infection != pb.Infection_NEVER_DIFFERED {
		t.Error(round.Verdicts())
	}
	s.expectTrials(t, 0, "runs", withMutant("0"))

	for name, vary := range map[string]func(p *process, n int){
		"work":  func(p *process, n int) { p.outcome.Cost.Ticks = uint64(n) },
		"sites": func(p *process, n int) { p.visit(1, uint32(n%2)) },
	} {
		n := nth()
		s = newScript(2, named("TestVaries", func(p *process) result { vary(p, n()); return failIf(p.visit(0, 0)) }))
		if _, round := s.judge(t); round.Verdicts()["0"].Status != pb.Status_KILLED {
			t.Errorf("with varying %s: %v", name, round.Verdicts())
		}
	}
}

func TestInfectionIsUnknownWithoutBits(t *testing.T) {
	s := newScript(1, named("TestA", func(p *process) result { p.visit(0, 0); return pass }))
	s.mutants[0].Switch.InfectionBits = 0
	if _, round := s.expect(t, "SURVIVED TestA"); round.Verdicts()["0"].Infection != pb.Infection_INFECTION_UNSPECIFIED {
		t.Error(round.Verdicts())
	}
	s.expectTrials(t, 1, "runs", withMutant("0"))
}

func TestOrderDecides(t *testing.T) {
	s := newScript(3,
		named("TestFirst", func(p *process) result { p.state["loaded"], p.state["left"] = true, p.on(1); return pass }),
		named("TestLoadsToo", func(p *process) result { return failIf(p.on(0) && !p.state["loaded"]) }),
		scripted{"TestTrips", func(p *process) result { return failIf(p.state["left"]) }, time.Hour},
		named("TestOnlyAlone", func(p *process) result { return failIf(!p.state["loaded"] && p.on(2)) }))
	s.expect(t, "SURVIVED TestLoadsToo; KILLED by TestTrips; NOT_COVERED")
}

func TestATestThatNeedsItsNeighboursKillsAmongThem(t *testing.T) {
	s := newScript(2,
		named("TestSetUp", func(p *process) result { p.state["ready"] = true; return pass }),
		named("TestNeeds", func(p *process) result { p.on(1); return failIf(p.on(0) || !p.state["ready"]) }))
	s.crowded = true
	s.expect(t, "KILLED by TestNeeds; SURVIVED TestNeeds | TestNeeds FAILS_ALONE")
	s.expectTrials(t, 0, "mutant runs of it alone", func(t Trial) bool { return t.Mutant != nil && t.Only != nil })
	s.expectTrials(t, 1, "exclusive runs", func(t Trial) bool { return t.Exclusive })
}

func TestSubtestsPickedByTheUserAreNeverRunApart(t *testing.T) {
	s := newScript(2, named("TestA", func(p *process) result { p.on(1); return checks(0)(p) }))
	s.expect(t, "KILLED by TestA; SURVIVED", func(c *Config) { c.Indivisible = true })
	s.expectTrials(t, 0, "runs of single tests", func(t Trial) bool { return t.Only != nil })
}

func TestCrashesAndHangsAreNamed(t *testing.T) {
	for ending, want := range map[result]struct {
		verdict string
		runs    int
	}{
		crash:                 {"KILLED by TestB", 0},
		result(Deadlock):      {"TIMEOUT by TestB (deadlock)", 0},
		result(EndlessLoop):   {"TIMEOUT by TestB (endless loop)", 2},
		result(EndlessOutput): {"TIMEOUT by TestB (endless output)", 2},
		result(RunawayMemory): {"TIMEOUT by TestB (runaway memory)", 2},
		result(EndlessWait):   {"TIMEOUT by TestB (endless wait)", 2}, // passes are far cheaper than another wait
	} {
		s := newScript(1, named("TestA", runs(0)), named("TestB", func(p *process) result {
			if !p.on(0) {
				return pass
			}
			if ending == result(EndlessWait) {
				p.outcome.Cost.Wall += time.Minute
			}
			return ending
		}))
		if s.expect(t, want.verdict); want.runs > 0 {
			s.expectTrials(t, want.runs, "runs until "+string(ending), withMutant("0"))
		} else if n := s.count(withMutant("0")); n <= 2 {
			t.Errorf("%s: %d runs", ending, n)
		}
		if Hang(ending).isCertain() {
			s.expectTrials(t, 2, "runs without the mutant", func(t Trial) bool { return t.Mutant == nil })
		}
	}
}

func TestASlowMutantSurvives(t *testing.T) {
	s := newScript(1, named("TestA", func(p *process) result {
		if p.on(0) && p.Limit.Brief {
			return result(overBriefLimit)
		}
		return pass
	}))
	s.expect(t, "SURVIVED TestA")
}

func TestOfParallelFailuresTheFirstInOrderKills(t *testing.T) {
	s := newScript(1, named("TestA", checks(0)), named("TestB", checks(0)))
	s.after = func(_ Trial, o *Outcome) {
		if !o.Passed {
			o.Failed = []string{"TestOfAChild", "TestB", "TestA"}
		}
	}
	s.expect(t, "KILLED by TestA")
}

func TestAFailureOutsideAnyTestKills(t *testing.T) {
	s := newScript(1, named("TestA", checks(0)))
	s.after = func(_ Trial, o *Outcome) { o.Failed = nil }
	s.expect(t, "KILLED by ")
	s.expectTrials(t, 0, "runs of single tests", func(t Trial) bool { return t.Only != nil })
}

func TestFailingTestsAreLeftOut(t *testing.T) {
	s := newScript(4,
		named("TestBroken", func(p *process) result { runs(0, 1)(p); p.outcome.Refused = "refused"; return fail }),
		named("TestCrash", func(*process) result { return crash }),
		named("TestSound", func(p *process) result { p.on(1); return checks(2)(p) }))
	suite, _ := s.expect(t, "FLAKY TestBroken; SURVIVED TestBroken TestSound; KILLED by TestSound; NOT_COVERED | TestBroken FAILING refused | TestCrash FAILING")
	if got := suite.Output("TestBroken"); got != "output of TestCrash" {
		t.Error(got)
	}
	s.expectTrials(t, 0, "runs of a mutant that only a failing test reaches", withMutant("0"))
}

func TestABinaryThatCannotStartJudgesNothing(t *testing.T) {
	s := newScript(2, named("TestA", checks(0)))
	s.after = func(_ Trial, o *Outcome) { o.Passed, o.Output = false, "no database" }
	if suite, _ := s.expect(t, "FLAKY; NOT_COVERED |  FAILING"); suite.Output("") != "no database" || len(s.trials) != 3 {
		t.Error(suite.Output(""), s.trials)
	}
}

func TestAFlakyTestKillsNothing(t *testing.T) {
	n := nth()
	s := newScript(4, named("TestFlaky", func(p *process) result {
		p.visit(2, 0)
		if p.on(3) {
			return result(EndlessWait)
		}
		return failIf(slices.Contains([]bool{p.on(0), p.on(1) && n()%3 != 0, len(p.trials) == 1}, true))
	}))
	s.expect(t, "FLAKY TestFlaky; SURVIVED TestFlaky; SURVIVED TestFlaky; FLAKY TestFlaky | TestFlaky FLAKY")
	s.expectTrials(t, flakyTries, "tries", withMutant("0"))
	s.expectTrials(t, 1, "tries of a hang", withMutant("3"))
}

func TestATestThatStartsToFailLosesItsKills(t *testing.T) {
	for start := 2; start < 12; start++ {
		s := newScript(3, named("TestLate", func(p *process) result { runs(0, 1)(p); return failIf(len(p.trials) >= start) }), named("TestSound", checks(2)))
		_, round := s.judge(t)
		if v := round.Verdicts(); v["0"].Killer != nil || v["1"].Killer != nil || v["2"].Killer.GetName() != "TestSound" {
			t.Errorf("from run %d: %v", start, v)
		}
	}
}

// However often a test has passed, it must pass once more after a kill.
func TestAKillNeedsALaterPass(t *testing.T) {
	const survivors = 50
	s := newScript(survivors+1, named("TestLate", func(p *process) result {
		for site := range uint32(survivors + 1) {
			p.on(site)
		}
		return failIf(p.count(withMutant(fmt.Sprint(survivors))) > 0)
	}))
	suite := s.open(t)
	if _, err := suite.probeAlone(t.Context(), suite.tests[0]); err != nil {
		t.Fatal(err)
	}
	round := suite.Begin(s.mutants)
	if err := round.Judge(t.Context(), nil); err != nil || round.Verdicts()[fmt.Sprint(survivors)].Status != pb.Status_FLAKY {
		t.Error(err, s.summary(suite, round))
	}
}

func TestAFailureThatDoesNotRepeatIsNoKill(t *testing.T) {
	n := nth()
	s := newScript(1, named("TestRare", func(p *process) result { return failIf(p.on(0) && n() == 1) }))
	suite, _ := s.expect(t, "SURVIVED TestRare")
	s.expectTrials(t, 3, "runs", withMutant("0"))
	s.expectTrials(t, suspectControls, "controls", isWholeControl)
	if suite.tests[0].state != suspect || suite.binary.state != suspect {
		t.Error(suite.tests[0].state, suite.binary.state)
	}
}

func TestAFailureBeforeTheMutantRanIsTheTests(t *testing.T) {
	s := newScript(1, named("TestEarly", func(p *process) result { return failIf(len(p.trials) == 2) }), named("TestSound", checks(0)))
	s.expect(t, "KILLED by TestSound | TestEarly FLAKY")
}

func TestARareCrashCostsAtMostItsOwnTest(t *testing.T) {
	for again, want := range map[int]string{0: "KILLED by TestSound", 8: "KILLED by TestSound | TestRare FLAKY"} {
		s := newScript(1, named("TestRare", func(p *process) result {
			if !p.Probe && p.Mutant == nil && (p.count(isWholeControl) == 1 || p.count(isWholeControl) == again) {
				return crash
			}
			return pass
		}), named("TestSound", checks(0)))
		s.expect(t, want, func(c *Config) { c.Indivisible = true })
	}
}

func TestATestThatCannotShareTheMachineRunsAlone(t *testing.T) {
	for name, collides := range map[string]func(*process) bool{
		"from the start":   func(*process) bool { return true },
		"after the probes": func(p *process) bool { return len(p.trials) > 1 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(2, named("TestPort", func(p *process) result { p.on(1); return failIf(p.on(0) || p.outcome.Crowded && collides(p)) }))
			s.crowded = true
			s.expect(t, "KILLED by TestPort; SURVIVED TestPort | TestPort EXCLUSIVE")
			if last := s.trials[len(s.trials)-1]; !last.Exclusive {
				t.Error(last)
			}
		})
	}
}

func TestASkipInACrowdIsNoPass(t *testing.T) {
	for _, from := range []int{1, 2} {
		s := newScript(2, named("TestPort", func(p *process) result {
			if p.outcome.Crowded && len(p.trials) >= from {
				return skip
			}
			p.on(1)
			return checks(0)(p)
		}))
		s.crowded = true
		suite, round := s.judge(t, func(c *Config) { c.SharesPorts = true })
		if v := round.Verdicts(); v["0"].Status != pb.Status_KILLED || v["1"].Status != pb.Status_SURVIVED || suite.Skips() != nil {
			t.Error(from, s.summary(suite, round), suite.Skips())
		}
	}
}

func TestSkipsAreReported(t *testing.T) {
	s := newScript(1, named("TestDB", func(p *process) result { p.outcome.Refused = "refused"; return skip }), named("TestA", runs(0)))
	s.crowded = true
	suite, _ := s.expect(t, "SURVIVED TestA", func(c *Config) { c.SharesPorts = true })
	if got := suite.Skips(); !slices.Equal(got, []Skip{{"p", "TestDB", "no database; refused"}}) {
		t.Error(got)
	}
	s.expectTrials(t, 1, "runs, as the skip is usual", withMutant("0"))

	problems := SkipProblems([]Skip{{"p", "TestA", "slow"}, {"p", "TestB", "slow"}, {"p", "TestC", "other"}, {"q", "TestD", "slow"}})
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.Test.Package, ".", p.Test.Name, " ", p.Kind, " ", p.Detail))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"p.TestA SKIPPED slow (and 1 more test for the same reason)", "p.TestC SKIPPED other", "q.TestD SKIPPED slow"}) {
		t.Error(got)
	}
}

func TestSetAsideTestsNeverRun(t *testing.T) {
	s := newScript(2, named("TestKnown", func(*process) result { t.Error("it ran"); return fail }), named("TestA", runs(1)))
	s.expect(t, "NOT_COVERED; SURVIVED TestA | TestKnown SET_ASIDE", func(c *Config) { c.SetAside = func(name string) bool { return name == "TestKnown" } })
}

func TestATestThatFailsWhenVerboseStillKills(t *testing.T) {
	s := newScript(1, named("TestQuiet", func(p *process) result { return failIf(p.on(0) || p.Verbose) }))
	s.expect(t, "KILLED by TestQuiet")
}

func TestManyTestsAreRuledOutInGroups(t *testing.T) {
	var tests []scripted
	for i := range 10 * groupSize {
		tests = append(tests, named(fmt.Sprintf("Test%02d", i), func(p *process) result {
			if i < 12 {
				p.on(0)
			}
			return pass
		}))
	}
	s := newScript(1, tests...)
	suite, round := s.judge(t)
	if v := round.Verdicts()["0"]; v.TestCount != 12 || len(v.Tests) != 10 || v.Tests[9].Name != "Test09" {
		t.Error(v)
	}
	s.expectTrials(t, 1+10+2*groupSize, "probes", isProbe)
	if err := suite.Begin(s.mutants).Judge(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	s.expectTrials(t, 1+10+2*groupSize, "probes after a second round", isProbe)
}

func TestEvidenceIsGatheredTheCheapestWay(t *testing.T) {
	const many = 40
	sites := make([]uint32, many)
	for i := range sites {
		sites[i] = uint32(i)
	}
	slowNeighbour := scripted{"TestSlow", runs(), time.Second}

	s := newScript(1, slowNeighbour, named("TestA", checks(0)))
	s.expect(t, "KILLED by TestA")
	s.expectTrials(t, 0, "controls of the slow suite", isWholeControl)
	if failures, passes := s.count(withMutant("0")), 2+s.count(isAloneControl); failures+passes != 12 || passes != passesNeeded(failures) {
		t.Errorf("one kill took %d failures and %d passes", failures, passes)
	}

	s = newScript(many, slowNeighbour, named("TestA", checks(sites...)))
	s.judge(t)
	s.expectTrials(t, 2*many, "failures", func(t Trial) bool { return t.Mutant != nil })
	s.expectTrials(t, passesNeeded(2)-1, "controls", isAloneControl)

	s = newScript(2, named("TestA", checks(0)), named("TestB", checks(1)))
	s.judge(t)
	s.expectTrials(t, 0, "controls of single tests, where the suite is as quick", isAloneControl)

	s = newScript(many, named("TestRuns", runs(sites...)), named("TestA", checks(many-1)))
	s.judge(t)
	s.expectTrials(t, 1, "controls, after the survivors' passes", func(t Trial) bool { return isAloneControl(t) || isWholeControl(t) })
}

func TestPassesWithMutantsDoNotVouchForASuspect(t *testing.T) {
	const many = 40
	n := nth()
	s := newScript(many, named("TestA", func(p *process) result {
		for site := range uint32(many) {
			p.on(site)
		}
		return failIf(p.on(0) && n() == 1 || p.on(many-1))
	}))
	if _, round := s.judge(t); round.Verdicts()[fmt.Sprint(many-1)].Status != pb.Status_KILLED {
		t.Error(round.Verdicts())
	}
	if failures, passes := s.count(withMutant(fmt.Sprint(many-1))), s.count(func(t Trial) bool { return t.Mutant == nil }); passes < passesNeeded(failures) {
		t.Errorf("%d failures and %d passes", failures, passes)
	}
}

func TestPassesNeeded(t *testing.T) {
	for failures, want := range map[int]int{2: 32, 3: 13, 4: 8, 5: 7, 6: 6} {
		if got := passesNeeded(failures); got != want {
			t.Errorf("%d failures need %d passes, want %d", failures, got, want)
		}
	}
}

func TestProgressAndRefusals(t *testing.T) {
	s := newScript(3, named("TestA", func(p *process) result {
		if p.on(1); p.on(0) {
			p.outcome.Refused = "refused"
			return fail
		}
		return pass
	}))
	var heard []string
	round := s.open(t).Begin(s.mutants)
	err := round.Judge(t.Context(), func(m *Mutant, status pb.Status) { heard = append(heard, fmt.Sprint(m.Id, " ", status)) })
	if m, refused := round.Stopped(); err != nil || !slices.Equal(heard, []string{"0 KILLED", "1 SURVIVED"}) || m != s.mutants[0] || refused != "refused" {
		t.Error(err, heard, m, refused)
	}
	if _, round := newScript(1, named("TestA", checks(0))).judge(t); first(round.Stopped()) != nil {
		t.Error("an ordinary kill is put down to the sandbox")
	}
}

func first[A, B any](a A, _ B) A { return a }

func TestAnInterruptionKeepsWhatIsFinal(t *testing.T) {
	for wall, want := range map[time.Duration]string{
		auditInterval:    "KILLED by TestA; SURVIVED TestA; STATUS_UNSPECIFIED",
		time.Millisecond: "STATUS_UNSPECIFIED; STATUS_UNSPECIFIED; STATUS_UNSPECIFIED",
	} {
		s := newScript(3, scripted{"TestA", func(p *process) result { runs(1, 2)(p); return checks(0)(p) }, wall})
		ctx, cancel := context.WithCancel(t.Context())
		s.before = func(t Trial) error {
			if withMutant("2")(t) {
				cancel()
			}
			return nil
		}
		suite := s.open(t)
		round := suite.Begin(s.mutants)
		if err := round.Judge(ctx, nil); !errors.Is(err, context.Canceled) || s.summary(suite, round) != want {
			t.Error(err, s.summary(suite, round))
		}
		if err := round.Settle(t.Context()); err != nil || s.summary(suite, round) != "KILLED by TestA; SURVIVED TestA; STATUS_UNSPECIFIED" {
			t.Error(err, s.summary(suite, round))
		}
	}
}

// Whichever trial cannot be run, the error comes back, and no verdict that is given is wrong.
func TestNoErrorIsLost(t *testing.T) {
	broken := errors.New("no more processes")
	for name, build := range troubledScripts {
		var want map[string]*pb.Verdict
		for at, total := 0, 1; at <= total; at++ {
			s, adjust := build()
			n := nth()
			s.before = func(Trial) error {
				if n() == at {
					return broken
				}
				return nil
			}
			c := Config{Runner: s, Parallel: 1}
			adjust(&c)
			if plain, ok := c.Plain.(*script); ok {
				plain.before = s.before
			}
			var got map[string]*pb.Verdict
			suite, err := Open(t.Context(), c)
			if err == nil {
				round := suite.Begin(s.mutants)
				err = round.Judge(t.Context(), nil)
				got = round.Verdicts()
			}
			if at == 0 {
				want, total = got, n()-1
			} else if !errors.Is(err, broken) {
				t.Fatalf("%s, trial %d: %v", name, at, err)
			}
			for id, v := range got {
				if v.Status != want[id].Status {
					t.Fatalf("%s, trial %d: mutant %s is %v, want %v", name, at, id, v, want[id])
				}
			}
		}
	}
}

var troubledScripts = map[string]func() (*script, func(*Config)){
	"unreliable tests": func() (*script, func(*Config)) {
		tests := []scripted{
			named("TestFlaky", func(p *process) result { return failIf(p.on(0) || len(p.trials) == 2 || len(p.trials) == 4) }),
			named("TestSetUp", func(p *process) result { p.state["ready"] = true; p.visit(1, 0); return checks(2)(p) }),
			named("TestNeeds", func(p *process) result { return failIf(p.on(3) || !p.state["ready"]) }),
		}
		for i := range 3 * groupSize {
			tests = append(tests, named(fmt.Sprint("TestIdle", i), runs()))
		}
		s := newScript(4, tests...)
		s.crowded = true
		return s, func(c *Config) { c.SetAside = func(string) bool { return false } }
	},
	"plain builds": func() (*script, func(*Config)) {
		s := newScript(2, named("TestAllocs", func(p *process) result { p.on(1); return failIf(p.on(0) || !p.plain) }))
		return s, withPlainBuild(s)
	},
}
