package judge

import (
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func TestHealth(t *testing.T) {
	for _, c := range []struct {
		events  []event
		want    health
		problem pb.Problem_Kind
	}{
		{[]event{passed}, health{state: sound}, 0},
		{[]event{passed, failedOnce, passed}, health{state: suspect}, 0},
		{[]event{failedEveryTime, passed, failedOnce}, health{state: failing}, pb.Problem_FAILING},
		{[]event{passed, failedEveryTime}, health{state: flaky}, pb.Problem_FLAKY},
		{[]event{failedSometimes, failedEveryTime}, health{state: flaky}, pb.Problem_FLAKY},
		{[]event{failedInCrowd, passed}, health{state: sound, exclusive: true}, pb.Problem_EXCLUSIVE},
		{[]event{failedInCrowd, failedInCrowd}, health{state: flaky, exclusive: true}, pb.Problem_FLAKY},
		{[]event{failedInCrowd, failedAlone}, health{exclusive: true, failsAlone: true}, pb.Problem_FAILS_ALONE},
	} {
		var h health
		for _, e := range c.events {
			h = h.after(e)
		}
		if h != c.want || h.problem() != c.problem {
			t.Errorf("after %v: %+v, %v", c.events, h, h.problem())
		}
	}
}
