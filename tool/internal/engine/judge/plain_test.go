package judge

import (
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func plainTwin(s *script) *script {
	return &script{tests: s.tests, mutants: s.mutants, rng: s.rng, plain: true}
}

func withPlainBuild(s *script) func(*Config) { return func(c *Config) { c.Plain = plainTwin(s) } }

func TestOrdinaryMutantsNeedNoPlainBuild(t *testing.T) {
	s := newScript(3, named("TestA", func(p *process) result { p.on(1); return checks(0)(p) }))
	plain := plainTwin(s)
	if s.expect(t, "KILLED by TestA; SURVIVED TestA; NOT_COVERED", func(c *Config) { c.Plain = plain }); plain.trials != nil {
		t.Error(plain.trials)
	}
}

func TestATestThatFailsWithSwitchesJudgesInAPlainBuild(t *testing.T) {
	s := newScript(4, named("TestAllocs", func(p *process) result { p.on(1); return failIf(p.on(0) || !p.plain) }), named("TestA", checks(2)),
		named("TestBroken", func(*process) result { return fail }))
	plain := plainTwin(s)
	s.expect(t, "KILLED by TestAllocs; SURVIVED TestAllocs; KILLED by TestA; NOT_COVERED | TestAllocs NEEDS_PLAIN_BUILD | TestBroken FAILING",
		func(c *Config) { c.Plain = plain })
	plain.expectTrials(t, 0, "plain builds of a killed mutant", withMutant("2"))
	plain.expectTrials(t, 0, "probes of a plain build", isProbe)
	if n := plain.count(withMutant("0")); n <= 2 {
		t.Errorf("a plain build killed after %d failures", n)
	}
}

func TestABinaryThatFailsWithSwitchesJudgesInAPlainBuild(t *testing.T) {
	s := newScript(2, named("TestA", checks(0)))
	s.after = func(_ Trial, o *Outcome) { o.Passed, o.Seen = false, nil }
	s.expect(t, "KILLED by TestA; SURVIVED |  NEEDS_PLAIN_BUILD", withPlainBuild(s))
}

func TestATestThatSimplyFailsCostsOnePlainRun(t *testing.T) {
	s := newScript(1, named("TestKnown", checks(0)), named("TestBroken", func(*process) result { return fail }), named("TestA", runs(0)))
	plain := plainTwin(s)
	s.expect(t, "SURVIVED TestA | TestBroken FAILING | TestKnown SET_ASIDE", func(c *Config) {
		c.Plain, c.SetAside = plain, func(name string) bool { return name == "TestKnown" }
	})
	if len(plain.trials) != 1 || len(plain.trials[0].Skip) != 1 || !plain.trials[0].Exclusive {
		t.Error(plain.trials)
	}
}

func TestCodeThatATestBuildsWithoutSwitchesGetsAPlainBuild(t *testing.T) {
	s := newScript(2, named("TestBuilds", func(p *process) result { p.outcome.Blind = !p.plain; return failIf(p.plain && p.on(0)) }))
	s.expect(t, "KILLED by TestBuilds; SURVIVED", withPlainBuild(s))
}

func TestMutantsWithoutASwitch(t *testing.T) {
	s := newScript(5, named("TestA", checks(0)))
	for _, m := range s.mutants[:3] {
		m.Switch = nil
	}
	s.mutants[3].Switch.RacesClock = true
	s.tests = append(s.tests, named("TestB", runs(3)))
	plain := plainTwin(s)
	plain.after = func(t Trial, o *Outcome) {
		if withMutant("2")(t) || withMutant("3")(t) {
			*o = Outcome{Rejected: "a.go:1:1: no"}
		}
	}
	s.expect(t, "KILLED by TestA; SURVIVED; IGNORED (the compiler rejects the changed constant); ERROR (the mutant does not compile: a.go:1:1: no); NOT_COVERED",
		func(c *Config) { c.Plain, c.Racing = plain, s.mutants[3:4] })
}

func TestCodeThatRacesTheClock(t *testing.T) {
	n := nth()
	s := newScript(6, named("TestRace", func(p *process) result {
		lostRace := p.on(2) && !p.plain && n() < racingFailures
		return failIf(p.on(0) && p.plain || p.plain && p.on(1) || lostRace || p.on(3))
	}), named("TestCalm", checks(4)))
	for _, m := range []*Mutant{s.mutants[0], s.mutants[1], s.mutants[5]} {
		m.Switch.RacesClock = true
	}
	s.mutants[1].Function = s.mutants[0].Function
	plain := plainTwin(s)
	s.expect(t, "KILLED by TestRace; KILLED by TestRace; SURVIVED TestRace; KILLED by TestRace; KILLED by TestCalm; NOT_COVERED", func(c *Config) {
		c.Plain, c.Racing = plain, []*Mutant{s.mutants[0], s.mutants[1], s.mutants[5]}
	})
	s.expectTrials(t, racingFailures, "failures by the racing test", withMutant("3"))
	plain.expectTrials(t, 1, "plain builds after a lost race", withMutant("2"))
	plain.expectTrials(t, 0, "plain builds of a function that no test enters", withMutant("5"))
	if n := s.count(withMutant("4")); n >= racingFailures {
		t.Errorf("%d failures by the calm test", n)
	}
}

func TestAPlainBuildDecidesWhereTheSwitchesMayBeWhatIsSlow(t *testing.T) {
	s := newScript(2, named("TestA", func(p *process) result {
		if p.on(0) {
			p.outcome.Cost.Ticks = manyTicks + 1
		}
		if (p.on(0) || p.on(1)) && !p.plain {
			return result(EndlessComputation)
		}
		return pass
	}))
	s.expect(t, "SURVIVED; TIMEOUT by TestA (endless computation)", withPlainBuild(s))
	if _, round := s.judge(t); round.Verdicts()["0"].Status != pb.Status_TIMEOUT {
		t.Error("without a plain build:", round.Verdicts())
	}
}
