package plan

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// declare adds to the graph what the configuration and the manifests say, and returns the targets that always run.
func (p *Planner) declare(ctx context.Context, g *graph.Graph, ts *targets, base, head *snapshot.Snapshot) (map[graph.Target]bool, error) {
	old, current, err := p.configurations(ctx, base, head)
	if err != nil {
		return nil, err
	}
	for _, edge := range current.Edges {
		if err := connect(g, edge); err != nil {
			return nil, InputError{fmt.Errorf("%s: the edge from %q to %q: %w", config.FileName, edge.From, edge.To, err)}
		}
	}
	for _, edge := range old.Edges {
		// The change may have deleted an end along with the edge.
		if from, ok := g.Find(edge.From); ok && !slices.Contains(current.Edges, edge) && connect(g, edge) != nil {
			g.Affect(from, edge.To)
		}
	}
	for t := range ts.all {
		if t.standsAlone() {
			connectEntry(g, t)
		}
	}

	always := map[graph.Target]bool{}
	required := slices.Concat(current.AlwaysRun, p.options.AlwaysRun)
	for _, pattern := range slices.Concat(required, old.AlwaysRun) {
		matched := g.HasTarget(pattern) // a benchmark counts even when those are not discovered
		for t := range ts.all {
			if id := t.ID(); id == pattern || t.Package != nil && t.Package.ImportPath == pattern || doublestar.MatchUnvalidated(pattern, id) {
				always[t.Target], matched = true, true
			}
		}
		if !matched && ts.withTests && slices.Contains(required, pattern) {
			return nil, InputError{fmt.Errorf("always_run: %q matches no target; `mutcone discover` lists their ids", pattern)}
		}
	}
	return always, nil
}

// configurations reads both snapshots' files. A base's that is not valid counts as empty, or the change that mends it could not be planned.
func (p *Planner) configurations(ctx context.Context, base, head *snapshot.Snapshot) (old, current *config.Config, err error) {
	before, err := p.cache.Read(ctx, base, config.FileName)
	if err != nil {
		return nil, nil, err
	}
	after, err := p.cache.Read(ctx, head, config.FileName)
	if err != nil {
		return nil, nil, err
	}
	if current, err = config.Parse(after); err != nil {
		return nil, nil, InputError{err}
	}
	if bytes.Equal(before, after) {
		return &config.Config{}, current, nil
	}
	if old, err = config.Parse(before); err != nil {
		old = &config.Config{}
	}
	return old, current, nil
}

func connect(g *graph.Graph, edge config.Edge) error {
	const forms = "matches nothing; give IMPORTPATH, IMPORTPATH.Name, IMPORTPATH.Type.Method, or a glob from the repository root"
	from, ok := g.Find(edge.From)
	if !ok {
		return fmt.Errorf("%q %s", edge.From, forms)
	}
	to, ok := g.Find(edge.To)
	if !ok {
		return fmt.Errorf("%q %s", edge.To, forms)
	}
	if !g.Connect(from, to) {
		return fmt.Errorf("no code is known to read %q; name the test or the package that does", edge.From)
	}
	return nil
}

// connectEntry ties a manifest's target to what it depends on. Where that cannot be found, the target is always selected.
func connectEntry(g *graph.Graph, t target) {
	runner := graph.Runner(t.ID())
	dependencies := t.entry.GetDependsOn()
	if len(dependencies) == 0 {
		dependencies = []string{t.entry.GetPackage()}
	}
	for _, text := range dependencies {
		if to, ok := g.Find(text); ok {
			g.Connect(runner, to)
		} else {
			g.Affect(runner, text)
		}
	}
}
