package graph

import (
	"maps"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/roots"
	"github.com/mutcone/mutcone/tool/internal/symbol"
)

// move is an import that a package has gained or lost, at least in some builds.
type move struct {
	pkg  *Package
	side side
	to   *imported
}

func (p *Package) moves(oldFiles []*file, paths map[string]bool) (moves []move) {
	type use struct {
		side            side
		path, condition string
	}
	const before, after = 1, 2
	seen := map[use]int{}
	note := func(f *file, when int) {
		condition := f.outline.GetConstraint() + " " + f.suffix()
		for _, importPath := range symbol.Imports(f.outline) {
			seen[use{f.side, importPath, condition}] |= when
		}
	}
	for _, f := range oldFiles {
		note(f, before)
	}
	for _, f := range p.files {
		if note(f, after); !paths[f.Path] {
			note(f, before)
		}
	}
	for _, u := range slices.SortedFunc(maps.Keys(seen), func(a, b use) int { return strings.Compare(a.path, b.path) }) {
		if seen[u] != before|after && seen[use{u.side, u.path, " "}] != before|after {
			moves = append(moves, move{p, u.side, p.graph.resolve(u.path)})
		}
	}
	return moves
}

// registering lists the standard packages that change what others do merely by being linked.
var registering = []string{
	"crypto/md5", "crypto/sha1", "crypto/sha256", "crypto/sha512", "crypto/sha3",
	"image/gif", "image/jpeg", "image/png", "expvar", "net/http/pprof", "time/tzdata",
}

// relinker finds the test binaries that gain or lose a package which acts on start.
type relinker struct {
	moved  map[move]bool
	steady map[*Node][]*imported // by start: the imports of every build, before and after
	acts   map[*Package]bool
}

func (g *Graph) relinked(moves []move) (seeds []seed) {
	r := relinker{moved: map[move]bool{}, steady: map[*Node][]*imported{}, acts: map[*Package]bool{}}
	for _, m := range moves {
		r.moved[m] = true
	}
	// Most moves are harmless to whatever links their package, which saves looking at each binary.
	var suspects []move
	var reached []map[*Package]bool
	for _, m := range moves {
		if r.actor(m.to, r.linked(m.pkg, m.side)) != nil {
			suspects = append(suspects, m)
			reached = append(reached, g.linking(func(p *Package, s side) bool { return p == m.pkg && s == m.side }))
		}
	}
	for _, p := range g.Packages {
		var linked map[*imported]bool
		for i, m := range suspects {
			if !reached[i][p] {
				continue
			}
			if linked == nil {
				linked = r.linked(p, tests)
			}
			if actor := r.actor(m.to, linked); actor != nil {
				seeds = append(seeds, seed{p.start[tests], RuleImport, actor.path})
				break
			}
		}
	}
	return seeds
}

// linked returns what is sure to be linked with a side of a package, before and after the change.
func (r *relinker) linked(p *Package, s side) map[*imported]bool {
	linked := map[*imported]bool{}
	var visit func(*Package, side)
	visit = func(p *Package, s side) {
		for _, i := range r.steadyImports(p, s) {
			if !linked[i] {
				if linked[i] = true; len(i.packages) == 1 {
					visit(i.packages[0], library)
				}
			}
		}
	}
	for _, i := range p.knownAs {
		linked[i] = true
	}
	if visit(p, library); s == tests {
		visit(p, tests)
	}
	return linked
}

func (r *relinker) steadyImports(p *Package, s side) []*imported {
	imports, ok := r.steady[p.start[s]]
	if ok {
		return imports
	}
	for _, f := range p.files {
		if f.side != s || f.conditional() {
			continue
		}
		for _, importPath := range symbol.Imports(f.outline) {
			if i := p.graph.resolve(importPath); !r.moved[move{p, s, i}] && !slices.Contains(imports, i) {
				imports = append(imports, i)
			}
		}
	}
	r.steady[p.start[s]] = imports
	return imports
}

// actor returns a package that acts on start and that an import brings in, beyond those already linked.
// It adds the packages that it clears to linked.
func (r *relinker) actor(i *imported, linked map[*imported]bool) *imported {
	if linked[i] {
		return nil
	}
	linked[i] = true
	switch {
	case i.origin == standard && !slices.Contains(registering, i.path), roots.Within(transparent, i.path):
		return nil
	case i.origin != own:
		return i
	}
	for _, p := range i.packages {
		acts, ok := r.acts[p]
		if !ok {
			acts = p.native || slices.ContainsFunc(p.load().nodes, func(n *Node) bool { return n.side == library && n.startRule() != "" })
			r.acts[p] = acts
		}
		if acts {
			return i
		}
		for _, next := range p.imports[library] {
			if actor := r.actor(next, linked); actor != nil {
				return actor
			}
		}
	}
	return nil
}
