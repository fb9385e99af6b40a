package gotool

import (
	"context"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// maxCones is how many functions get a cone of their own. Beyond that, neighbours share one.
const maxCones = 32

// excuseDependants spares a dependant's tests the living mutants that they cannot reach, and so often spares their build.
// The run's own cone is wider: it is of all the changed lines, most of whose mutants are dead by now.
func (s *scheduler) excuseDependants(ctx context.Context, o Options) error {
	living := s.book.awaitingDependants()
	if o.Focus != nil || len(living) == 0 {
		return nil
	}
	all := places(living, func(pb.Status) bool { return true })
	for group := range slices.Chunk(all, (len(all)+maxCones-1)/maxCones) {
		cone, err := coneOf(ctx, o.Reach, group)
		if err != nil || cone == nil {
			return err
		}
		outside := o.outside(cone)
		for _, p := range group {
			for _, m := range p.mutants {
				s.book.excuse(m.Id, outside)
			}
		}
	}
	return nil
}
