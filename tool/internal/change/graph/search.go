package graph

import (
	"go/token"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// seed is where a search begins.
type seed struct {
	node  *Node
	rule  string
	cause string // the file or module that changed, if the node itself did not
}

// dispatch says how a search gets from a method to the code that may call it. Without types it cannot know the callers,
// but each of these ways finds them all, so a test that one way does not find is not affected.
type dispatch int

const (
	// byVisibility takes an exported method byType, and any other byName, which is then within its package.
	byVisibility dispatch = iota
	// byType: the code that mentions the method's type.
	byType
	// byName: the code that mentions the method's name. It holds where only the standard library calls back.
	byName
)

// place is a node that a search can arrive at. Past a test file's declaration, only that package's test binary is affected.
type place struct {
	node      *Node
	only      *Package
	viaMethod bool // the change matters here only if a method is called
}

// step is an arrival, and the way back to the change.
type step struct {
	place
	previous *step
	seed     *seed
	rule     string
	ways     [3]bool // the dispatches on the way
}

type search struct {
	graph    *Graph
	dispatch dispatch
	queues   [3][]*step    // by width
	widths   map[place]int // the narrowest at which each place has been queued
	arrivals []*step
}

func (g *Graph) search(seeds []seed, d dispatch) []*step {
	s := &search{graph: g, dispatch: d, widths: map[place]int{}}
	for i := range seeds {
		s.push(step{seed: &seeds[i], rule: RuleReference}, nil, seeds[i].node, seeds[i].rule)
	}
	for w := range s.queues {
		for ; len(s.queues[w]) > 0; s.queues[w] = s.queues[w][1:] {
			if at := s.queues[w][0]; s.widths[at.place] == w {
				s.arrivals = append(s.arrivals, at)
				s.leave(at)
			}
		}
	}
	return s.arrivals
}

// push queues a node. next holds what it inherits from previous.
func (s *search) push(next step, previous *step, node *Node, rule string) {
	if node.side == tests {
		if next.only != nil && next.only != node.pkg {
			return
		}
		next.only = node.pkg
	}
	if next.node, next.previous = node, previous; width(rule) > width(next.rule) {
		next.rule = rule
	}
	w := width(next.rule)
	for _, p := range [...]place{next.place, {node, nil, next.viaMethod}, {node, next.only, false}} {
		if known, ok := s.widths[p]; ok && known <= w {
			return
		}
	}
	s.widths[next.place] = w
	s.queues[w] = append(s.queues[w], new(next))
}

func (s *search) pushAll(next step, previous *step, nodes []*Node, rule string) {
	for _, node := range nodes {
		s.push(next, previous, node, rule)
	}
}

// leave queues all that depends on a node.
func (s *search) leave(at *step) {
	node, p := at.node, at.node.pkg
	anywhere := *at
	anywhere.only, anywhere.viaMethod = nil, false
	for _, e := range node.followers {
		s.push(anywhere, at, e.to, e.rule)
	}
	if p == nil {
		return
	}
	anywhere.only = at.only
	for _, e := range node.hiddenUsers() {
		s.push(anywhere, at, e.to, e.rule)
	}
	if node.symbol == nil {
		if node.side == library {
			s.push(*at, at, p.start[tests], RuleReference)
			p.importers(func(q *Package, side side) { s.push(*at, at, q.start[side], RuleReference) })
		}
		return
	}
	if rule := node.startRule(); rule != "" && (rule != RuleInitialiser || !at.viaMethod || !node.onlyBuilds()) {
		s.push(*at, at, p.start[node.side], rule)
	} else if at.viaMethod && node.symbol.GetFormats() {
		s.push(*at, at, p.start[node.side], RuleInitialiser)
	}
	if node.isTarget() {
		s.pushAll(*at, at, p.load().rerunners, RuleRunsTests)
	}
	if node.symbol.GetKind() == pb.Symbol_METHOD {
		s.leaveMethod(at)
	} else {
		node.eachUser(func(user *Node) { s.push(*at, at, user, RuleReference) })
	}
}

// eachUser visits the declarations that name one which is not a method.
func (n *Node) eachUser(visit func(*Node)) {
	p, text := n.pkg, n.symbol.GetName()
	names := []name{{p, text, n.file.external()}}
	if n.symbol.GetKind() == pb.Symbol_VALUE {
		names = append(names, name{p, ":" + text, n.file.external()})
	}
	for _, used := range names {
		visitIn := func(q *Package, _ side) {
			for _, user := range q.usersOf(used) {
				visit(user)
			}
		}
		if visitIn(p, n.side); n.side == library && token.IsExported(text) {
			p.importers(visitIn)
		}
	}
}

func (s *search) leaveMethod(at *step) {
	node, text := at.node, at.node.symbol.GetName()
	exported := token.IsExported(text)
	next := *at
	next.viaMethod = true
	if s.dispatch == byType || exported && (s.dispatch == byVisibility || node.isStandardMethod()) {
		next.ways[byType] = true
		s.pushAll(next, at, node.receivers(), RuleMethod)
		return
	}
	next.ways[byName] = true
	s.pushAll(next, at, s.graph.callersOf(node), RuleReference)
}

// callersOf returns the declarations that have the name of a method, unless they plainly mean another type's.
func (g *Graph) callersOf(method *Node) (nodes []*Node) {
	text, packages := method.symbol.GetName(), []*Package{method.pkg}
	if token.IsExported(text) {
		packages = g.Packages
	}
	for _, q := range packages {
		for _, user := range q.usersOf(name{text: text}) {
			if user.mayCall(method) {
				nodes = append(nodes, user)
			}
		}
	}
	return nodes
}

// mayCall takes a declaration that has the name of a method. It says no if that uses the name only on types which cannot lead to the method:
// those of the standard library, and those that declare a method of that name themselves.
func (n *Node) mayCall(method *Node) bool {
	typed := false
	for word := range symbol.Words(n.symbol.GetTypedSelectors()) {
		selector, typeRef, _ := strings.Cut(word, symbol.TypedSeparator)
		if selector != method.symbol.GetName() {
			continue
		}
		first, _, qualified := strings.Cut(typeRef, ".")
		if typed = true; qualified && n.isQualified(typeRef) && roots.IsStandard(n.scope.paths[first]) && len(n.meanings(typeRef)) == 0 && !method.isStandardMethod() {
			continue
		}
		types := n.meanings(typeRef)
		// With a declaration for each platform, the method may be missing on one.
		if len(types) != 1 || types[0].symbol.GetKind() != pb.Symbol_TYPE || slices.Contains(method.receivers(), types[0]) ||
			!slices.ContainsFunc(types[0].methods(), func(own *Node) bool {
				return own.symbol.GetName() == selector && own.side == library && !own.file.conditional()
			}) {
			return true
		}
	}
	return !typed
}

// isStandardMethod reports whether the standard library may call a method through one of its interfaces.
func (n *Node) isStandardMethod() bool {
	return roots.IsStandardMethod(n.symbol.GetName(), n.symbol.GetArity())
}

// receivers returns the declarations of a method's type, and of the type behind it if that is an alias.
func (n *Node) receivers() []*Node {
	found := n.meanings(n.symbol.GetReceiver())
	for i := 0; i < len(found); i++ {
		if alias := found[i]; alias.symbol.GetKind() == pb.Symbol_ALIAS {
			for ref := range symbol.Words(alias.symbol.GetRefs()) {
				for _, meant := range alias.meanings(ref) {
					if !slices.Contains(found, meant) {
						found = append(found, meant)
					}
				}
			}
		}
	}
	return found
}
