package judge

import (
	"context"
	"slices"
	"time"
)

// A walk runs a package's tests in order in one process, without a mutant. So at the start of each test, the process is
// as go test would have it. There its state is saved, and the test is run with each mutant that would change a value in it,
// provided that this mutant has had no effect on the tests before. Whatever a run changes is put back.
type walk struct {
	*Suite
	live                []*candidate // those that drop out are heard in fresh processes
	failures, survivors []sharedResult

	process Session
	epoch   int
	at      int  // the place of the next test
	saved   bool // the process's present state is the saved one
}

// run starts a new process whenever a mutant has spoilt one, for as long as that pays.
func (w *walk) run(ctx context.Context) error {
	for spoilt := 0; spoilt <= spareProcesses+len(w.failures)/2 && w.canShare() && w.dropHopeless(); spoilt++ {
		var mutants []*Mutant
		for _, r := range w.live {
			mutants = append(mutants, r.Mutant)
		}
		trial, again := Trial{Probe: true}, false
		w.epoch = w.complete(&trial)
		err := w.Sharer.Share(ctx, trial, mutants, func(p Session, atStart Sighting) {
			resume := w.at
			w.process, w.at, w.saved = p, 0, false
			w.dropInfected(atStart)
			// The candidates have passed the tests so far. Those are run by themselves, so that what they infect is known to be harmless.
			again = w.runUpTo(resume) && w.goOn()
		})
		if err != nil || !again {
			return err
		}
		for _, r := range w.live {
			r.onlyKill = r.onlyKill || r.tried
		}
	}
	return nil
}

// dropHopeless takes out the candidates of which nothing more can be learnt, and reports whether any is left.
func (w *walk) dropHopeless() bool {
	w.live = slices.DeleteFunc(w.live, func(r *candidate) bool {
		if len(r.stops) == 0 {
			return r.onlyKill
		}
		_, shareable := w.testAt(r.stops[0])
		return !shareable
	})
	return len(w.live) > 0
}

// goOn reports whether another process should take over.
func (w *walk) goOn() (spoilt bool) {
	for !spoilt && w.dropHopeless() {
		next := len(w.route.tests)
		for _, r := range w.live {
			if len(r.stops) > 0 {
				next = min(next, r.stops[0])
			}
		}
		if !w.runUpTo(next) {
			break
		}
		if next == len(w.route.tests) {
			w.finish()
			break
		}
		spoilt = len(w.live) > 0 && w.tryCandidates()
	}
	return spoilt
}

// runUpTo runs the tests before a place, and reports whether they pass.
func (w *walk) runUpTo(place int) bool {
	var names []string
	w.mu.Lock()
	for _, name := range w.route.tests[w.at:place] {
		if w.byName[name].usable() {
			names = append(names, name)
		}
	}
	w.mu.Unlock()
	if w.at = place; names == nil {
		return true
	}
	o := w.process.Run(Trial{Only: names, Probe: true, Limit: w.sharedLimit()})
	w.saved = w.saved && !o.Changed
	w.dropInfected(o.Seen)
	return o.Passed
}

// dropInfected takes out the candidates that would have changed a value in the tests that have just run, and were not tried on those.
func (w *walk) dropInfected(seen Sighting) {
	w.live = slices.DeleteFunc(w.live, func(r *candidate) bool { return seen.infects(r.Mutant) && (r.passed < w.at || r.passed == 0) })
}

// tryCandidates runs the next test, and reports whether a mutant has spoilt the process.
func (w *walk) tryCandidates() (spoilt bool) {
	place := w.at
	t, _ := w.testAt(place)
	w.saved = w.saved || w.process.Save()
	control, lasting := w.runIn(w.process, t, Trial{Probe: true})
	if !control.Passed {
		w.distrust(t)
		w.live = nil
		return false
	}
	if lasting {
		w.mu.Lock()
		t.keepsState = true
		w.mu.Unlock()
		w.at, w.saved = w.at+1, false
		w.dropInfected(control.Seen)
	}
	for _, r := range w.live {
		r.passed = max(r.passed, place)
	}
	for _, r := range slices.Clone(w.live) {
		if r.passed > place {
			continue
		}
		if !control.Seen.infects(r.Mutant) {
			r.skip(place)
		} else if w.try(r, t, place, control.Changed) {
			return true
		}
	}
	// What a test leaves has been undone, so the next turn runs it once more.
	if !control.Changed {
		w.at++
	}
	return false
}

// skip notes that the candidate need not stop at a place.
func (r *candidate) skip(place int) {
	r.stops = slices.DeleteFunc(r.stops, func(stop int) bool { return stop <= place })
}

// try runs a test with a mutant. If the mutant passes, it stays in the walk only if the test leaves nothing behind, with it or without it.
func (w *walk) try(r *candidate, t *test, place int, leavesState bool) (spoilt bool) {
	o, spoilt := w.runIn(w.process, t, Trial{Mutant: r.Mutant})
	r.spent += o.Cost.Wall
	switch {
	case spoilt:
		r.slow = o.Hang != ""
	case o.Passed && !o.Changed && !leavesState && !w.isSlow(r.spent):
		r.skip(place)
		r.passed, r.tried = place+1, true
		return false
	case o.Passed:
	case o.Reached:
		o.Failed = []string{t.name}
		w.failures = append(w.failures, sharedResult{r.hearing, &detection{killer: t, outcome: o, epoch: w.epoch, failures: 1, suiteFailures: 1, repeatTime: o.Cost.Wall}})
	default:
		w.distrust(t)
	}
	w.live = slices.DeleteFunc(w.live, func(other *candidate) bool { return other == r })
	return spoilt
}

// isSlow reports whether a mutant's runs have taken so long together that the tests as a whole may pass a limit.
func (s *Suite) isSlow(spent time.Duration) bool {
	return spent > usualFactor*s.whole.Cost.Wall+briefTime || s.Timeout > 0 && usualFactor*(spent+s.whole.Cost.Wall) > s.Timeout
}

func (w *walk) finish() {
	o := w.process.Finish(w.sharedLimit())
	for _, r := range w.live {
		if o.Passed && !o.Seen.infects(r.Mutant) {
			w.survivors = append(w.survivors, sharedResult{hearing: r.hearing})
		}
	}
}
