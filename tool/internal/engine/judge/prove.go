package judge

import "context"

// prove gathers the repeats and the controls for the failures of a walk, in processes where no test has left anything behind.
// It passes over a test whose doings cannot be undone.
func (s *Suite) prove(ctx context.Context, failures []sharedResult) error {
	for left := failures; len(left) > 0; {
		before, trial := len(left), Trial{Probe: true}
		s.complete(&trial)
		err := s.Sharer.Share(ctx, trial, nil, func(p Session, _ Sighting) {
			for clean := p.Save(); clean && len(left) > 0; {
				// A walk finds each test's failures together.
				n := 1
				for n < len(left) && left[n].found.killer == left[0].found.killer {
					n++
				}
				clean, left = s.proveGroup(p, left[:n]), left[n:]
			}
		})
		if err != nil || len(left) == before {
			return err
		}
	}
	return nil
}

// proveGroup takes the failures of one test, and reports whether the process is still as it was.
func (s *Suite) proveGroup(p Session, group []sharedResult) (clean bool) {
	killer := group[0].found.killer
	var last *Outcome
	var spoilt bool
	expect := func(m *Mutant) bool {
		if last, spoilt = s.runIn(p, killer, Trial{Mutant: m}); !spoilt && (last.Passed != (m == nil) || m != nil && !last.Reached) {
			s.distrust(killer)
			return false
		}
		return !spoilt
	}
	if !expect(nil) {
		return !spoilt
	}
	detections := make([]*detection, len(group))
	for i, f := range group {
		detections[i] = f.found
	}
	goal := cheapestPasses(detections, s.sharedPassesOf(killer), last.Cost.Wall)
	for _, f := range group {
		for range f.found.needs(goal) {
			if !expect(f.Mutant) {
				return !spoilt
			}
		}
	}
	for first := true; first || s.sharedPassesOf(killer) < goal; first = false {
		if !expect(nil) {
			return !spoilt
		}
	}
	for _, d := range detections {
		d.alone, d.shownAlone, d.controlled, d.provenShared = true, true, true, true
	}
	return true
}

// sharedPassesOf counts what vouches for the failures of a shared process. Passes in such a process vouch for no others,
// since a test may be flaky from one process to the next, and steady within each.
func (s *Suite) sharedPassesOf(t *test) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.passesOf(t) + t.sharedPasses
}
