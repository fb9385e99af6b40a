package main

import (
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

func TestFailFastPassesOnlyAWholeRun(t *testing.T) {
	for _, c := range []struct {
		status     pb.Status
		incomplete bool
		want       int
	}{
		{pb.Status_KILLED, false, 0},
		{pb.Status_KILLED, true, exitFailure},
		{pb.Status_ERROR, false, exitFailure},
		{pb.Status_SURVIVED, true, exitCheck},
	} {
		report := &pb.Report{Incomplete: c.incomplete, Files: []*pb.File{{Mutants: []*pb.Mutant{{Verdict: &pb.Verdict{Status: c.status}}}}}}
		if got := exitOf(t.Context(), failFast(report)).code; got != c.want {
			t.Errorf("%v, incomplete %t: exit %d, want %d", c.status, c.incomplete, got, c.want)
		}
	}
}
