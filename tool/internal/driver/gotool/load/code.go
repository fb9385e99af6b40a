package load

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/folder"
)

// parsedFiles has each Go file that was asked for, as a func() *graph.File by its absolute path.
type parsedFiles struct{ sync.Map }

func (files *parsedFiles) get(path string) *graph.File {
	parse, _ := files.LoadOrStore(path, sync.OnceValue(func() *graph.File {
		content, _ := os.ReadFile(path) // the build reports an unreadable file
		return graph.ParseFile(filepath.ToSlash(path), content)
	}))
	return parse.(func() *graph.File)() //nolint:forcetypeassert // it holds nothing else
}

// Code returns the declarations of some packages of one module or workspace, in the graph that plans are made from.
// A package's variants, which is where the go command lists its test files, count as that one package.
func Code(packages []*Package) *graph.Graph {
	type folder struct {
		importPath string
		files      map[string]bool
	}
	folders := map[string]folder{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range packages {
		if p.IsTestMain() {
			continue
		}
		if folders[p.Dir].files == nil {
			folders[p.Dir] = folder{p.SourcePath(), map[string]bool{}}
		}
		for _, path := range p.GoSources() {
			folders[p.Dir].files[path] = true
			group.Go(func() error { p.build.parsed.get(path); return nil })
		}
	}
	_ = group.Wait() // none fails
	sources := map[string][]*graph.File{}
	for _, f := range folders {
		for _, path := range slices.Sorted(maps.Keys(f.files)) {
			sources[f.importPath] = append(sources[f.importPath], packages[0].build.parsed.get(path))
		}
	}
	return graph.Of(sources)
}

// GoSources returns the absolute paths of the Go files that the package is compiled from.
func (p *Package) GoSources() (paths []string) {
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		paths = append(paths, filepath.Join(p.Dir, name))
	}
	return paths
}

// SourcePath is the import path of the package's folder: "p" for each of "p", "p [q.test]" and "p_test [p.test]".
func (p *Package) SourcePath() string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	if path == p.ForTest+"_test" {
		return p.ForTest
	}
	return path
}

// IsTestMain recognises the package that the go command generates from the test files.
func (p *Package) IsTestMain() bool {
	return p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") && !slices.ContainsFunc(p.GoFiles, func(name string) bool {
		return !filepath.IsAbs(name) && name != "_testmain.go"
	})
}

// InRepository reports whether the package belongs to a module under root. Vendored code does not.
func (p *Package) InRepository(root string) bool {
	return p.Module != nil && p.Module.Dir != "" && folder.Holds(root, p.Module.Dir)
}

// goRunners returns those of the testers whose tests may start the go command, or what it built.
func (l *loader) goRunners(testers []*Tester) map[*Tester]bool {
	byBuild := map[*build][]*Tester{}
	for _, t := range testers {
		byBuild[t.build] = append(byBuild[t.build], t)
	}
	runners := map[*Tester]bool{}
	for _, group := range byBuild {
		linked := map[*Package]bool{}
		for _, t := range group {
			for _, p := range t.Main.Closure() {
				if p.InRepository(l.Root) {
					linked[p] = true
				}
			}
		}
		code := Code(slices.Collect(maps.Keys(linked)))
		found := code.RunningGo()
		for _, t := range group {
			// The user who names a package knows more than its code shows, so there any process may be the program under test.
			runners[t] = found[t.ImportPath] || isPattern(l.Tests) && code.TestsStartProcess(t.ImportPath)
		}
	}
	return runners
}
