package graph

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// A Change is what differs between another snapshot and the graph's. Cone follows it through the code alone,
// and Impact says what a recorded test must have run to notice it.
type Change struct {
	graph *Graph
	seeds []seed
	verbs map[string]string // what happened to each changed file
	// sources gives a changed file for each cause of a seed that is not one itself, and for each folder with edits, as "DIR/".
	sources  map[string]string
	edits    map[*Node]edit
	upgrades bool              // some third-party code has changed
	relinks  bool              // some package has gained or lost an import
	touched  map[*Package]bool // packages that may no longer compile, whatever their declarations say
	linking  map[*Package]bool
}

// Since returns the change from base to the graph's snapshot.
//
// The base needs no graph of its own. A path that exists only there passes through a declaration that has changed,
// and that is a seed already. A deleted declaration is a seed too, and leads to the code that still uses its name.
func (g *Graph) Since(ctx context.Context, base *snapshot.Snapshot, changes []snapshot.Change) (*Change, error) {
	var entries []git.Entry
	paths, edited := map[string]bool{}, map[string][2]bool{}
	verbs, sources := map[string]string{}, map[string]string{}
	for _, c := range changes {
		paths[c.Path], verbs[c.Path] = true, c.Verb()
		if dir := dirOf(c.Path); (isSource(c.Old) || isSource(c.New)) && g.folder(dir) != nil {
			which := edited[dir]
			which[sideOf(c.Path)] = true
			if edited[dir] = which; sources[dir+"/"] == "" || sideOf(c.Path) == library {
				sources[dir+"/"] = c.Path
			}
			if isSource(c.Old) {
				entries = append(entries, c.Old)
			}
		}
	}
	oldFiles, err := g.read(ctx, base, entries)
	if err != nil {
		return nil, err
	}
	old := map[string][]*file{}
	for _, f := range oldFiles {
		old[dirOf(f.Path)] = append(old[dirOf(f.Path)], f)
	}

	var seeds []seed
	var moves []move
	edits := map[*Node]edit{}
	for _, dir := range slices.Sorted(maps.Keys(edited)) {
		if p := g.packageIn(dir); p != nil {
			seeds = append(seeds, p.compare(old[dir], paths, edits)...)
			moves = append(moves, p.moves(old[dir], paths)...)
		} else if len(old[dir]) > 0 {
			seeds = append(seeds, seed{node: g.byDir[dir].start[library], rule: RuleReference}) // only the go command can still want it
		}
	}
	change := &Change{graph: g, edits: edits, verbs: verbs, sources: sources, seeds: append(seeds, g.relinked(moves, sources)...), relinks: len(moves) > 0, touched: map[*Package]bool{}}
	change.linking = g.linking(func(p *Package, s side) bool { return edited[p.Dir][s] })
	if err := change.addModules(ctx, base, changes); err != nil {
		return nil, err
	}
	change.seeds = append(change.seeds, g.otherFiles(changes)...)

	touch := func(p *Package, _ side) { change.touch(p) }
	for dir, which := range edited {
		p := g.byDir[dir]
		touch(g.packageIn(dir), library)
		if which[library] && (len(p.files) == 0 || renamed(old[dir], p)) {
			for _, s := range sides {
				for _, q := range g.resolve(p.ImportPath).importers[s] {
					touch(q, s)
				}
			}
		}
	}
	for _, p := range g.cyclesThroughTests(moves) {
		touch(p, tests)
	}
	return change, nil
}

func (c *Change) touch(p *Package) {
	if p != nil && !p.hidden {
		c.touched[p] = true
	}
}

// cyclesThroughTests returns the packages that a new import leads to, and whose own tests link the importer.
// That is a cycle which only their test binaries have, so building the importer does not show it.
func (g *Graph) cyclesThroughTests(moves []move) (found []*Package) {
	for _, m := range moves {
		if m.side != library || m.to.origin != own || !slices.Contains(m.pkg.imports[library], m.to) {
			continue
		}
		linking := g.linking(func(p *Package, s side) bool { return p == m.pkg && s == library })
		reached, seen := slices.Clone(m.to.packages), map[*imported]bool{m.to: true}
		for i := 0; i < len(reached); i++ {
			if linking[reached[i]] {
				found = append(found, reached[i])
			}
			for _, next := range reached[i].imports[library] {
				if !seen[next] {
					seen[next], reached = true, append(reached, next.packages...)
				}
			}
		}
	}
	return found
}

