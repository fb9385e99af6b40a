package graph

import (
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// File is a parsed Go file, which any number of graphs can share.
type File struct{ file file }

// ParseFile reads a file for Of.
func ParseFile(name string, content []byte) *File {
	outline, symbols := symbol.Parse(content, sideOf(name) == tests)
	return &File{file{Entry: git.Entry{Path: name}, side: sideOf(name), outline: outline, decoded: symbols}}
}

// Of returns the graph of packages that the go command has listed, given their files by import path, each list sorted.
// It has no snapshot, so it says what code reaches, and not what a change affects.
func Of(packages map[string][]*File) *Graph {
	g := &Graph{roots: roots.Parse(nil), imports: map[string]*imported{}}
	for _, importPath := range slices.Sorted(maps.Keys(packages)) {
		p := g.newPackage(importPath, importPath)
		for _, f := range packages[importPath] {
			p.files = append(p.files, &f.file)
		}
		g.Packages = append(g.Packages, p)
		p.knowAs(importPath)
	}
	g.link()
	return g
}

// RunningGo returns the import paths of the packages in which a test may start the go command.
// These are the packages that a plan selects from by RuleRunsGo.
func (g *Graph) RunningGo() map[string]bool {
	seeds := g.goRunners()
	found := targets(g.search(seeds, byVisibility))
	g.narrow(found, seeds)
	packages := map[string]bool{}
	for target := range found {
		packages[target.Package.ImportPath] = true
	}
	return packages
}

// TestsStartProcess reports whether a package's test files start a process, by themselves or through a helper.
func (g *Graph) TestsStartProcess(importPath string) bool {
	var nodes []*Node
	for _, p := range g.resolve(importPath).packages {
		nodes = append(nodes, slices.DeleteFunc(slices.Clone(p.load().nodes), func(n *Node) bool { return n.side != tests })...)
	}
	return startsProcess(nodes...)
}

// Declaration is a piece of code, with the names in it resolved.
type Declaration struct {
	*pb.Symbol
	ImportPath string
	// Uses lists what it takes from other packages.
	Uses []Use
	// Variables lists the environment variables that it reads, with symbol.AnyVariable for a name that it computes.
	Variables []string
}

// Use is a name in another package. With no ImportPath it is a method or a field.
// A blank import is a use of "init", and a package whose name the graph does not know has the ImportPath "?".
type Use struct{ ImportPath, Name string }

// AtStart returns all that the initialisers, the init functions and TestMain of the graph's packages can run.
func (g *Graph) AtStart() (declarations []Declaration) {
	var starters []*Node
	for _, p := range g.Packages {
		for _, node := range p.load().nodes {
			if node.startRule() != "" {
				starters = append(starters, node)
			}
		}
	}
	for node := range reachable(starters, unlimited) {
		declarations = append(declarations, Declaration{node.symbol, node.pkg.ImportPath, node.uses(), node.variables()})
	}
	return declarations
}
