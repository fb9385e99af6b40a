package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// settingsDigest covers all that two runs must share for one to be the other's base. driver adds what only it knows.
func (p *project) settingsDigest(driver ...any) []byte {
	c := p.config.Run
	mutators, _ := mutate.Chosen(c.Mutators) // The run refuses a wrong name.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []any{mutators, c.Variants, c.Include, c.Exclude, c.IgnoreCalls, c.Tests, c.SkipTests, c.Network, driver}))
	return sum[:]
}

// uneditedCommit returns the commit that the working tree holds, or "" if it has edits or is outside git.
func (p *project) uneditedCommit(ctx context.Context) string {
	repo, err := git.Open(ctx, p.dir)
	if err != nil {
		return ""
	}
	commit, tree, err := snapshot.Range{Base: "HEAD", Head: snapshot.Worktree}.Load(ctx, repo, snapshot.All)
	if err != nil || len(snapshot.Diff(commit, tree)) > 0 {
		return ""
	}
	return commit.Name
}
