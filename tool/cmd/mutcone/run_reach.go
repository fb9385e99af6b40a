package main

import (
	"context"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// reach returns a function that asks the planner which tests can run some lines of the working tree.
// Most runs never call it, so it reads the tree on first use. Outside git its answer is nil: any test may.
func (p *project) reach() func(context.Context, *pb.Scope) (*pb.Plan, error) {
	var repo *git.Repo
	var tree *snapshot.Snapshot
	return func(ctx context.Context, lines *pb.Scope) (_ *pb.Plan, err error) {
		if tree == nil {
			if repo, err = git.Open(ctx, p.dir); err == nil {
				tree, err = snapshot.Load(ctx, repo, snapshot.Worktree, snapshot.All)
			}
			if err != nil {
				return nil, ctx.Err()
			}
		}
		return p.cone(ctx, repo, tree, lines)
	}
}
