package validate

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// path returns where a file of the repository is in the scratch copy.
func (c *Checker) path(name string) string {
	return filepath.Join(c.scratch, "tree", filepath.FromSlash(name))
}

// export makes the scratch copy hold a snapshot, and nothing that tests left there.
func (c *Checker) export(ctx context.Context, s *snapshot.Snapshot) error {
	index := filepath.Join(c.scratch, "index")
	if snapshot.IsRevision(s.Name) {
		return c.repo.Export(ctx, s.Name, c.path("."), index)
	}
	committed, err := c.planner.Snapshot(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := c.repo.Export(ctx, committed.Name, c.path("."), index); err != nil {
		return err
	}
	tree, err := os.OpenRoot(c.path(".")) // no link can lead a write out of it
	if err != nil {
		return err
	}
	defer tree.Close()
	var files []git.Entry
	for _, change := range snapshot.Diff(committed, s) {
		if change.New.ID == "" {
			err = errors.Join(err, tree.RemoveAll(change.Path))
		} else if change.New.Kind == git.Regular {
			files = append(files, change.New)
		}
	}
	readErr := s.Read(ctx, files, func(i int, content []byte) {
		err = errors.Join(err, c.write(tree, files[i], content, s.Name == snapshot.Worktree))
	})
	return errors.Join(err, readErr)
}

// write puts an uncommitted file in the scratch copy. A snapshot of the working tree lacks large files, so its files come from disk.
func (c *Checker) write(tree *os.Root, file git.Entry, content []byte, fromDisk bool) (err error) {
	name, mode := file.Path, os.FileMode(0o644)
	if file.Executable {
		mode = 0o755
	}
	if fromDisk {
		if content, err = os.ReadFile(filepath.Join(c.repo.Root, filepath.FromSlash(name))); err != nil {
			return err
		}
	}
	if err := errors.Join(tree.MkdirAll(path.Dir(name), 0o700), tree.RemoveAll(name)); err != nil {
		return err
	}
	return tree.WriteFile(name, content, mode)
}
