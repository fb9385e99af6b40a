package judge

import (
	"fmt"
	"slices"
	"testing"
)

func TestEntangled(t *testing.T) {
	leaves, chance := func(p *process) result { p.state["warm"] = true; return runs(0)(p) }, nth()
	for name, tc := range map[string]struct {
		changed, other func(*process) result
		want           string
	}{
		"independent":         {runs(0, 1), runs(1, 2, 4), "[3]"},
		"shared state":        {runs(4), runs(), "[3 4]"},
		"another path":        {leaves, func(p *process) result { _ = p.state["warm"] && p.on(1); return pass }, "[1 3]"},
		"fewer visits":        {leaves, func(p *process) result { _ = p.state["warm"] || p.on(0); return pass }, "[0 3]"},
		"another outcome":     {leaves, func(p *process) result { p.visit(2, map[bool]uint32{true: 2}[p.state["warm"]]); return pass }, "[2 3]"},
		"chance":              {runs(0), func(p *process) result { return runs(slices.Repeat([]uint32{1}, chance())...)(p) }, "[3]"},
		"the rest needs them": {leaves, func(p *process) result { return failIf(!p.state["warm"]) }, "[0 1 2 3 4]"},
	} {
		s := newScript(5, named("TestChanged", tc.changed), named("TestOther", tc.other))
		s.mutants[3].Switch.InSharedWrite, s.mutants[4].Switch.WritesSharedState = true, true
		whole, few := s.open(t), s.open(t, func(c *Config) { c.Only = []string{"TestChanged"} })
		entangled, err := whole.Entangled(t.Context(), few, s.mutants)
		var ids []string
		for _, m := range entangled {
			ids = append(ids, m.Id)
		}
		if err != nil || fmt.Sprint(ids) != tc.want {
			t.Errorf("%s: %v need all the tests, want %s (%v)", name, ids, tc.want, err)
		}
		if whole.controls != s.count(func(t Trial) bool { return t.Only == nil && t.Skip == nil }) {
			t.Errorf("%s: a run of half the tests counts as a pass of all", name)
		}
	}
}

func TestASuiteOfSomeTestsRunsNoOthers(t *testing.T) {
	s := newScript(2, named("TestChosen", checks(0)), named("TestOther", checks(1)))
	only := func(c *Config) { c.Only, c.OnlyKills = []string{"TestChosen"}, true }
	s.expect(t, "KILLED by TestChosen; NOT_COVERED", only)
	s.mutants[0].Switch.InSharedWrite = true
	if entangled, _ := s.open(t, only).Entangled(t.Context(), s.open(t, only), s.mutants); entangled != nil {
		t.Error("there are no other tests to be entangled with")
	}
	if s.tests[0].run = func(*process) result { return fail }; s.open(t, only).Passes() {
		t.Error("a suite passes though its test fails")
	}
}

func TestAVerdictSaysWhetherItsKillerSuffices(t *testing.T) {
	s := newScript(3,
		named("TestFirst", func(p *process) result { p.state["dirty"] = p.on(1); return checks(0)(p) }),
		named("TestSecond", func(p *process) result { return failIf(p.state["dirty"]) }),
		named("TestCrash", func(p *process) result { return map[bool]result{true: crash}[p.on(2)] }))
	_, round := s.expect(t, "KILLED by TestFirst; KILLED by TestSecond; KILLED by TestCrash")
	for id, want := range map[string]bool{"0": true, "1": false, "2": true} {
		if got := round.Verdicts()[id].KillerSuffices; got != want {
			t.Errorf("mutant %s: %t", id, got)
		}
	}
}
