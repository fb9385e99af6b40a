package judge

import (
	"math"
	"slices"
	"sort"
	"time"
)

// passesNeeded returns how often the tests must have passed, for so many failures in a row to be the mutant's doing.
//
// A test that fails by chance at rate p gives f failures and n passes with probability p^f (1-p)^n, which is highest
// at p = f/(f+n). For example, 2 failures need 32 passes, and 4 need 8.
func passesNeeded(failures int) int {
	f := float64(failures)
	return 1 + sort.Search(1/falseKillChance, func(i int) bool {
		n := float64(i + 1)
		return math.Pow(f/(f+n), f)*math.Pow(n/(f+n), n) <= falseKillChance
	})
}

// needs returns how many more failures a detection takes, given that the tests have passed so often.
func (d *detection) needs(passes int) int {
	if d.outcome.Hang.isCertain() {
		return 0
	}
	failures := fewestFailures
	if d.racing {
		failures = racingFailures
	}
	for passesNeeded(failures) > max(passes, 1) {
		failures++
	}
	return max(failures-d.failures, 0)
}

// cheapestPasses returns the number of passes that proves a group of detections soonest. More passes mean fewer
// failures, and all the detections share them.
func cheapestPasses(group []*detection, passes int, passTime time.Duration) int {
	if !slices.ContainsFunc(group, func(d *detection) bool { return d.needs(passes) > 0 }) {
		return passes
	}
	best, bestTime := 0, time.Duration(math.MaxInt64)
	for failures := fewestFailures; failures <= mostFailures; failures++ {
		goal := max(passesNeeded(failures), passes)
		total := time.Duration(goal-passes) * passTime
		for _, d := range group {
			total += time.Duration(d.needs(goal)) * d.repeatTime
		}
		if total < bestTime {
			best, bestTime = goal, total
		}
	}
	return best
}

// witness returns the test whose passes vouch for a detection, or the binary if only the whole suite's do.
func (s *Suite) witness(d *detection) *test {
	if d.alone {
		return d.killer
	}
	return &s.binary
}

// passesOf counts what vouches for a witness. The caller holds s.mu.
func (s *Suite) passesOf(witness *test) int {
	if witness.state == suspect || s.namelessFailure {
		return s.controls + witness.passes
	}
	return s.controls + witness.passes + s.mutantPasses
}

// isVoid reports whether the tests are no longer run as they were for a detection. The caller holds s.mu.
func (s *Suite) isVoid(d *detection) bool {
	return !s.binary.usable() || d.provenShared && d.killer.state == suspect || d.killer.changed > d.epoch || s.binary.changed > d.epoch || !d.alone && s.epoch > d.epoch && !d.outcome.Hang.isCertain()
}

// isProven reports whether chance has been ruled out. The caller holds s.mu.
func (s *Suite) isProven(d *detection) bool {
	return d.controlled && !s.isVoid(d) && (d.provenShared || d.needs(s.passesOf(s.witness(d))) == 0)
}
