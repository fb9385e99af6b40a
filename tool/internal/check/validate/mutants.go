package validate

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Mutants plans each detected mutant of a report as a change to the working tree. The test that detected it must be selected.
// It runs nothing.
func (c *Checker) Mutants(ctx context.Context, report *pb.Report, checked func(*pb.CheckedChange)) error {
	tree, err := c.planner.Snapshot(ctx, snapshot.Worktree)
	if err != nil {
		return err
	}
	for _, file := range report.GetFiles() {
		source := file.GetSource()
		if onDisk, err := os.ReadFile(filepath.Join(c.repo.Root, filepath.FromSlash(file.GetPath()))); err != nil || !bytes.Equal(onDisk, source) {
			return fmt.Errorf("%s has changed since the report was made; run `mutcone run` again", file.GetPath())
		}
		for _, mutant := range file.GetMutants() {
			killer := mutant.GetVerdict().GetKiller()
			if killer == nil {
				continue
			}
			planned, err := c.planner.Between(ctx, tree, tree.With(file.GetPath(), mutate.Apply(source, mutant)))
			if err != nil {
				return err
			}
			result, _ := c.describe(mutant.GetId(), planned)
			result.Checked = 1
			if !slices.ContainsFunc(planned.GetSelected(), func(t *pb.Target) bool {
				return t.GetPackage() == killer.GetPackage() && (t.GetName() == killer.GetName() || killer.GetName() == "")
			}) {
				result.Misses = []*pb.Miss{{
					Id:  test{killer.GetPackage(), killer.GetName()}.id(),
					Why: fmt.Sprintf("kills the mutant at %s:%d", file.GetPath(), mutant.GetLine()),
				}}
			}
			checked(result)
		}
	}
	return ctx.Err()
}
