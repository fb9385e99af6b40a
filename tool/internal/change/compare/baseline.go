package compare

import (
	"bytes"
	"path"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// FindStored returns the base as one of the reports has it, or nil. That report must be of the whole of the merge base,
// as far as the code goes, and made with the same settings.
func FindStored(reports []*pb.Report, mergeBase string, settings []byte, code scope.Lines) Side {
	i := slices.IndexFunc(reports, func(r *pb.Report) bool {
		b := r.Baseline
		if b == nil || r.Commit != mergeBase || r.Incomplete || r.Shard != nil || !bytes.Equal(b.Settings, settings) {
			return false
		}
		for name := range code {
			if dir := path.Dir(name); !roots.Within([]string{b.Dir}, dir) || roots.Within(b.Except, dir) {
				return false
			}
		}
		return true
	})
	if i < 0 {
		return nil
	}
	return Stored{Finished(MutantsOf(reports[i]))}
}
