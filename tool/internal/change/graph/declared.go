package graph

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// watch ties nodes to the files that match a glob.
type watch struct {
	glob  string
	users []*Node
}

// matches takes a folder's name to stand for all that it holds.
func (w watch) matches(name string) bool {
	_, below := roots.Below(w.glob, name)
	return below || doublestar.MatchUnvalidated(w.glob, name)
}

// End is one end of a declared edge: symbols, packages or files.
type End struct {
	nodes    []*Node
	packages []*Package
	glob     string
	files    []string
}

// Find reads text as a package (IMPORTPATH or IMPORTPATH/...), else as a symbol (IMPORTPATH.Name or IMPORTPATH.Type.Method),
// else as a glob over paths from the repository root. It returns false if nothing matches.
func (g *Graph) Find(text string) (End, bool) {
	var end End
	if text == "" {
		return end, false
	}
	if prefix, tree := strings.CutSuffix(text, "/..."); tree {
		end.packages = slices.DeleteFunc(slices.Clone(g.Packages), func(p *Package) bool { return !roots.Within([]string{prefix}, p.ImportPath) })
	} else if i := g.imports[text]; i != nil {
		end.packages = i.packages
	}
	if end.nodes = g.symbols(text); len(end.packages)+len(end.nodes) > 0 {
		return end, true
	}
	end.glob = strings.TrimSuffix(strings.TrimPrefix(text, "./"), "/")
	if !doublestar.ValidatePattern(end.glob) {
		return end, false
	}
	base, _ := doublestar.SplitPattern(end.glob)
	for _, file := range g.from.Under(base) {
		if (watch{glob: end.glob}).matches(file.Path) {
			end.files = append(end.files, file.Path)
		}
	}
	return end, len(end.files) > 0
}

// symbols returns the declarations of IMPORTPATH.Name or IMPORTPATH.Type.Method.
func (g *Graph) symbols(text string) (nodes []*Node) {
	for dot := strings.LastIndexByte(text, '.'); dot > strings.LastIndexByte(text, '/'); dot = strings.LastIndexByte(text[:dot], '.') {
		if i := g.imports[text[:dot]]; i != nil {
			for _, p := range i.packages {
				nodes = append(nodes, p.load().declared[text[dot+1:]]...)
			}
		}
	}
	return nodes
}

// Runner returns an end that stands for a target of another runner.
func Runner(id string) End { return End{nodes: []*Node{{id: id}}} }

// users returns the nodes that stand for an end when it is the one that depends.
func (g *Graph) users(from End) []*Node {
	users := slices.Clone(from.nodes)
	for _, p := range from.packages {
		users = append(users, p.start[library])
	}
	declared, data := g.contents(from.files)
	if users = append(users, declared...); len(data) > 0 {
		for _, s := range g.usersOfFiles(data) {
			users = append(users, s.node)
		}
	}
	return users
}

// contents returns the declarations in those of the files that are Go code of a package, and the names of the others.
func (g *Graph) contents(names []string) (nodes []*Node, data []string) {
	for _, name := range names {
		if p := g.packageIn(dirOf(name)); p != nil && IsGo(name) {
			nodes = append(nodes, p.declaredIn(name)...)
		} else {
			data = append(data, name)
		}
	}
	return nodes, data
}

// Connect makes from depend on to. It returns false if no code stands for from.
func (g *Graph) Connect(from, to End) bool {
	users := g.users(from)
	g.connected = true
	if to.glob != "" {
		g.watches = append(g.watches, watch{to.glob, users})
	}
	sources, _ := g.contents(to.files)
	for _, user := range users {
		if user.pkg != nil {
			user.pkg.open = true
		}
		e := edge{user, RuleEdge}
		for _, p := range to.packages {
			p.hide(user, RuleEdge)
		}
		for _, node := range slices.Concat(to.nodes, sources) {
			start := node.pkg.start[node.side] // code cannot run without its package starting
			if node.followers = append(node.followers, e); !slices.Contains(start.followers, e) {
				start.followers = append(start.followers, e)
			}
		}
	}
	return len(users) > 0
}

// Affect takes an end to be affected whatever the change, because of something that the graph no longer holds.
func (g *Graph) Affect(end End, cause string) {
	for _, user := range g.users(end) {
		g.given = append(g.given, seed{user, RuleEdge, cause})
	}
}

// HasTarget reports whether id names a Go test, fuzz target, example or benchmark.
func (g *Graph) HasTarget(id string) bool {
	return slices.ContainsFunc(g.symbols(id), (*Node).isTarget)
}
