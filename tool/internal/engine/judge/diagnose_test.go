package judge

import (
	"strings"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// byLetters makes each run in turn pass (.), fail (f) or crash (c). Later runs pass.
func byLetters(letters string) func(*process) result {
	return func(p *process) result {
		p.on(0)
		if n := len(p.trials) - 1; n < len(letters) {
			return map[byte]result{'.': pass, 'f': fail, 'c': crash}[letters[n]]
		}
		return pass
	}
}

// kinds spells trials as v for verbose, t for terse or a for alone, in capitals if they are exclusive.
func kinds(trials []Trial) (text string) {
	for _, t := range trials {
		kind := "t"
		if t.Only != nil {
			kind = "a"
		} else if t.Verbose {
			kind = "v"
		}
		if t.Exclusive {
			kind = strings.ToUpper(kind)
		}
		text += kind
	}
	return text
}

func TestDiagnosis(t *testing.T) {
	for _, c := range []struct {
		letters string
		crowded bool
		then    string // what follows Open: a control, a second probe, or a run alone
		trials  string
		want    health
		binary  state
	}{
		{"fff", false, "", "vTV", health{state: failing}, sound},
		{"f..", false, "", "vTV", health{state: flaky}, sound},
		{"f..", true, "", "vTVV", health{state: sound, exclusive: true}, sound},
		{"f.ff.", false, "", "vTVVTV", health{state: flaky}, sound},
		{"f.f.", false, "", "vTVV", health{state: flaky}, sound},
		{"f.ff.f.f.f.f.", false, "", "vTVVTVTVTVTVTt", health{state: sound}, sound},
		{"fc..c", false, "", "vTVVV", health{state: flaky}, sound},
		{"ff.", false, "", "vTV", health{state: flaky}, sound},
		{".f.f", false, "control", "vtTV", health{state: flaky}, sound},
		{".f..", false, "control", "vtTV", health{state: flaky}, sound},
		{".c..c", false, "control", "vtTVV", health{state: flaky}, sound},
		{".c", false, "control", "vtT" + strings.Repeat("V", flakyTries), health{state: sound}, suspect},
		{".f", false, "probe", "vtTV", health{state: flaky}, sound},
		{"..", false, "probe", "vt", health{state: sound}, sound},
		{".f", false, "alone", "va", health{state: sound, failsAlone: true}, sound},
		{".ff", true, "alone", "vaA", health{state: sound, failsAlone: true}, sound},
		{".f.f", true, "alone", "vaAA", health{state: sound, failsAlone: true}, sound},
		{".f..", true, "alone", "vaAA", health{state: sound, exclusive: true}, sound},
	} {
		s := newScript(1, named("TestA", byLetters(c.letters)))
		s.crowded = c.crowded
		suite := s.open(t)
		var err error
		switch c.then {
		case "control":
			err = suite.control(t.Context(), nil)
		case "probe":
			_, err = suite.isSteady(t.Context())
		case "alone":
			err = suite.control(t.Context(), suite.tests[0])
		}
		got := kinds(s.trials)
		if c.then == "" && !c.want.usable() {
			got = got[:len(got)-1] // the rest of the suite is then probed without it
		}
		changed := c.want != (health{state: sound}) || suite.quiet || c.binary == suspect
		if err != nil || got != c.trials || suite.tests[0].health != c.want || suite.binary.state != c.binary || changed != (suite.epoch > 0) {
			t.Errorf("%+v: ran %s; %+v, binary %v, epoch %d, %v", c, got, suite.tests[0].health, suite.binary.state, suite.epoch, err)
		}
	}
}

func TestAFailureFromBeforeAChangeIsNotLookedInto(t *testing.T) {
	s := newScript(1, named("TestA", byLetters("f")))
	suite := s.open(t)
	before := len(s.trials)
	if err := suite.diagnose(t.Context(), &Outcome{}, suite.epoch-1, false); err != nil || len(s.trials) != before {
		t.Error(err, kinds(s.trials))
	}
}

func TestACoverageProbeNeedsNoRun(t *testing.T) {
	s := newScript(2, named("TestA", runs(0)))
	s.mutants[0].Switch.OnlyReach, s.mutants[1].Switch.OnlyReach = true, true
	if s.expect(t, "KILLED by ; NOT_COVERED"); len(s.trials) != 1 {
		t.Error(kinds(s.trials))
	}
}

func TestAHangThatDoesNotRepeatStopsMutantsFromVouching(t *testing.T) {
	for ending, want := range map[result]int{pass: 2, result(Deadlock): 1} {
		s := newScript(1, named("TestA", func(p *process) result {
			if p.on(0) && p.Limit.Brief {
				return ending
			}
			return pass
		}))
		if suite, _ := s.expect(t, "SURVIVED TestA"); suite.passesOf(&suite.binary) != want {
			t.Errorf("after %q, %d passes vouch for the suite, want %d", ending, suite.passesOf(&suite.binary), want)
		}
	}
}

// Failures of a test alone are no evidence once it has passed alone.
func TestOnlyFailuresOfTheSuiteCountAfterAPassAlone(t *testing.T) {
	alone := nth()
	s := newScript(1, named("TestA", func(p *process) result { return failIf(p.on(0) && (p.Only == nil || alone() < 3)) }))
	suite, round := s.expect(t, "KILLED by TestA")
	d, whole := round.hearings[0].detection, s.count(func(t Trial) bool { return t.Mutant != nil && t.Only == nil })
	if d.alone || d.failures != whole || d.suiteFailures != whole || suite.controls < passesNeeded(whole) {
		t.Errorf("%+v after %d failures and %d passes of the suite", d, whole, suite.controls)
	}
}

func TestAKillIsHeardAgainIfAProbeShowsItsKillerUp(t *testing.T) {
	s := newScript(2, named("TestPort", func(p *process) result {
		return failIf(p.on(0) && p.outcome.Crowded || p.Only != nil && p.outcome.Crowded)
	}), named("TestB", runs(1)))
	s.crowded = true
	s.after = func(t Trial, o *Outcome) {
		if t.Mutant != nil && !o.Passed {
			o.Hang = RunawayMemory // which is not repeated
		}
	}
	if _, round := s.judge(t); round.Verdicts()["0"].GetStatus() != pb.Status_SURVIVED {
		t.Error(round.Verdicts())
	}
}
