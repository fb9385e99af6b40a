package gotool

import (
	"context"
	"path"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// packages is what the go command says of the code and of how it is built.
type packages struct {
	*load.Graph
	env   gocmd.Env
	flags gocmd.Flags
}

// loadPackages finds the packages to mutate, and the tests in the cone that depend on them.
func loadPackages(ctx context.Context, o Options, env gocmd.Env, temp string) (_ *packages, err error) {
	q := load.Query{Root: o.Root, Dir: o.Dir, Patterns: o.Patterns, Tests: o.Tests, Temp: temp}
	if q.Flags, err = gocmd.ParseFlags(env.GOFLAGS, o.GoTestFlags); err != nil {
		return nil, usageError{err}
	}
	for _, p := range o.Scope.GetPackages() {
		q.Only = append(q.Only, p.Dir)
	}
	if o.Focus != nil {
		o.Cone = o.Focus.Tests
	}
	if o.Cone != nil {
		q.Candidates = []string{}
		for _, p := range o.Cone.Packages {
			q.Candidates = append(q.Candidates, p.Dir)
		}
	}
	graph, err := load.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	for _, p := range graph.Subjects {
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			if o.Loaded != nil {
				o.Loaded(path.Join(p.Rel, name))
			}
		}
	}
	loaded := &packages{graph, env, q.Flags}
	loaded.keepTesters(o, o.Cone)
	return loaded, nil
}

// keepTesters drops the tests outside a cone, unless that is nil.
func (p *packages) keepTesters(o Options, cone *pb.Plan) {
	if cone == nil {
		return
	}
	outside := o.outside(cone)
	for _, subject := range p.Subjects {
		subject.Testers = slices.DeleteFunc(subject.Testers, outside)
	}
	p.Testers = slices.DeleteFunc(p.Testers, outside)
}

// outside returns a function that says whether a package's tests are outside a cone.
func (o Options) outside(cone *pb.Plan) func(*load.Tester) bool {
	inCone := map[string]bool{}
	for _, planned := range cone.Packages {
		inCone[planned.Dir] = true
	}
	// The planner cannot know that a package which the user named builds the code.
	named := o.Tests != "" && o.Tests != "own" && o.Focus == nil
	return func(t *load.Tester) bool { return !inCone[t.Rel] && (!named || !t.RunsGo) }
}
