package recorder

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// A module is the packages to record that one go command can build.
type module struct {
	gocmd.Go
	packages    []*graph.Package
	importPaths map[string]string // by absolute folder, as the go command has them
}

// listing is what the go command says about the packages to record, and all that they link.
type listing struct {
	modules   []*module
	own       map[*graph.Package]bool // true for those whose test files are needed too
	libraries map[string][]string     // the Go files of each package that the repository lacks
}

// list takes in every package of the repository if all is set, since a test may then build any of them.
func (r *recorder) list(ctx context.Context, packages []*graph.Package, all bool) (*listing, error) {
	l, byDir := &listing{own: map[*graph.Package]bool{}, libraries: map[string][]string{}}, map[string]*module{}
	for _, p := range packages {
		if byDir[p.Module] == nil {
			m := &module{importPaths: map[string]string{}}
			m.Go = gocmd.Go{Dir: r.path(p.Module), Flags: r.Flags, Off: p.OutsideWorkspace(), Temp: r.scratch.Dir, BuildsAgain: true}
			if work := r.graph.Roots().WorkFile(p.Module); work != "" {
				m.Work = r.path(work)
			}
			byDir[p.Module], l.modules = m, append(l.modules, m)
		}
		byDir[p.Module].packages, l.own[p] = append(byDir[p.Module].packages, p), true
	}
	for _, m := range l.modules {
		const few = 100 // more would not fit every command line
		patterns := []string{"./..."}
		if !all && len(m.packages) <= few {
			patterns = nil
			for _, p := range m.packages {
				patterns = append(patterns, r.path(p.Dir))
			}
		}
		listed, err := m.List(ctx, patterns)
		if err != nil {
			return nil, err
		}
		for _, p := range slices.DeleteFunc(listed, func(p *gocmd.Package) bool { return p.Standard }) {
			importPath, _, _ := strings.Cut(p.ImportPath, " ")
			rel, _ := filepath.Rel(r.Repo.Root, p.Dir) // one outside is no package of the graph
			if own := r.graph.PackageIn(filepath.ToSlash(rel)); own != nil {
				if l.own[own] = slices.Contains(packages, own); p.ForTest == "" && m.importPaths[p.Dir] == "" {
					m.importPaths[p.Dir] = importPath
				}
			} else if l.libraries[importPath] == nil {
				for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
					l.libraries[importPath] = append(l.libraries[importPath], filepath.Join(p.Dir, name))
				}
			}
		}
	}
	for _, p := range r.graph.Packages {
		if _, listed := l.own[p]; all && !listed {
			l.own[p] = false
		}
	}
	return l, nil
}

// hookFolder is where a module gets package hook. Wildcards do not match it.
const hookFolder = "_mutcone"

// overlay is the instrumented code.
type overlay struct {
	files  gocmd.Overlay
	path   string // of the file that lists them
	doubts map[uint64]string
}

// instrumentAll stores the instrumented files of some packages, and package hook for their modules.
func (r *recorder) instrumentAll(packages map[*graph.Package]bool) (*overlay, error) {
	dir := filepath.Join(r.scratch.Dir, "_src") // ./... passes over it, should it lie in the checkout
	o := &overlay{gocmd.Overlay{}, filepath.Join(r.scratch.Dir, "overlay.json"), map[uint64]string{}}
	if err := errors.Join(os.CopyFS(dir, hook.Source), os.CopyFS(dir, hook.RecordSource)); err != nil {
		return nil, err
	}
	hookFiles, err := fs.Glob(os.DirFS(dir), "*")
	if err != nil {
		return nil, err
	}
	var sources []source
	for p, withTests := range packages {
		root, _ := r.graph.Roots().Of(p.Module)
		for _, name := range hookFiles {
			o.files[r.path(path.Join(p.Module, hookFolder, name))] = filepath.Join(dir, name)
		}
		entries, err := os.ReadDir(r.path(p.Dir))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if graph.IsGo(e.Name()) && !e.IsDir() && (withTests || !strings.HasSuffix(e.Name(), "_test.go")) {
				generics := version.Compare(r.graph.Roots().Language(p.Module), "go1.18") >= 0
				sources = append(sources, source{path: path.Join(p.Dir, e.Name()), hook: path.Join(root.Prefix, hookFolder), generics: generics})
			}
		}
	}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range sources {
		group.Go(func() error {
			s.content, _ = os.ReadFile(r.path(s.path)) // the build reports an unreadable file
			done, stored := instrument(s), filepath.Join(dir, strconv.Itoa(i)+".go")
			if done.content == nil {
				return nil
			}
			mu.Lock()
			o.files[r.path(s.path)] = stored
			maps.Copy(o.doubts, done.doubts)
			mu.Unlock()
			return os.WriteFile(stored, done.content, 0o600)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return o, o.files.Write(o.path)
}

// link builds the test binaries of some of a module's packages in dir. One that does not build has an error in place of its path.
func (r *recorder) link(ctx context.Context, m *module, o *overlay, dir string, packages []*graph.Package) (paths []string, broken []error) {
	var importPaths []string
	for _, p := range packages {
		importPaths = append(importPaths, m.importPaths[r.path(p.Dir)])
	}
	err := fmt.Errorf("the go command does not list %s", packages[0].Dir)
	if !slices.Contains(importPaths, "") {
		paths, err = m.BuildTests(ctx, o.path, dir, r.Env, importPaths)
	}
	switch {
	case err == nil:
		return paths, make([]error, len(packages))
	case len(packages) == 1 || ctx.Err() != nil:
		return make([]string, len(packages)), slices.Repeat([]error{err}, len(packages))
	}
	paths, broken = r.link(ctx, m, o, filepath.Join(dir, "a"), packages[:len(packages)/2])
	morePaths, moreBroken := r.link(ctx, m, o, filepath.Join(dir, "b"), packages[len(packages)/2:])
	return append(paths, morePaths...), append(broken, moreBroken...)
}
