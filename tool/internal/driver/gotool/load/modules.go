package load

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/folder"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// A module is a go.mod in the repository.
type module struct {
	dir, path string
	replaced  []string // the folders that it takes other modules from
	build     *build
}

// A build is the modules that one go command sees together: a workspace's, or a single one.
type build struct {
	gocmd.Go
	modules []*module
	parsed  parsedFiles
}

// readRoots reads the go.mod and go.work files on disk. It enters a folder that ./... leaves out only on the way to from.
func readRoots(ctx context.Context, root, from string) (*roots.Set, error) {
	files := map[string][]byte{}
	err := filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil && path == root:
			return err
		case err != nil || e.IsDir() && path != root && holdsNoModules(e.Name()) && !folder.Holds(path, from):
			return fs.SkipDir
		case (e.Name() == "go.mod" || e.Name() == "go.work") && !e.IsDir():
			rel, _ := filepath.Rel(root, path) // it lies under root
			files[filepath.ToSlash(rel)], err = os.ReadFile(path)
		}
		return err
	})
	set := roots.Parse(files)
	set.Settle(roots.Locate(ctx, root))
	return set, err
}

func holdsNoModules(folder string) bool {
	return roots.IsHidden(folder) || folder == "vendor" || folder == "node_modules" || folder == "plz-out"
}

// modulesOf returns the repository's modules, the deepest first.
func modulesOf(root string, set *roots.Set, command gocmd.Go) (modules []*module) {
	workspaces := map[string]*build{}
	for _, dir := range set.Modules() {
		own, _ := set.Of(dir)
		m, work := &module{dir: resolve(root, dir), path: own.Prefix}, set.WorkFile(dir)
		for _, replaced := range set.Replaced(dir) {
			m.replaced = append(m.replaced, resolve(root, replaced))
		}
		if m.build = workspaces[work]; m.build == nil {
			m.build = &build{Go: command}
			m.build.Dir, m.build.Off = m.dir, set.OutsideWorkspace(dir)
			if work != "" {
				workspaces[work], m.build.Work = m.build, resolve(root, work)
			}
		}
		m.build.modules, modules = append(m.build.modules, m), append(modules, m)
	}
	slices.SortStableFunc(modules, func(a, b *module) int { return cmp.Compare(len(b.dir), len(a.dir)) })
	return modules
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// moduleOf returns the module that holds a folder, or nil.
func moduleOf(modules []*module, dir string) *module {
	for _, m := range modules {
		if folder.Holds(m.dir, dir) {
			return m
		}
	}
	return nil
}
