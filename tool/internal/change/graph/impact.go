package graph

import (
	"go/build"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// A Function stands for the declarations of one name in one package, in any snapshot.
type Function uint64

// FunctionIn returns the Function for a declaration in a folder. The receiver is "" unless it is a method.
func FunctionIn(dir string, external bool, receiver, name string) Function {
	h := fnv.New64a()
	if external {
		dir += "\x00test"
	}
	_, _ = h.Write([]byte(dir + "\x00" + receiver + "\x00" + name))
	return Function(h.Sum64())
}

func (n *Node) function() Function {
	return FunctionIn(n.pkg.Dir, n.file.external(), n.symbol.GetReceiver(), n.symbol.GetName())
}

// Functions returns the declarations of a Go test.
func (t Target) Functions() (functions []Function) {
	for _, node := range t.Package.load().declared[t.Name] {
		functions = append(functions, node.function())
	}
	return functions
}

// Impact says what a test must have run for a change to matter to it, if it takes the path that it took before.
// Unlike a cone it does not go from a function to its callers, since a recording says whether the function ran.
type Impact struct {
	// Wide takes a new or removed method to matter to all code that uses its type.
	Wide Effect
	// Named takes it to matter to the code that has its name, which is all that can call it without reflection.
	// A test that does not reflect is affected only if both effects say so.
	Named Effect
	// Edited holds the functions that have themselves changed, each with the end of a reason.
	Edited map[Function]*pb.Reason
}

// An Effect is one answer to what a change alters.
type Effect struct {
	// Functions holds those that have changed, or that use a type, constant, variable or signature which has.
	Functions map[Function]bool
	// Binaries holds the folders in which every test is affected.
	Binaries map[string]bool
	// Programs says that a program which a test builds may start differently.
	Programs bool
}

// Observation says what a recording has seen.
type Observation struct {
	Platform *build.Context
	// Reads says that it has every file that the tests read, so that no rule need guess them.
	Reads bool
	// LibraryMethods is the sorted names of the methods that third-party code may call.
	LibraryMethods []string
}

var readingRules = []string{RuleTestdata, RuleNamedFile, RulePackageFile, RuleUnclaimedFile, RuleReadsSource}

// Impact follows the change as far as the functions of the repository.
func (c *Change) Impact(o Observation) *Impact {
	seeds := slices.DeleteFunc(slices.Concat(c.seeds, c.graph.given, c.graph.unknownImports()), func(s seed) bool {
		return o.Reads && slices.Contains(readingRules, s.rule)
	})
	seeds = append(seeds, c.graph.declaredUsers(c.seeds)...)
	wide := c.spread(seeds, o.Platform, func(*Node) bool { return true })
	named := wide
	if wide.methodSets {
		named = c.spread(seeds, o.Platform, func(method *Node) bool {
			_, known := slices.BinarySearch(o.LibraryMethods, method.symbol.GetName())
			return known || method.isStandardMethod()
		})
	}
	impact := &Impact{Wide: c.effect(wide), Named: c.effect(named), Edited: map[Function]*pb.Reason{}}
	for node, e := range c.edits {
		if _, built := wide.reached[node]; !built || !node.observed() {
			continue
		}
		// The old version may have stood in another file.
		if known := impact.Edited[node.function()]; known == nil || node.file.Path < known.File {
			impact.Edited[node.function()] = &pb.Reason{Rule: RuleRecorded, Path: []string{node.String()}, File: node.file.Path, Change: e.verb}
		}
	}
	return impact
}

func (c *Change) effect(s *spreading) Effect {
	effect := Effect{Functions: map[Function]bool{}, Binaries: map[string]bool{}, Programs: c.relinks || c.upgrades}
	for _, built := range s.built {
		effect.Programs = effect.Programs || !built // a program may be built with other tags
	}
	for node := range s.reached {
		switch {
		case node.symbol != nil:
			effect.Functions[node.function()] = true
		case node.pkg == nil:
		case node.side == tests:
			effect.Binaries[node.pkg.Dir] = true
		default:
			effect.Programs = true
		}
	}
	return effect
}

// declaredUsers seeds what the user's edges lead to. They stand for code that no recording sees, so a cone must find them.
func (g *Graph) declaredUsers(from []seed) (seeds []seed) {
	if !g.connected {
		return nil
	}
	for _, at := range g.search(from, byVisibility) {
		edges := at.node.followers
		if at.node.pkg != nil {
			edges = slices.Concat(edges, at.node.hiddenUsers())
		}
		for _, e := range edges {
			if e.rule == RuleEdge {
				seeds = append(seeds, seed{node: e.to, rule: RuleEdge})
			}
		}
	}
	return seeds
}

// mayNotCompile returns the packages that use a declaration which has changed in a way that the compiler can see.
func (c *Change) mayNotCompile() map[*Package]bool {
	seeds := slices.DeleteFunc(slices.Clone(c.seeds), func(s seed) bool { return slices.Contains(readingRules, s.rule) })
	s := c.spread(seeds, nil, func(*Node) bool { return true })
	packages := maps.Clone(c.touched)
	for _, node := range slices.AppendSeq(s.callers(), maps.Keys(s.reached)) {
		if node.symbol != nil && !node.pkg.hidden {
			packages[node.pkg] = true
		}
	}
	return packages
}

// spreading finds the declarations whose meaning a change alters.
type spreading struct {
	graph    *Graph
	platform *build.Context
	built    map[*file]bool
	// byType says whether a method that is new or gone can matter to code that does not have its name.
	byType func(method *Node) bool
	// reached holds true for a declaration whose users are affected too, and false for a function of which only the body is.
	reached    map[*Node]bool
	queue      []*Node
	retyped    []*Node // methods that are as they were, but for the types in their signatures
	methodSets bool    // some type has gained or lost a method
}

func (c *Change) spread(seeds []seed, platform *build.Context, byType func(*Node) bool) *spreading {
	s := &spreading{graph: c.graph, platform: platform, built: map[*file]bool{}, byType: byType, reached: map[*Node]bool{}}
	for _, from := range seeds {
		e, edited := c.edits[from.node]
		// A third-party type may be in the signature of the function that uses it.
		s.add(from.node, edited && !e.bodyOnly || from.rule == RuleDependency && from.node.symbol.GetKind() == pb.Symbol_FUNC && from.node.signatureImports())
		if from.rule == RuleDependency && from.node.symbol.GetKind() == pb.Symbol_METHOD {
			s.retyped = append(s.retyped, from.node)
		}
	}
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		s.leave(s.queue[0])
	}
	return s
}

