package gotool

import (
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
)

// candidates returns the folders whose tests are in the cone, or nil if there is none.
func (r *runner) candidates() []string {
	if r.Cone == nil {
		return nil
	}
	dirs := []string{}
	for _, p := range r.Cone.Packages {
		dirs = append(dirs, p.Dir)
	}
	return dirs
}

// keepCone drops the testers outside the cone, and notes which tests of the others to ask.
func (r *runner) keepCone() {
	if r.Cone == nil {
		return
	}
	planned := map[string]*pb.PlannedPackage{}
	for _, p := range r.Cone.Packages {
		planned[p.Dir] = p
	}
	outside := func(t *load.Tester) bool { return planned[t.Rel] == nil }
	for _, subject := range r.graph.Subjects {
		subject.Testers = slices.DeleteFunc(subject.Testers, outside)
	}
	r.graph.Testers = slices.DeleteFunc(r.graph.Testers, outside)
	r.asked = map[*load.Tester][]string{}
	for _, t := range r.graph.Testers {
		if p := planned[t.Rel]; !p.All && len(p.Skipped) > 0 {
			r.asked[t] = p.Tests
		}
	}
}
