package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Target is a Go test by its package and name, or another runner's target by its id alone.
type Target struct {
	Package *Package
	Name    string
}

// ID is IMPORTPATH.Name for a Go test.
func (t Target) ID() string {
	if t.Package == nil {
		return t.Name
	}
	return t.Package.ImportPath + "." + t.Name
}

// Cone is what a change can affect.
type Cone struct {
	Targets map[Target]*pb.Reason
	// Whole holds the packages in which every test is affected, even one that the graph lacks.
	Whole map[*Package]bool
	// Touched holds the packages that the change could stop from compiling.
	Touched map[*Package]bool
	// Edited holds those of them that have a changed Go file.
	Edited map[*Package]bool
	// Linking holds the packages whose test binaries link a changed file.
	Linking map[*Package]bool
}

// Cone follows the change to every test that the code shows a way to.
func (c *Change) Cone() *Cone {
	g, seeds := c.graph, slices.Clip(c.seeds)
	if i := slices.IndexFunc(seeds, func(s seed) bool { return s.node.side == library || s.rule == RuleDependency }); i >= 0 || c.upgrades {
		if seeds = append(seeds, g.goRunners()...); i >= 0 {
			c.sources[goCommand] = c.fileOf(&seeds[i])
		}
	}
	seeds = slices.Concat(seeds, g.given, g.unknownImports())
	if g.options.NoGuesses {
		seeds = slices.DeleteFunc(seeds, func(s seed) bool { return slices.Contains(guesses, s.rule) })
	}
	arrivals := g.search(seeds, byVisibility)
	found := targets(arrivals)
	g.narrow(found, seeds)

	cone := &Cone{Targets: map[Target]*pb.Reason{}, Whole: map[*Package]bool{}, Touched: c.mayNotCompile(), Edited: map[*Package]bool{}, Linking: c.linking}
	for p := range cone.Touched {
		cone.Edited[p] = c.sources[p.Dir+"/"] != ""
	}
	for target, at := range found {
		if target.Name == "" {
			cone.Whole[target.Package] = true
		} else {
			cone.Targets[target] = c.reason(target, at)
		}
	}
	return cone
}

// targets returns the first arrival at each target. One without a name stands for a whole test binary.
func targets(arrivals []*step) map[Target]*step {
	found := map[Target]*step{}
	add := func(target Target, at *step) {
		if found[target] == nil {
			found[target] = at
		}
	}
	for _, at := range arrivals {
		switch node, p := at.node, at.node.pkg; {
		case p == nil:
			add(Target{Name: node.id}, at)
		case node.isTarget():
			add(Target{p, node.symbol.GetName()}, at)
		case node == p.start[tests] && !p.hidden:
			add(Target{Package: p}, at)
			for _, name := range p.Targets() {
				add(Target{p, name}, at)
			}
		}
	}
	return found
}

// narrow drops the tests that were found through a method, but that another dispatch does not find.
func (g *Graph) narrow(found map[Target]*step, seeds []seed) {
	confirm := func(d dispatch, doubtful func(Target, *step) bool) {
		var second map[Target]*step
		maps.DeleteFunc(found, func(target Target, at *step) bool {
			if target.Package == nil || !doubtful(target, at) {
				return false
			}
			if second == nil {
				second = targets(g.search(seeds, d))
			}
			return second[target] == nil
		})
	}
	confirm(byType, func(_ Target, at *step) bool { return at.ways[byName] })

	open := g.linking(func(p *Package, s side) bool {
		return p.open || slices.ContainsFunc(p.imports[s], (*imported).callsAnything)
	})
	confirm(byName, func(target Target, at *step) bool { return at.ways[byType] && !open[target.Package] })
}

// unknownImports seeds the packages that import code which cannot be seen, and so may have changed.
func (g *Graph) unknownImports() (seeds []seed) {
	for _, p := range g.Packages {
		for _, s := range sides {
			if i := slices.IndexFunc(p.imports[s], func(i *imported) bool { return i.origin == unknown }); i >= 0 {
				seeds = append(seeds, seed{p.start[s], RuleUnknownImport, p.imports[s][i].path})
			}
		}
	}
	return seeds
}

// maxPath keeps the size of a plan in step with the number of tests, however deep the code is.
const maxPath = 12

func (c *Change) reason(target Target, at *step) *pb.Reason {
	path := []string{target.ID()}
	add := func(text string) {
		if text != "" && text != path[len(path)-1] {
			path = append(path, text)
		}
	}
	for on := at; on != nil; on = on.previous {
		if len(path) == maxPath && on.previous != nil {
			add("...")
			break
		}
		add(on.node.String())
	}
	add(at.seed.node.String())
	add(at.seed.cause)
	reason := &pb.Reason{Rule: at.rule, Path: path, Unmatched: slices.Contains(c.graph.given, *at.seed)}
	if e, edited := c.edits[at.seed.node]; edited && at.seed.cause == "" {
		reason.File, reason.Change = at.seed.node.file.Path, e.verb
	} else if verb := c.verbs[at.seed.cause]; verb != "" {
		reason.Change = verb
	} else if file := c.behind(at.seed); file != "" {
		reason.File, reason.Change = file, "changed"
	}
	return reason
}

// fileOf returns the changed file that a seed comes from, or "".
func (c *Change) fileOf(s *seed) string {
	if _, edited := c.edits[s.node]; edited {
		return s.node.file.Path
	} else if c.verbs[s.cause] != "" {
		return s.cause
	}
	return c.behind(s)
}

// behind returns a changed file that brought a rule into play, for a seed whose cause is not one.
func (c *Change) behind(s *seed) string {
	if file := c.sources[s.cause]; file != "" {
		return file
	}
	if s.rule == RuleInit || s.rule == RuleUnsafe {
		return c.sources[s.node.pkg.Dir+"/"]
	}
	return ""
}

// ErrOutside means that a scope has code which ./... passes over, and whose tests the graph therefore lacks.
var ErrOutside = errors.New("code outside the planner's source roots")

// Mutating returns the change that mutants on the given lines would make. They leave the signatures of functions alone.
func (g *Graph) Mutating(scope *pb.Scope) (*Change, error) {
	change := &Change{graph: g, edits: map[*Node]edit{}, sources: map[string]string{}, touched: map[*Package]bool{}}
	for _, pkg := range scope.GetPackages() {
		p := g.folder(pkg.GetDir())
		if p == nil || p.hidden {
			return nil, fmt.Errorf("%s: %w", pkg.GetDir(), ErrOutside)
		}
		for _, f := range pkg.GetFiles() {
			for _, node := range p.declaredIn(f.GetPath()) {
				if slices.ContainsFunc(f.GetLines(), func(r *pb.LineRange) bool {
					return r.GetFirst() <= node.symbol.GetLastLine() && node.symbol.GetFirstLine() <= r.GetLast()
				}) {
					change.seeds, change.edits[node] = append(change.seeds, changed(node)...), edit{"changed", node.observed()}
				}
			}
		}
	}
	return change, nil
}
