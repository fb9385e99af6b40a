package verify

import (
	"cmp"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// sample takes as many survivors as detected mutants, and a tenth that are not covered, as far as
// there are enough of each. Ids are hashes, so the lowest are a fair and repeatable draw.
func sample(checks []*Check, n int) []*Check {
	if n <= 0 || n >= len(checks) {
		return checks
	}
	drawn := slices.SortedFunc(slices.Values(checks), func(a, b *Check) int { return cmp.Compare(a.Mutant.Id, b.Mutant.Id) })
	turn, next := map[*Check]int{}, map[pb.Status]int{}
	for _, c := range drawn {
		kind, step := c.Mutant.Verdict.Status, 2
		switch {
		case merge.Detected(c.Mutant.Verdict):
			kind = pb.Status_KILLED
		case kind == pb.Status_NOT_COVERED:
			step = 9
		}
		next[kind] += step
		turn[c] = next[kind]
	}
	slices.SortStableFunc(drawn, func(a, b *Check) int { return cmp.Compare(turn[a], turn[b]) })
	for _, c := range drawn[n:] {
		delete(turn, c)
	}
	return slices.DeleteFunc(checks, func(c *Check) bool { return turn[c] == 0 })
}
