package graph

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// Node is a declaration; or, without a symbol, a package's start; or, without a package, a target of another runner.
type Node struct {
	pkg       *Package
	side      side
	file      *file
	scope     *fileScope
	symbol    *pb.Symbol
	id        string
	followers []edge // declared edges
	leads     *leads // nil until a forward walk needs it
}

// edge leads from a node to one that depends on it.
type edge struct {
	to   *Node
	rule string
}

// localName is "F" or "T.M".
func (n *Node) localName() string {
	if receiver := n.symbol.GetReceiver(); receiver != "" {
		return receiver + "." + n.symbol.GetName()
	}
	return n.symbol.GetName()
}

func (n *Node) String() string {
	switch {
	case n.pkg == nil:
		return n.id
	case n.symbol == nil:
		return n.pkg.ImportPath
	case strings.ContainsRune(n.symbol.GetName(), ' '):
		return n.pkg.ImportPath + " (" + n.symbol.GetName() + ")"
	default:
		return n.pkg.ImportPath + "." + n.localName()
	}
}

// observed reports whether a recording shows when the declaration runs: it is one of the repository's functions, with a body.
func (n *Node) observed() bool { return n.hasBody() && !n.pkg.foreign }

func (n *Node) hasBody() bool { return n.symbol != nil && n.symbol.SignatureHash != nil }

func (n *Node) isTarget() bool { return n.symbol.GetTarget() && !n.pkg.hidden }

// name is what code uses to refer to something: a declaration of a package, or, without one, a method of any type.
type name struct {
	pkg      *Package
	text     string
	external bool // in the _test package
}

// index holds a package's declarations and, for each name, those of them that use it.
type index struct {
	nodes     []*Node
	declared  map[string][]*Node // by local name
	methods   map[string][]*Node // by the name of their type
	users     map[name][]*Node
	rerunners []*Node
}

// maxScans is where searching a package's bytes for names has cost about as much as indexing it.
const maxScans = 48

// usersOf returns the package's declarations that use a name. Most packages that a search asks do not, and stay undecoded.
func (p *Package) usersOf(n name) []*Node {
	if p.index == nil {
		text := []byte(n.text)
		if p.scans++; p.scans < maxScans && !slices.ContainsFunc(p.files, func(f *file) bool { return f.decoded != nil || bytes.Contains(f.symbols, text) }) {
			return nil
		}
	}
	return p.load().users[n]
}

func (p *Package) load() *index {
	if p.index != nil {
		return p.index
	}
	x := &index{declared: map[string][]*Node{}, methods: map[string][]*Node{}, users: map[name][]*Node{}}
	for _, f := range p.files {
		for _, node := range p.decode(f) {
			x.nodes = append(x.nodes, node)
			x.declared[node.localName()] = append(x.declared[node.localName()], node)
			if receiver := node.symbol.GetReceiver(); receiver != "" {
				x.methods[receiver] = append(x.methods[receiver], node)
			}
			if node.symbol.GetRunsTests() {
				x.rerunners = append(x.rerunners, node)
			}
		}
	}
	for _, node := range x.nodes {
		fields := x.fieldsIn(node)
		for ref := range symbol.Words(node.symbol.GetRefs()) {
			if key, isKey := strings.CutPrefix(ref, ":"); isKey && fields[key] {
				continue
			}
			node.scope.resolve(p, ref, func(n name) {
				if users := x.users[n]; len(users) == 0 || users[len(users)-1] != node {
					x.users[n] = append(users, node)
				}
			})
		}
	}
	p.index = x
	return x
}

// fieldsIn says which of a declaration's keys are sure to be fields of the package's structs, and so name no constant or variable.
func (x *index) fieldsIn(node *Node) map[string]bool {
	if node.symbol.GetTypedKeys() == "" || len(node.scope.dottedPaths) > 0 {
		return nil
	}
	fields := map[string]bool{}
	for word := range symbol.Words(node.symbol.GetTypedKeys()) {
		key, typeRef, _ := strings.Cut(word, symbol.TypedSeparator)
		types := x.declared[typeRef]
		soFar, seen := fields[key]
		fields[key] = (soFar || !seen) && len(types) > 0 && !slices.ContainsFunc(types, func(t *Node) bool { return !t.symbol.GetIsStruct() })
	}
	return fields
}

// declaredIn returns the declarations of one of the package's files.
func (p *Package) declaredIn(name string) []*Node {
	nodes := p.load().nodes // sorted by file
	first := sort.Search(len(nodes), func(i int) bool { return nodes[i].file.Path >= name })
	return nodes[first:sort.Search(len(nodes), func(i int) bool { return nodes[i].file.Path > name })]
}

func (p *Package) decode(f *file) []*Node {
	symbols, scope := f.decoded, p.graph.scopeOf(f)
	if symbols == nil {
		symbols = &pb.Symbols{}
		if err := proto.Unmarshal(f.symbols, symbols); err != nil {
			panic("graph: " + f.Path + ": " + err.Error()) // we encoded them, and packs have checksums
		}
	}
	nodes, store := make([]*Node, len(symbols.GetSymbols())), make([]Node, len(symbols.GetSymbols()))
	for i, s := range symbols.GetSymbols() {
		store[i] = Node{pkg: p, side: f.side, file: f, scope: scope, symbol: s}
		nodes[i] = &store[i]
	}
	return nodes
}

// fileScope holds what a file's imports declare.
type fileScope struct {
	external bool
	named    map[string][]*Package // nil for another's package
	dotted   []*Package

	paths       map[string]string // the import path behind each name, as far as it is known or usual
	dottedPaths []string
}

func (g *Graph) scopeOf(f *file) *fileScope {
	scope := &fileScope{external: f.external(), named: map[string][]*Package{}, paths: map[string]string{}}
	for as, importPath := range symbol.Imports(f.outline) {
		scope.paths[cmp.Or(as, symbol.UsualName(importPath))] = importPath
		switch i := g.withSource(importPath); {
		case as == ".":
			scope.dotted, scope.dottedPaths = append(scope.dotted, i.packages...), append(scope.dottedPaths, importPath)
		case as != "":
			scope.named[as] = i.packages
		case i.origin == standard:
			scope.named[symbol.UsualName(importPath)] = nil
		default: // the name of a third-party package is only a guess, and hides nothing
			for _, q := range i.packages {
				for _, other := range q.files {
					if as := other.outline.GetPackageName(); other.side == library && !slices.Contains(scope.named[as], q) {
						scope.named[as], scope.paths[as] = append(scope.named[as], q), importPath
					}
				}
			}
		}
	}
	return scope
}

// resolve calls use with each name that a reference in package p may mean.
func (s *fileScope) resolve(p *Package, ref string, use func(name)) {
	first, selector, selects := strings.Cut(ref, ".")
	if packages, imported := s.named[first]; imported && selects {
		for _, q := range packages {
			use(name{pkg: q, text: selector})
		}
		return
	}
	if selects {
		use(name{text: selector})
	}
	if first != "" {
		use(name{p, first, s.external})
		for _, q := range s.dotted {
			use(name{pkg: q, text: first})
		}
	}
}

// meanings returns the declarations that a reference in the node's code may mean.
func (n *Node) meanings(ref string) (nodes []*Node) {
	n.scope.resolve(n.pkg, ref, func(used name) {
		if used.pkg != nil {
			for _, node := range used.pkg.load().declared[used.text] {
				if node.file.external() == used.external {
					nodes = append(nodes, node)
				}
			}
		}
	})
	return nodes
}
