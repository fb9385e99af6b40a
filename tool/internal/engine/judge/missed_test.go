package judge

import (
	"fmt"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

func TestCreditsSpareTheProbesOfSingleTests(t *testing.T) {
	flake := nth()
	s := newScript(3, named("TestA", runs(0, 1)), named("TestB", runs(1, 2)), named("TestFlaky", func(p *process) result { p.on(2); return failIf(flake() == 1) }))
	s.after = func(trial Trial, o *Outcome) {
		if trial.Sample {
			o.RanBy = map[uint32][]hook.Credit{0: {{Test: 1}}, 1: {{Test: 0}}, 2: {{Test: 2}}}
		}
	}
	s.expect(t, "SURVIVED TestA; SURVIVED TestA TestB; SURVIVED TestB TestFlaky | TestFlaky FLAKY")
	s.expectTrials(t, 1, "probes of one test", func(t Trial) bool { return t.Probe && t.Only != nil })
}

func TestASurvivorSaysWhatWasCompared(t *testing.T) {
	for _, tc := range []struct {
		bits   uint32
		values bool
		want   string
	}{
		{hook.Less, true, "true false false 1 true true"},
		{hook.Equal | hook.Greater, false, "false true true 0 false false"},
		{hook.Less | hook.Unordered, true, "none"},
		{0, true, "none"},
	} {
		s := newScript(3, named("TestA", func(p *process) result { p.visit(1, tc.bits); return runs(2)(p) }))
		s.mutants[2].Switch.Site, s.mutants[2].Switch.ComparisonSite = 1, new(uint32(0)) // its package's cells start at 1
		s.after = func(_ Trial, o *Outcome) {
			o.Samples = map[uint32]hook.Sample{1: {Count: 1, More: 1, Kind: hook.Text}}
		}
		_, round := s.judge(t, func(c *Config) { c.Values = tc.values })
		got := "none"
		if c := round.Verdicts()["2"].Compared; c != nil {
			got = fmt.Sprint(c.Less, c.Equal, c.Greater, len(c.Pairs), c.More, c.Lengths)
		}
		if got != tc.want {
			t.Errorf("%+v: %s", tc, got)
		}
	}
}
