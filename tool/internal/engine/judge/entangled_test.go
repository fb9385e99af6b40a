package judge

import (
	"fmt"
	"testing"
)

func TestDivide(t *testing.T) {
	leaves := func(p *process) result { p.state["warm"] = true; return runs(0)(p) }
	for name, tc := range map[string]struct {
		changed, other func(*process) result
		want           string
	}{
		"independent":           {runs(0, 1), runs(1, 2), "[3]"},
		"another path":          {leaves, func(p *process) result { _ = p.state["warm"] && p.on(1); return pass }, "[1 3]"},
		"fewer visits":          {leaves, func(p *process) result { _ = p.state["warm"] || p.on(0); return pass }, "[0 3]"},
		"another outcome":       {leaves, func(p *process) result { p.visit(2, map[bool]uint32{true: 2}[p.state["warm"]]); return pass }, "[2 3]"},
		"the rest needs them":   {leaves, func(p *process) result { return failIf(!p.state["warm"]) }, "[0 1 2 3]"},
		"they fail when picked": {func(p *process) result { return failIf(p.Only != nil) }, runs(), "[0 1 2 3]"},
	} {
		s := newScript(4, named("TestChanged", tc.changed), named("TestOther", tc.other))
		s.mutants[3].Switch.WritesSharedState = true
		whole, few := s.open(t), s.open(t, func(c *Config) { c.Only = []string{"TestChanged"} })
		apart, together, err := whole.Divide(t.Context(), few, s.mutants)
		var ids []string
		for _, m := range together {
			ids = append(ids, m.Id)
		}
		if err != nil || fmt.Sprint(ids) != tc.want || len(apart)+len(together) != 4 {
			t.Errorf("%s: %v need all the tests, want %s (%v)", name, ids, tc.want, err)
		}
		if whole.controls != 1 {
			t.Errorf("%s: a run of half the tests counts as a pass of all", name)
		}
	}
}

func TestASuiteOfSomeTestsRunsNoOthers(t *testing.T) {
	s := newScript(2, named("TestChosen", checks(0)), named("TestOther", checks(1)))
	only := func(c *Config) { c.Only, c.OnlyKills = []string{"TestChosen"}, true }
	s.expect(t, "KILLED by TestChosen; NOT_COVERED", only)
	if apart, _, _ := s.open(t, only).Divide(t.Context(), s.open(t, only), s.mutants); len(apart) != 2 {
		t.Error("with no other tests, all mutants can be judged by the chosen ones")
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
