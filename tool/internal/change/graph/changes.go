package graph

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Affected returns what the change from base to the graph's snapshot can affect.
//
// The base needs no graph of its own. A path that exists only there passes through a declaration that has changed,
// and that is a seed already. A deleted declaration is a seed too, and leads to the code that still uses its name.
func (g *Graph) Affected(ctx context.Context, base *snapshot.Snapshot, changes []snapshot.Change) (*Cone, error) {
	var entries []git.Entry
	paths, edited := map[string]bool{}, map[string][2]bool{}
	for _, c := range changes {
		paths[c.Path] = true
		if dir := dirOf(c.Path); (isSource(c.Old) || isSource(c.New)) && g.folder(dir) != nil {
			which := edited[dir]
			which[sideOf(c.Path)] = true
			edited[dir] = which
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
	for _, dir := range slices.Sorted(maps.Keys(edited)) {
		if p := g.packageIn(dir); p != nil {
			seeds = append(seeds, p.compare(old[dir], paths)...)
			moves = append(moves, p.moves(old[dir], paths)...)
		} else if len(old[dir]) > 0 {
			seeds = append(seeds, seed{node: g.byDir[dir].start[library], rule: RuleReference}) // only the go command can still want it
		}
	}
	seeds = append(seeds, g.relinked(moves)...)
	others, err := g.otherFiles(ctx, base, changes)
	if err != nil {
		return nil, err
	}

	cone := g.cone(append(seeds, others...))
	cone.Linking = g.linking(func(p *Package, s side) bool { return edited[p.Dir][s] })
	touch := func(p *Package, _ side) {
		if p != nil && !p.hidden {
			cone.Touched[p] = true
		}
	}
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
	return cone, nil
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
func (p *Package) compare(oldFiles []*file, paths map[string]bool) (seeds []seed) {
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
	var starters [2][]*Node // the unchanged ones, after and before
	for i, nodes := range [][]*Node{after, before} {
		for _, node := range nodes {
			switch {
			case surplus[identify(node)] == 0:
				if node.startRule() != "" && node.symbol.GetFirstLine() > 0 {
					starters[i] = append(starters[i], node)
				}
			default:
				seeds = append(seeds, changed(node)...)
			}
		}
	}
	for i, node := range starters[0] {
		if i < len(starters[1]) && identify(node) != identify(starters[1][i]) {
			seeds = append(seeds, seed{p.start[node.side], RuleInit, "the order of initialisation"})
		}
	}
	return seeds
}

// changed seeds a declaration that is new, or not as it was.
func changed(node *Node) []seed {
	seeds := []seed{{node: node, rule: RuleReference}}
	if strings.Contains(" "+node.symbol.GetRefs(), " unsafe.") {
		seeds = append(seeds, seed{node.pkg.start[node.side], RuleUnsafe, node.String()})
	}
	return seeds
}