// add notes a declaration. Only of a function can it be said that its users are not affected.
func (s *spreading) add(n *Node, outward bool) {
	outward = outward || !n.observed()
	if was, known := s.reached[n]; known && (was || !outward) || !s.builds(n.file) {
		return
	}
	s.reached[n], s.queue = outward, append(s.queue, n)
}

func (s *spreading) builds(f *file) bool {
	if f == nil || s.platform == nil {
		return true
	}
	built, known := s.built[f]
	if !known {
		built = !f.conditional() || f.builds(s.platform)
		s.built[f] = built
	}
	return built
}

func (s *spreading) leave(n *Node) {
	p, outward := n.pkg, s.reached[n]
	if p == nil {
		return
	}
	// Assembly, C and other code without names in Go cannot run a function unseen, but they can rely on a type or a value.
	for _, e := range slices.Concat(n.followers, n.hiddenUsers()) {
		if outward || e.rule == RuleSyntaxError {
			s.add(e.to, false)
		}
	}
	switch {
	case n.symbol == nil && n.side == library:
		s.add(p.start[tests], true)
		p.importers(func(q *Package, side side) { s.add(q.start[side], true) })
		return
	case n.symbol == nil:
		return
	case n.startRule() != "" || n.symbol.GetFormats():
		s.add(p.start[n.side], true)
	}
	switch {
	case !outward:
	case n.symbol.GetKind() != pb.Symbol_METHOD:
		n.eachUser(func(user *Node) { s.addUser(user, n) })
	case s.byType(n):
		s.methodSets = true
		for _, receiver := range n.receivers() {
			s.add(receiver, true)
		}
	default:
		for _, user := range s.graph.callersOf(n) {
			s.add(user, true)
		}
	}
}

func (s *spreading) addUser(user, used *Node) {
	inSignature := user.signatureHas(used.symbol.GetName())
	// An alias decides which interfaces a method fits. Any other type in its signature matters only once the method runs.
	if inSignature && user.symbol.GetKind() == pb.Symbol_METHOD && used.symbol.GetKind() == pb.Symbol_TYPE {
		if inSignature = false; used.symbol.GetName() != user.symbol.GetReceiver() || used.pkg != user.pkg {
			s.retyped = append(s.retyped, user)
		}
	}
	s.add(user, inSignature)
}

// callers returns the declarations that may call a method whose signature has an affected type in it.
func (s *spreading) callers() (nodes []*Node) {
	asked := map[*Node]bool{}
	for _, method := range s.retyped {
		if !asked[method] {
			asked[method] = true
			nodes = append(nodes, s.graph.callersOf(method)...)
		}
	}
	return nodes
}

// signatureHas reports whether a function's signature may use a name, of its own package or of another.
func (n *Node) signatureHas(name string) bool {
	for ref := range symbol.Words(n.symbol.GetSignatureRefs()) {
		if first, selector, _ := strings.Cut(ref, "."); first == name || selector == name {
			return true
		}
	}
	return false
}

// signatureImports reports whether a function's signature may use a name of a third-party package.
func (n *Node) signatureImports() bool {
	for ref := range symbol.Words(n.symbol.GetSignatureRefs()) {
		if first, _, selects := strings.Cut(ref, "."); selects && (n.scope.paths[first] == "" || n.pkg.graph.resolve(n.scope.paths[first]).origin == thirdParty) {
			return true
		}
	}
	return n.symbol.GetSignatureRefs() != "" && len(n.scope.dottedPaths) > 0
}
