package graph

import (
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// origin says where an imported package comes from.
type origin int

const (
	unknown origin = iota // nowhere that the snapshot shows: generated code, say
	own
	standard
	thirdParty
)

// imported is an import path.
type imported struct {
	path      string
	origin    origin
	packages  []*Package // for own; several if two roots share a prefix
	importers [2][]*Package
}

func (g *Graph) resolve(importPath string) *imported {
	if i := g.imports[importPath]; i != nil {
		return i
	}
	i := &imported{path: importPath}
	switch {
	case roots.Within(g.options.External, importPath), g.roots.Required(importPath):
		i.origin = thirdParty
	case roots.IsStandard(importPath):
		i.origin = standard
	}
	g.imports[importPath] = i
	return i
}

// transparent lists third-party packages that call only the methods of standard interfaces, and do nothing on start.
var transparent = []string{
	"github.com/stretchr/testify/assert", "github.com/stretchr/testify/require", "github.com/google/go-cmp",
	"golang.org/x/sync", "golang.org/x/sys",
}

// callsAnything reports whether the imported code may call any exported method of a value that it is given.
func (i *imported) callsAnything() bool {
	switch i.origin {
	case own:
		return false
	case standard:
		return slices.Contains(symbol.Reflective, i.path)
	default:
		return !roots.Within(transparent, i.path)
	}
}

// knowAs makes an import path lead to the package.
func (p *Package) knowAs(importPath string) {
	if i := p.graph.resolve(importPath); !slices.Contains(p.knownAs, i) {
		i.origin, i.packages, p.knownAs = own, append(i.packages, p), append(p.knownAs, i)
	}
}

// link connects the packages by their imports.
func (g *Graph) link() {
	for _, p := range g.Packages {
		for _, f := range p.files {
			for _, importPath := range symbol.Imports(f.outline) {
				i := g.resolve(importPath)
				if importers := i.importers[f.side]; len(importers) == 0 || importers[len(importers)-1] != p {
					i.importers[f.side], p.imports[f.side] = append(importers, p), append(p.imports[f.side], i)
				}
			}
			g.noteBlindSpots(p, f)
		}
	}
	g.linkThroughDependencies()
}

// linkThroughDependencies covers third-party code that imports the repository's own.
func (g *Graph) linkThroughDependencies() {
	returning := map[string]roots.Returning{}
	for _, p := range g.Packages {
		for _, s := range sides {
			for _, i := range p.imports[s] {
				if i.origin != thirdParty {
					continue
				}
				if _, ok := returning[p.Module]; !ok {
					returning[p.Module] = g.roots.Returning(p.Module)
				}
				for _, importPath := range returning[p.Module].From(i.path) {
					for _, q := range g.resolve(importPath).packages {
						q.hide(p.start[s], RuleDependency)
					}
				}
			}
		}
	}
}

// noteBlindSpots widens the graph where a file can use code without naming it.
func (g *Graph) noteBlindSpots(p *Package, f *file) {
	start := p.start[f.side]
	p.open = p.open || f.outline.GetReflects()
	if f.imports("C") {
		p.native = true
		p.hide(start, RuleCgo)
	}
	for target := range symbol.Words(f.outline.GetLinknames()) {
		p.open = true
		for _, node := range g.symbols(target) {
			node.followers = append(node.followers, edge{start, RuleLinkname})
		}
	}
	if why := f.outline.GetSyntaxError(); why != "" {
		p.hide(start, RuleSyntaxError)
		for _, importPath := range symbol.Imports(f.outline) {
			for _, q := range g.resolve(importPath).packages {
				q.hide(start, RuleSyntaxError)
			}
		}
		if f.side == tests && !p.hidden {
			g.Gaps = append(g.Gaps, &pb.DiscoveryGap{Path: f.Path, Why: "it does not parse (" + why + "); mend it, or build mutcone with a newer Go"})
		}
	}
}

// hide records that user may depend on any of the package's declarations.
func (p *Package) hide(user *Node, rule string) {
	if user.pkg != nil {
		user.pkg.open = true
	}
	if e := (edge{user, rule}); !slices.Contains(p.followers, e) {
		p.followers = append(p.followers, e)
	}
}

// hiddenUsers returns the edges to what may use a declaration of a package without naming it in Go.
func (n *Node) hiddenUsers() []edge {
	if n.side != library {
		return nil
	}
	return append(n.assemblyUsers(), n.pkg.followers...)
}

func (f *file) imports(importPath string) bool {
	if !strings.Contains(f.outline.GetImports(), importPath) {
		return false
	}
	for _, other := range symbol.Imports(f.outline) {
		if other == importPath {
			return true
		}
	}
	return false
}

// importers calls visit for each side of a package that imports p.
func (p *Package) importers(visit func(q *Package, s side)) {
	for _, i := range p.knownAs {
		for _, s := range sides {
			for _, q := range i.importers[s] {
				visit(q, s)
			}
		}
	}
}

// linking returns the packages whose test binaries link a side of a package that holds is true of.
func (g *Graph) linking(holds func(p *Package, s side) bool) map[*Package]bool {
	binaries, linked := map[*Package]bool{}, map[*Package]bool{}
	var visit func(*Package, side)
	visit = func(p *Package, s side) {
		binaries[p] = true
		if s == library && !linked[p] {
			linked[p] = true
			p.importers(visit)
		}
	}
	for _, p := range g.Packages {
		for _, s := range sides {
			if holds(p, s) {
				visit(p, s)
			}
		}
	}
	return binaries
}
