package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// tree is a private copy of the checkout. It lies under top at the checkout's own path, among links to whatever
// lies beside the real one, so that a path such as ../sibling leads where it does under go test.
type tree struct {
	*Sandbox
	top, root string
	built     bool
	changed   map[string]bool
	stamps    stamps // without the monitor
}

// largeFile is the size from which a file is linked rather than copied, where that is safe.
const largeFile = 64 << 20

func newTree(s *Sandbox, top string) tree {
	t := tree{Sandbox: s, top: top, changed: map[string]bool{}}
	t.root = t.path(s.Root)
	return t
}

// path returns where a real, absolute path lies in the copy.
func (t *tree) path(real string) string {
	return filepath.Join(t.top, real[len(filepath.VolumeName(real)):])
}

// leavesOut reports whether a real path is no part of the copy: the run's own folders, and the Go caches.
func (t *tree) leavesOut(path string) bool {
	return anyHolds(t.Omit, path) || anyHolds(t.Caches, path) || t.Scratch.owns(path) && !folder.Holds(t.Scratch.Dir, t.Root)
}

func (t *tree) copier() copier {
	return copier{
		git: t.copyGitDir,
		treat: func(from string, info fs.FileInfo) treatment {
			switch {
			case t.leavesOut(from):
				return omitIt
			case anyHolds(t.Writable, from) && !anyHolds(t.Writable, t.Root):
				return linkIt
			case t.Kernel.guardsFiles() && (info.Size() > largeFile || info.Name() == "node_modules"):
				return linkIt
			}
			return copyIt
		},
		target: func(target string) string {
			if folder.Holds(t.Root, target) {
				return t.path(target)
			}
			return target
		},
	}
}

// restore makes the copy as the checkout is. With the monitor, that costs only as much as the last process changed.
func (t *tree) restore(ctx context.Context) (err error) {
	if t.built && !t.Kernel.Monitor {
		maps.Copy(t.changed, t.stamps.changes(takeStamps(t.top)))
	}
	if t.built && len(t.changed) == 0 {
		return nil
	}
	if !t.built || t.restoreChanged(ctx) != nil {
		err = t.build(ctx)
	}
	if clear(t.changed); !t.Kernel.Monitor {
		t.stamps = takeStamps(t.top)
	}
	t.built = err == nil
	return err
}

func (t *tree) build(ctx context.Context) error {
	if err := errors.Join(emptyFolder(t.top, 0o700), os.MkdirAll(filepath.Dir(t.root), 0o700)); err != nil {
		return err
	}
	for dir := t.Root; t.Kernel.guardsFiles() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(filepath.Dir(dir)) // a test could not list it either
		for _, e := range entries {
			if beside := filepath.Join(filepath.Dir(dir), e.Name()); beside != dir && e.Name() != ".git" && !t.Scratch.owns(beside) {
				if err := os.Symlink(beside, t.path(beside)); err != nil {
					return err
				}
			}
		}
	}
	for _, path := range t.Beside {
		if _, err := os.Lstat(t.path(path)); err != nil && !t.Kernel.guardsFiles() && !folder.Holds(path, t.Root) {
			if err := errors.Join(os.MkdirAll(filepath.Dir(t.path(path)), 0o700), t.copier().copy(ctx, path, t.path(path))); err != nil {
				return err
			}
		}
	}
	return t.copier().copy(ctx, t.Root, t.root)
}

func (t *tree) restoreChanged(ctx context.Context) error {
	const gitDir = string(filepath.Separator) + ".git" + string(filepath.Separator)
	whole := map[string]bool{}
	for path := range t.changed {
		if i := strings.Index(path[len(t.top):], gitDir); i >= 0 {
			path = path[:len(t.top)+i+len(gitDir)-1] // it is not a file-by-file copy
		}
		whole[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(whole)) {
		if !folder.Holds(t.root, path) || path == t.root {
			return errors.New("the change reaches above the checkout")
		}
		if hasAncestor(whole, path) {
			continue
		}
		real := moved(path, t.root, t.Root)
		parent, err := os.Lstat(filepath.Dir(real))
		if err != nil {
			return err
		}
		// The parent is unchanged, so it is a folder of the copy, and no link leads these calls out of it.
		err = errors.Join(os.Chmod(filepath.Dir(path), 0o700), RemoveAll(path), t.copier().copy(ctx, real, path), label(filepath.Dir(path), parent))
		if err != nil {
			return err
		}
	}
	return nil
}

func hasAncestor(paths map[string]bool, path string) bool {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		if paths[dir] {
			return true
		}
	}
	return false
}

func (t *tree) patch(rel string, content []byte) error {
	path := filepath.Join(t.root, rel)
	if !folder.Holds(t.root, path) || resolved(filepath.Dir(path)) != filepath.Dir(path) {
		return errors.New(rel + " lies in a folder that the copy of the checkout only links to")
	}
	t.changed[path] = true
	return errors.Join(os.Chmod(filepath.Dir(path), 0o700), os.Remove(path), os.WriteFile(path, content, 0o644))
}
