package load

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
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
}

// findModules returns the repository's modules, the deepest first.
func findModules(root, from string, command gocmd.Go) (modules []*module, err error) {
	var dirs []string
	err = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil && path == root:
			return err
		case err != nil || e.IsDir() && path != root && hidden(e.Name()) && !within(from, path):
			return fs.SkipDir
		case e.Name() == "go.mod" && !e.IsDir():
			dirs = append(dirs, filepath.Dir(path))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	workspaces := map[string]*build{}
	for _, dir := range dirs {
		m, err := readModule(dir)
		if err != nil {
			return nil, err
		}
		work, used, err := workspaceOf(dir)
		if err != nil {
			return nil, err
		}
		if m.build = workspaces[work]; !used || m.build == nil {
			command.Dir, command.Off = dir, work != "" && !used
			m.build = &build{Go: command}
		}
		if used {
			workspaces[work] = m.build
		}
		m.build.modules, modules = append(m.build.modules, m), append(modules, m)
	}
	slices.SortStableFunc(modules, func(a, b *module) int { return cmp.Compare(len(b.dir), len(a.dir)) })
	return modules, nil
}

// hidden reports whether ./... leaves a folder out.
func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || name == "node_modules" || name == "plz-out"
}

func readModule(dir string) (*module, error) {
	data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return nil, err
	}
	m := &module{dir: dir, path: modfile.ModulePath(data)}
	// The go command reports a broken go.mod, if that module turns out to matter.
	if file, err := modfile.Parse("go.mod", data, nil); err == nil {
		for _, r := range file.Replace {
			if r.New.Version == "" {
				m.replaced = append(m.replaced, resolve(dir, r.New.Path))
			}
		}
	}
	return m, nil
}

// workspaceOf returns the go.work that the go command finds from a module's folder, and whether that uses the module.
func workspaceOf(dir string) (work string, used bool, err error) {
	work = os.Getenv("GOWORK")
	for up := dir; work == "" || work == "auto"; up = filepath.Dir(up) {
		if _, err := os.Stat(filepath.Join(up, "go.work")); err == nil {
			work = filepath.Join(up, "go.work")
		} else if up == filepath.Dir(up) {
			work = "off"
		}
	}
	if work == "off" {
		return "", false, nil
	}
	data, err := os.ReadFile(work)
	if err != nil {
		return "", false, err
	}
	file, err := modfile.ParseWork(work, data, nil)
	if err != nil {
		return "", false, fmt.Errorf("cannot read the workspace: %w", err)
	}
	return work, slices.ContainsFunc(file.Use, func(u *modfile.Use) bool { return resolve(filepath.Dir(work), u.Path) == dir }), nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, string(filepath.Separator))+string(filepath.Separator))
}

// moduleOf returns the module that holds a folder, or nil.
func moduleOf(modules []*module, dir string) *module {
	for _, m := range modules {
		if within(dir, m.dir) {
			return m
		}
	}
	return nil
}