// renamed reports whether a package has lost the name that its importers use.
func renamed(old []*file, p *Package) bool {
	return slices.ContainsFunc(old, func(was *file) bool {
		return was.side == library && !slices.ContainsFunc(p.files, func(f *file) bool {
			return f.side == library && f.outline.GetPackageName() == was.outline.GetPackageName()
		})
	})
}

// identity is equal for two declarations that mean the same, in whichever file of their package they stand.
type identity struct {
	name     string
	hash     uint64
	side     side
	external bool
	platform string
}

// compare seeds the declarations that differ between the old versions of a package's changed files and the new.
func (p *Package) compare(oldFiles []*file, paths map[string]bool, edits map[*Node]edit) (seeds []seed) {
	var before, after []*Node
	suffixes := map[*file]string{}
	note := func(f *file) {
		if suffixes[f] = f.suffix(); f.outline.GetSyntaxError() != "" && paths[f.Path] {
			seeds = append(seeds, seed{p.start[f.side], RuleSyntaxError, f.Path})
		}
	}
	for _, f := range oldFiles {
		note(f)
		for _, node := range p.decode(f) {
			node.symbol.Target = false // a deleted test cannot run
			before = append(before, node)
		}
	}
	for _, f := range p.files {
		note(f)
	}
	after = p.load().nodes
	for _, node := range after {
		if !paths[node.file.Path] {
			before = append(before, node)
		}
	}
	slices.SortStableFunc(before, func(a, b *Node) int { return strings.Compare(a.file.Path, b.file.Path) })
	identify := func(n *Node) identity {
		return identity{n.localName(), n.symbol.GetHash(), n.side, n.file.external(), suffixes[n.file]}
	}

	surplus := map[identity]int{}
	for _, node := range after {
		surplus[identify(node)]++
	}
	for _, node := range before {
		surplus[identify(node)]--
	}
	var starters, differing [2][]*Node // after and before; the starters are the unchanged ones
	for i, nodes := range [][]*Node{after, before} {
		for _, node := range nodes {
			switch {
			case surplus[identify(node)] == 0:
				if node.startRule() != "" && node.symbol.GetFirstLine() > 0 {
					starters[i] = append(starters[i], node)
				}
			default:
				seeds = append(seeds, changed(node)...)
				differing[i] = append(differing[i], node)
			}
		}
	}
	describeEdits(edits, differing[1], differing[0])
	for _, s := range p.reordered(differing[1], differing[0]) {
		seeds = append(seeds, seed{p.start[s], RuleInit, orderOfStart})
	}
	for i, node := range starters[0] {
		if i < len(starters[1]) && identify(node) != identify(starters[1][i]) {
			seeds = append(seeds, seed{p.start[node.side], RuleInit, orderOfStart})
		}
	}
	return seeds
}

// An edit says what happened to a declaration.
type edit struct {
	verb     string // "changed", "added" or "removed"
	bodyOnly bool   // it is a function, and code that does not run it cannot tell
}

// describeEdits pairs the old declarations that have no equal with the new ones.
func describeEdits(edits map[*Node]edit, before, after []*Node) {
	type name struct {
		text     string
		external bool
	}
	type signature struct {
		identity
		observed bool
	}
	signatureOf := func(n *Node) signature {
		return signature{identity{n.localName(), n.symbol.GetSignatureHash(), n.side, n.file.external(), n.file.suffix()}, n.observed()}
	}
	counts, surplus := map[name][2]int{}, map[signature]int{}
	for i, nodes := range [][]*Node{before, after} {
		for _, n := range nodes {
			count := counts[name{n.localName(), n.file.external()}]
			count[i]++
			counts[name{n.localName(), n.file.external()}] = count
			surplus[signatureOf(n)] += 2*i - 1
		}
	}
	for _, n := range slices.Concat(before, after) {
		e := edit{"changed", n.observed() && surplus[signatureOf(n)] == 0}
		if count := counts[name{n.localName(), n.file.external()}]; count[0] == 0 {
			e.verb = "added"
		} else if count[1] == 0 {
			e.verb = "removed"
		}
		edits[n] = e
	}
}

// changed seeds a declaration that is new, or not as it was.
// Whatever a function does through unsafe, it does only in the tests that run it. A type or a value may fix a layout for other code.
func changed(node *Node) []seed {
	seeds := []seed{{node: node, rule: RuleReference}}
	if !node.hasBody() && strings.Contains(" "+node.symbol.GetRefs(), " unsafe.") {
		seeds = append(seeds, seed{node.pkg.start[node.side], RuleUnsafe, node.String()})
	}
	return seeds
}
