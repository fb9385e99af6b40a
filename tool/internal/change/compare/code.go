package compare

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// Code is the repository's code that some tests are built from.
type Code struct {
	// Linked holds every line that they could run: the packages that they import at any depth, or all of their
	// module if they start the go command.
	Linked scope.Lines

	tests *pb.Plan
	graph *graph.Graph
}

// CodeOf reads the code of some tests of a snapshot.
func CodeOf(ctx context.Context, planner *plan.Planner, from *snapshot.Snapshot, tests *pb.Plan) (*Code, error) {
	set, err := planner.Roots(ctx, from)
	if err != nil {
		return nil, err
	}
	code := &Code{Linked: scope.Lines{}, tests: tests}
	withTests, seen := map[string]bool{}, map[string]bool{}
	for _, pkg := range tests.Packages {
		withTests[pkg.Dir], seen[pkg.Dir] = true, true
	}
	packages := map[string][]*graph.File{}
	for dirs := slices.Sorted(maps.Keys(seen)); len(dirs) > 0; {
		var files []git.Entry
		for _, dir := range dirs {
			files = append(files, slices.DeleteFunc(goFilesIn(from, dir), func(f git.Entry) bool { return isTest(f.Path) && !withTests[dir] })...)
		}
		texts, err := from.ReadAll(ctx, files)
		if err != nil {
			return nil, err
		}
		dirs = nil
		for _, text := range texts {
			file := graph.ParseFile(text.Path, text.Content)
			if root, ok := set.Of(path.Dir(text.Path)); ok {
				importPath := root.ImportPath(path.Dir(text.Path))
				packages[importPath] = append(packages[importPath], file)
			}
			code.link(text.Path)
			for _, importPath := range symbol.Imports(file.Outline()) {
				for _, dir := range set.Dirs(importPath) {
					if !seen[dir] {
						seen[dir], dirs = true, append(dirs, dir)
					}
				}
			}
		}
	}
	code.graph = graph.Of(packages)
	runningGo := code.graph.RunningGo()
	for _, pkg := range tests.Packages {
		if runningGo[pkg.ImportPath] {
			code.linkModule(from, set, pkg.ModuleDir)
		}
	}
	return code, nil
}

func (c *Code) link(name string) {
	if !isTest(name) {
		c.Linked[name] = []git.Span{scope.WholeFile}
	}
}

func (c *Code) linkModule(from *snapshot.Snapshot, set *roots.Set, module string) {
	for _, file := range from.Under(module) {
		if dir := path.Dir(file.Path); graph.IsGo(file.Path) && file.Kind == git.Regular && set.Module(dir) == module && !set.Hidden(dir) {
			c.link(file.Path)
		}
	}
}

// Named returns the declarations that the tests lead to by name. It stands in for what they run where that cannot be watched.
func (c *Code) Named() scope.Lines {
	lines := scope.Lines{}
	for _, pkg := range c.tests.Packages {
		for name, declaration := range c.graph.NamedBy(pkg.ImportPath, pkg.Tests) {
			lines.Add(name, declaration.FirstLine, declaration.LastLine)
		}
	}
	return lines
}

func goFilesIn(from *snapshot.Snapshot, dir string) (files []git.Entry) {
	for _, file := range from.Under(dir) {
		if file.Kind == git.Regular && graph.IsGo(file.Path) && path.Dir(file.Path) == dir {
			files = append(files, file)
		}
	}
	return files
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }
