package graph

import (
	"maps"
	"os"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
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
	graph      *Graph
	moved      map[move]bool
	steady     map[*Node][]*imported // by start: the imports of every build, before and after
	behaviours map[arrival]behaviour
}

// relinked notes in sources the file behind each of its seeds.
func (g *Graph) relinked(moves []move, sources map[string]string) (seeds []seed) {
	r := relinker{graph: g, moved: map[move]bool{}, steady: map[*Node][]*imported{}, behaviours: map[arrival]behaviour{}}
	for _, m := range moves {
		r.moved[m] = true
	}
	// Most moves are harmless to whatever links their package, which saves looking at each binary.
	var suspects []move
	var reached []map[*Package]bool
	for _, m := range moves {
		if r.actor(m.pkg.Module, m.to, r.linked(m.pkg, m.side)) != nil {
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
			if actor := r.actor(p.Module, m.to, linked); actor != nil {
				seeds, sources[actor.path] = append(seeds, seed{p.start[tests], RuleImport, actor.path}), sources[m.pkg.Dir+"/"]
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

// actor returns a package that acts on start and that an import in a module brings in, beyond those already linked.
// It adds the packages that it clears to linked.
func (r *relinker) actor(module string, i *imported, linked map[*imported]bool) *imported {
	if linked[i] {
		return nil
	}
	linked[i] = true
	b, ok := r.behaviours[arrival{module, i}]
	if !ok {
		b = r.graph.behaviourOf(module, i)
		r.behaviours[arrival{module, i}] = b
	}
	if b.acts {
		return i
	}
	for _, next := range b.imports {
		if actor := r.actor(module, next, linked); actor != nil {
			return actor
		}
	}
	return nil
}

// arrival is an import as a module resolves it.
type arrival struct {
	module string
	*imported
}

// behaviour is what linking a package does: it acts on start, or only brings in others.
type behaviour struct {
	acts    bool
	imports []*imported
}

func (g *Graph) behaviourOf(module string, i *imported) (b behaviour) {
	switch {
	case i.origin == own:
		for _, p := range i.packages {
			b.acts = b.acts || p.native || slices.ContainsFunc(p.load().nodes, func(n *Node) bool { return n.side == library && n.startRule() != "" })
			b.imports = append(b.imports, p.imports[library]...)
		}
	case i.origin == standard:
		b.acts = slices.Contains(registering, i.path)
	case !roots.Within(transparent, i.path):
		return g.behaviourIn(g.roots.Sources(module).Files(i.path))
	}
	return b
}

// behaviourIn reads a third-party package. One that cannot be read is taken to act.
func (g *Graph) behaviourIn(files []string) behaviour {
	b := behaviour{acts: len(files) == 0}
	for _, name := range files {
		source, err := os.ReadFile(name)
		outline, symbols := symbol.Parse(source, false)
		if err != nil || outline.GetSyntaxError() != "" ||
			slices.ContainsFunc(symbols.GetSymbols(), func(s *pb.Symbol) bool { return s.GetStarts() || s.GetCalls() != "" }) {
			return behaviour{acts: true}
		}
		for _, importPath := range symbol.Imports(outline) {
			b.imports = append(b.imports, g.resolve(importPath))
		}
	}
	return b
}
