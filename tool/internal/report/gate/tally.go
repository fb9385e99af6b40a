// Package gate scores a report and holds it against thresholds.
package gate

import (
	"math"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Tally counts mutants by status. Those of an estimate count as STATUS_UNSPECIFIED.
type Tally [pb.Status_ACCEPTED + 1]int

// Count tallies the mutants of some files.
func Count(files ...*pb.File) Tally {
	var t Tally
	for _, file := range files {
		for _, mutant := range file.Mutants {
			t[mutant.GetVerdict().GetStatus()]++
		}
	}
	return t
}

// IsMissed reports whether a status counts against the score.
func IsMissed(status pb.Status) bool {
	return status == pb.Status_SURVIVED || status == pb.Status_NOT_COVERED || status == pb.Status_FLAKY
}

// Detected counts the mutants that the tests noticed.
func (t Tally) Detected() int { return t[pb.Status_KILLED] + t[pb.Status_TIMEOUT] }

// Missed counts the mutants that the tests did not notice.
func (t Tally) Missed() int {
	missed := 0
	for status, n := range t {
		if IsMissed(pb.Status(status)) {
			missed += n
		}
	}
	return missed
}

// Scored counts the mutants in the score.
func (t Tally) Scored() int { return t.Detected() + t.Missed() }

// Covered returns the tally of the mutants that tests run.
func (t Tally) Covered() Tally {
	t[pb.Status_NOT_COVERED] = 0
	return t
}

// Score is the percentage of the scored mutants that were detected, as it is printed; 100 if there are none.
func (t Tally) Score() float64 { return round(t.exact()) }

func (t Tally) exact() float64 {
	if t.Missed() == 0 {
		return 100
	}
	return 100 * float64(t.Detected()) / float64(t.Scored())
}

// round keeps two decimals, so that a gate sees what the user sees. It never rounds up to 100.
func round(percent float64) float64 {
	if percent == 100 {
		return percent
	}
	return min(math.Round(percent*100)/100, 99.99)
}
