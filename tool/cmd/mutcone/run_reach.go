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

// reachIn returns a function that asks the planner which tests can run some lines of the working tree, in the build that some
// flags of go test make. It reads the tree on first use, and no file after that. Outside git its answer is nil: any test may.
func (p *project) reachIn(testFlags []string) func(context.Context, *pb.Scope) (*pb.Plan, error) {
	var mu sync.Mutex
	var reacher *plan.Reacher
	return func(ctx context.Context, lines *pb.Scope) (_ *pb.Plan, err error) {
		mu.Lock()
		defer mu.Unlock()
		if reacher == nil {
			if reacher, err = p.newReacher(ctx, testFlags); reacher == nil {
				return nil, err
			}
		}
		cone, err := reacher.Reach(lines)
		if errors.Is(err, graph.ErrOutside) || len(cone.GetDiscovery()) > 0 { // the planner may not see all the tests
			return nil, nil
		}
		return cone, err
	}
}

// newReacher returns nil outside git.
func (p *project) newReacher(ctx context.Context, testFlags []string) (*plan.Reacher, error) {
	repo, err := git.Open(ctx, p.dir)
	if err != nil {
		return nil, ctx.Err()
	}
	planner, err := p.newPlanner(repo)
	if err != nil {
		return nil, err
	}
	p.offerRecording(ctx, planner, testFlags)
	tree, err := snapshot.Load(ctx, repo, snapshot.Worktree, snapshot.All)
	if err != nil {
		return nil, ctx.Err()
	}
	reacher, err := planner.Reacher(ctx, tree)
	_ = planner.Save() // A checkout may be read-only, and the plan holds without it.
	return reacher, plannerError(err)
}
