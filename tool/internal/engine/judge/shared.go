package judge

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// One process can judge many mutants, as long as whatever a run leaves behind can be undone. It takes three steps:
//
//  1. walk runs the tests in order, and tries each mutant on the tests in which it changes a value.
//  2. prove repeats each failure in another process, in which the test runs alone.
//  3. recheck runs a sample in fresh processes. If one differs, every such verdict is withdrawn.
//
// A mutant that does not get through them is heard in fresh processes.

// A Sharer starts processes that run tests on request. It must be safe for concurrent use.
type Sharer interface {
	// Share calls use with a process that is ready for its first test, and with what a probe saw until then.
	// It does not call use if it cannot get that far. Probes look only at the sites of the given mutants.
	Share(ctx context.Context, t Trial, mutants []*Mutant, use func(Session, Sighting)) error
}

// A Session is one test process. Once it has ended, every run fails and has Changed.
type Session interface {
	// Save notes the process's state, and reports whether all of that can be watched.
	Save() bool
	// Restore brings the saved state back, and reports whether it could. It cannot undo a changed file or a new goroutine, for example.
	Restore() bool
	// Run runs the tests in the trial's Only, up to the first failure.
	Run(Trial) *Outcome
	// Finish is a probe of what the process does after its tests, such as its examples.
	Finish(Limit) *Outcome
}

// A candidate is a hearing on its way through a shared process.
type candidate struct {
	*hearing
	stops  []int // the places on the route at which it may change a value, as far as they lie ahead
	passed int   // it has no effect on the tests before this place
	// onlyKill says that passing proves nothing. Either it may fail only tests that really run side by side, or it passed some in a process
	// that did not go on to its end, where a timer that it left could have failed a later test.
	onlyKill bool
	tried    bool // it has passed a test in which it changed a value
	spent    time.Duration
}

// canShare reports whether shared processes are to be had, and may run beside other trials.
func (s *Suite) canShare() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Sharer != nil && s.route != nil && !s.unshared && s.binary.usable() && !s.binary.exclusive &&
		!slices.ContainsFunc(s.tests, func(t *test) bool { return t.exclusive && t.usable() })
}

// groupToShare returns the groups that are each worth a shared process, and the other hearings.
func (s *Suite) groupToShare(hearings []*hearing) (groups [][]*hearing, rest []*hearing) {
	if !s.canShare() {
		return nil, hearings
	}
	var candidates []*hearing
	first := map[*hearing]int{}
	for _, h := range hearings {
		if stops := s.route.stopsOf(h.Mutant); len(stops) > 0 && stops[0] >= 0 && !h.Switch.OnlyReach && !h.wasShared {
			candidates, first[h] = append(candidates, h), stops[0]
		} else {
			rest = append(rest, h)
		}
	}
	if len(candidates) < fewestCandidates {
		return nil, hearings
	}
	s.mu.Lock()
	for _, m := range s.Racing {
		for _, place := range s.route.where(m, func(uint32) bool { return true }) {
			if place >= 0 {
				s.byName[s.route.tests[place]].keepsState = true // the clock is its state
			}
		}
	}
	s.mu.Unlock()
	// Those that need the same tests go together, since each new state of a process has to be saved.
	slices.SortStableFunc(candidates, func(a, b *hearing) int { return cmp.Compare(first[a], first[b]) })
	busy, size := max(s.CPUs, 1), usualCandidates
	if s.whole.Cost.Wall > briefTime { // beside such tests, a further process costs little
		size = fewestCandidates
	}
	if s.whole.Cost.Wall > 2*s.whole.Cost.CPU+briefTime { // the tests mostly sleep
		busy = s.Parallel
	}
	turns := (len(candidates)-1)/(busy*mostCandidates) + 1
	count := min(busy*turns, (len(candidates)-1)/size+1)
	return slices.Collect(slices.Chunk(candidates, (len(candidates)+count-1)/count)), rest
}

// testAt returns the test at a place on the route, and whether mutants may be tried on it.
func (s *Suite) testAt(place int) (_ *test, shareable bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.byName[s.route.tests[place]]
	return t, t.usable() && !t.keepsState && !t.unshared && !s.unshared
}

// share settles what it can of a group's hearings, and leaves the others open.
func (s *Suite) share(ctx context.Context, group []*hearing) error {
	w := &walk{Suite: s}
	for _, h := range group {
		stops := s.route.stopsOf(h.Mutant)
		w.live, h.wasShared = append(w.live, &candidate{hearing: h, stops: stops, onlyKill: stops[len(stops)-1] >= s.route.sequential}), true
	}
	if err := w.run(ctx); err != nil {
		return err
	}
	if err := s.prove(ctx, w.failures); err != nil {
		return err
	}
	settled := slices.Concat(w.failures, w.survivors)
	var sample []sharedResult
	for i := 0; i < len(settled); i += recheckEvery {
		sample = append(sample, settled[i])
	}
	if err := each(ctx, s, sample, s.recheck); err != nil {
		return err
	}
	return each(ctx, s, settled, s.enter)
}

// A sharedResult is what a shared process made of a mutant. Without a detection, it has survived.
type sharedResult struct {
	*hearing
	found *detection
}

func (s *Suite) recheck(ctx context.Context, f sharedResult) error {
	o, _, err := s.run(ctx, Trial{Mutant: f.Mutant})
	if err == nil && o.Passed != (f.found == nil) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unshared = true
	}
	return err
}

// enter puts a result into its hearing. A failure that no shared process could repeat is repeated in fresh ones.
func (s *Suite) enter(ctx context.Context, f sharedResult) (err error) {
	d := f.found
	if d != nil && !d.provenShared {
		if d, err = s.detected(ctx, d.outcome, d.epoch, 1); err != nil {
			return err
		}
	}
	f.detection, f.missed, f.fromShared = d, d == nil, true
	return nil
}

// isWithdrawn reports whether a hearing rests on a shared process that is no longer trusted. The caller holds s.mu.
func (s *Suite) isWithdrawn(h *hearing) bool {
	return h.fromShared && (s.unshared || h.detection != nil && h.detection.killer.unshared)
}

// distrust keeps a test out of shared processes, since it has failed in one for another reason than its mutant.
func (s *Suite) distrust(t *test) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.unshared = true
}

// runIn runs one test in a session, and undoes what that changed. If it cannot, the process is spoilt for further mutants.
func (s *Suite) runIn(p Session, t *test, trial Trial) (o *Outcome, spoilt bool) {
	trial.Only, trial.Limit = []string{t.name}, s.sharedLimit()
	o = p.Run(trial)
	spoilt = o.Changed && !p.Restore()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timeSinceAudit += o.Cost.Wall; o.Passed && !spoilt {
		t.sharedPasses++
	}
	return o, spoilt
}

func (s *Suite) sharedLimit() Limit {
	return Limit{Usual: &s.whole.Cost, Timeout: s.Timeout, Brief: true}
}
