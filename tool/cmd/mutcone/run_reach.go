package main

import (
	"context"
	"errors"
	"sync"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// reachFunc returns the tests that can run some lines; nil stands for all.
type reachFunc = func(context.Context, *pb.Scope) (*pb.Plan, error)

// reachOf asks the planner about a tree. It calls open on first use, and reads no file after that. open may return no planner.
func reachOf(open func(context.Context) (*plan.Planner, *snapshot.Snapshot, error)) reachFunc {
	var mu sync.Mutex
	var reacher *plan.Reacher
	return func(ctx context.Context, lines *pb.Scope) (_ *pb.Plan, err error) {
		mu.Lock()
		defer mu.Unlock()
		if reacher == nil {
			planner, tree, err := open(ctx)
			if planner == nil {
				return nil, err
			}
			reacher, err = planner.Reacher(ctx, tree)
			if _ = planner.Save(); err != nil { // A checkout may be read-only, and the plan holds without it.
				return nil, plannerError(err)
			}
		}
		cone, err := reacher.Reach(lines)
		if errors.Is(err, graph.ErrOutside) || len(cone.GetDiscovery()) > 0 { // the planner may not see all the tests
			return nil, nil
		}
		return cone, err
	}
}

// reach is for one side of a change.
func (c *change) reach(tree *snapshot.Snapshot) reachFunc {
	return reachOf(func(context.Context) (*plan.Planner, *snapshot.Snapshot, error) { return c.planner, tree, nil })
}

// reachIn is for the working tree, in the build that some flags of go test make. Outside git, any test may run any line.
func (p *project) reachIn(testFlags []string) reachFunc {
	return reachOf(func(ctx context.Context) (*plan.Planner, *snapshot.Snapshot, error) {
		repo, err := git.Open(ctx, p.dir)
		if err != nil {
			return nil, nil, ctx.Err()
		}
		planner, err := p.newPlanner(repo)
		if err != nil {
			return nil, nil, err
		}
		p.offerRecording(ctx, planner, testFlags)
		tree, err := snapshot.Load(ctx, repo, snapshot.Worktree, snapshot.All)
		if err != nil {
			return nil, nil, ctx.Err()
		}
		return planner, tree, nil
	})
}
