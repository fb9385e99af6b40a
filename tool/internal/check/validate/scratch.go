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

// path returns where a file of the repository is in the scratch copy. The copy has as many folders above it as the
// repository has, which leaves room for what a go.mod names as "../lib".
func (c *Checker) path(name string) string {
	return filepath.Join(c.scratch, "tree", c.repo.Root[len(filepath.VolumeName(c.repo.Root)):], filepath.FromSlash(name))
}

// export makes the scratch copy hold a snapshot, and links to the modules and workspaces around it.
func (c *Checker) export(ctx context.Context, s *snapshot.Snapshot) (err error) {
	if c.roots, err = c.planner.Roots(ctx, s); err != nil {
		return err
	}
	for _, name := range c.roots.Outside() { // sorted, so a folder comes before what it holds
		target := filepath.Join(c.repo.Root, filepath.FromSlash(name))
		_, missing := os.Stat(target)
		if _, err := os.Lstat(c.path(name)); err == nil || missing != nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(c.path(name)), 0o700), os.Symlink(target, c.path(name))); err != nil {
			return err
		}
	}
	return c.copyFiles(ctx, s)
}

// copyFiles makes the scratch copy hold a snapshot's files, and nothing that tests left there.
func (c *Checker) copyFiles(ctx context.Context, s *snapshot.Snapshot) error {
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
