package gotool

import (
	"context"
	"path"
	"slices"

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
	inCone := map[string]bool{}
	if o.Cone != nil {
		q.Candidates = []string{}
		for _, p := range o.Cone.Packages {
			q.Candidates, inCone[p.Dir] = append(q.Candidates, p.Dir), true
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
	if o.Cone != nil {
		// The planner cannot know that a package which the user named builds the code.
		named := o.Tests != "" && o.Tests != "own"
		outside := func(t *load.Tester) bool { return !inCone[t.Rel] && (!named || !t.RunsGo) }
		for _, subject := range graph.Subjects {
			subject.Testers = slices.DeleteFunc(subject.Testers, outside)
		}
		graph.Testers = slices.DeleteFunc(graph.Testers, outside)
	}
	return &packages{graph, env, q.Flags}, nil
}
