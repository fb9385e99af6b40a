package main

import (
	"context"
	"errors"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// findChange returns the commit, and gives a diff run its scope and its cone. Any other run does without git.
func (p *project) findChange(ctx context.Context, o *gotool.Options) (commit string, err error) {
	ref := p.config.Run.Diff
	if len(o.Mutants) > 0 && p.config.FromFile("run.diff") {
		ref = ""
	}
	repo, err := git.Open(ctx, p.dir)
	if err == nil {
		commit, err = repo.Head(ctx)
	}
	if ref == "" {
		return commit, nil
	}
	var tree *snapshot.Snapshot
	if err == nil {
		o.Scope, tree, err = scope.DiffTree(ctx, repo, ref, snapshot.All)
	}
	if err == nil && !o.Estimate && len(o.Scope.Packages) > 0 {
		o.Cone, err = p.cone(ctx, repo, tree, o.Scope)
	}
	return commit, err
}

// cone returns nil, which stands for all tests, where the planner may not see them all.
func (p *project) cone(ctx context.Context, repo *git.Repo, tree *snapshot.Snapshot, changed *pb.Scope) (*pb.Plan, error) {
	options, err := p.planOptions()
	if err != nil {
		return nil, usageError(err)
	}
	planner := plan.New(repo, options)
	cone, err := planner.Reach(ctx, tree, changed)
	_ = planner.Save() // A checkout may be read-only, and the plan holds without it.
	if _, wrong := errors.AsType[plan.InputError](err); wrong {
		return nil, usageError(err)
	}
	if errors.Is(err, graph.ErrOutside) || len(cone.GetDiscovery()) > 0 {
		return nil, nil
	}
	return cone, err
}
