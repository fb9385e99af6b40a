package judge

import pb "github.com/mutcone/mutcone/proto/mutconepb"

// A state says how far a test can be trusted. It only ever moves to the right:
//
//	untried ──► sound ──► suspect ──► flaky
//	   └──► failing, flaky or setAside
type state int

const (
	untried  state = iota
	sound          // it has passed without a mutant, and has done nothing odd
	suspect        // a failure of it did not repeat, so passes with other mutants no longer vouch for it
	flaky          // it fails now and then without a mutant
	failing        // it has never passed
	setAside       // the user named it as a known failure
)

// An event is something that a test was seen to do. All but failedOnce happen without a mutant.
type event int

const (
	passed          event = iota
	failedOnce            // with a mutant, and then passed with the same one
	failedInCrowd         // and then passed with the machine to itself
	failedAlone           // without the other tests of its package
	failedSometimes       // among its neighbours, with the machine to itself
	failedEveryTime       // likewise
)

// health is what is known of a test, or of the binary as a whole.
type health struct {
	state      state
	exclusive  bool // nothing else may run while it does
	failsAlone bool // it is only run among its neighbours
}

// usable reports whether the test is run against mutants.
func (h health) usable() bool { return h.state < flaky }

func (h health) after(e event) health {
	switch {
	case !h.usable():
	case e == passed:
		h.state = max(h.state, sound)
	case e == failedOnce:
		h.state = suspect
	case e == failedAlone:
		h.failsAlone = true
	case e == failedInCrowd && !h.exclusive:
		h.exclusive = true
	case e == failedEveryTime && h.state == untried:
		h.state = failing
	default:
		h.state = flaky
	}
	return h
}

// problem is unspecified for a test that needs no mention.
func (h health) problem() pb.Problem_Kind {
	switch {
	case h.state == setAside:
		return pb.Problem_SET_ASIDE
	case h.state == failing:
		return pb.Problem_FAILING
	case h.state == flaky:
		return pb.Problem_FLAKY
	case h.failsAlone:
		return pb.Problem_FAILS_ALONE
	case h.exclusive:
		return pb.Problem_EXCLUSIVE
	}
	return pb.Problem_KIND_UNSPECIFIED
}
