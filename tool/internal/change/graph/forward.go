package graph

import (
	"go/token"
	"iter"
	"math"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

const unlimited = math.MaxInt

// leads is what a declaration names: other declarations, and methods of any type.
type leads struct {
	nodes   []*Node
	methods []string
	unread  []*Node // the variables that it only assigns to
}

func (n *Node) leadsTo() *leads {
	if n.leads == nil {
		n.leads = &leads{}
		for ref := range symbol.Words(n.symbol.GetRefs()) {
			if slices.Contains(strings.Fields(n.symbol.GetUnread()), ref) {
				n.leads.unread = append(n.leads.unread, n.meanings(ref)...)
				continue
			}
			n.leads.nodes = append(n.leads.nodes, n.meanings(strings.TrimPrefix(ref, ":"))...)
			if _, name, selects := strings.Cut(ref, "."); selects && !n.isQualified(ref) {
				n.leads.methods = append(n.leads.methods, name)
			}
		}
	}
	return n.leads
}

// reachable yields some declarations and those that they lead to within a number of steps. It is the opposite direction to search.
// A method is reached once both its type and a use of its name are.
func reachable(from []*Node, steps int) iter.Seq[*Node] { return walk{steps: steps}.from(from) }

// A walk is reachable with more to say about where it goes.
type walk struct {
	steps  int
	avoid  func(*Node) bool // if set, the declarations that it does not enter, though it may start there
	called func(*Node) bool // if set, the methods that are reached with their type
	// onlyReads keeps it from a variable that a declaration only assigns to.
	onlyReads bool
}

func (w walk) from(from []*Node) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		seen, called, waiting := map[*Node]bool{}, map[string]bool{}, map[string][]*Node{}
		var next []*Node
		step := -1
		add := func(nodes ...*Node) {
			for _, node := range nodes {
				if !seen[node] && (step < 0 || w.avoid == nil || !w.avoid(node)) {
					seen[node], next = true, append(next, node)
				}
			}
		}
		add(from...)
		for step = 0; step <= w.steps && len(next) > 0; step++ {
			current := next
			next = nil
			for _, node := range current {
				if !yield(node) {
					return
				}
				for _, method := range node.methods() {
					if name := method.symbol.GetName(); called[name] || w.called != nil && w.called(method) {
						add(method)
					} else {
						waiting[name] = append(waiting[name], method)
					}
				}
				if add(node.leadsTo().nodes...); !w.onlyReads {
					add(node.leadsTo().unread...)
				}
				for _, name := range node.leadsTo().methods {
					if !called[name] {
						called[name] = true
						add(waiting[name]...)
					}
				}
			}
		}
	}
}

// methods returns the methods that are declared on a type.
func (n *Node) methods() []*Node {
	if !isType(n) {
		return nil
	}
	return n.pkg.load().methods[n.symbol.GetName()]
}

// isQualified reports whether a reference such as "x.Y" is to a name in an imported package.
func (n *Node) isQualified(ref string) bool {
	first, _, _ := strings.Cut(ref, ".")
	_, imported := n.scope.named[first]
	return imported
}

// helperDepth is how many steps may lie between the code that names a program and the code that starts it.
// A limit is needed because nearly all of an application leads to some process in the end.
const helperDepth = 3

func startsProcess(nodes ...*Node) bool {
	for node := range reachable(nodes, helperDepth) {
		if node.symbol.GetStartsProcess() {
			return true
		}
	}
	return false
}

const goCommand = "the go command"

// goRunners seeds the declarations that may start the go command, which may build any package. Some say so by themselves.
// The others have its name, or use a declaration that does, and lead to the start of a process.
func (g *Graph) goRunners() (seeds []seed) {
	add := func(node *Node) { seeds = append(seeds, seed{node, RuleRunsGo, goCommand}) }
	for _, p := range g.Packages {
		if !slices.ContainsFunc(p.files, func(f *file) bool { return f.outline.GetRunsGo() || f.outline.GetNamesGo() }) {
			continue
		}
		for _, node := range p.load().nodes {
			switch {
			case node.symbol.GetRunsGo(), node.symbol.GetNamesGo() && startsProcess(node):
				add(node)
			case node.symbol.GetNamesGo() && node.symbol.GetKind() != pb.Symbol_METHOD:
				node.eachUser(func(user *Node) {
					if startsProcess(user) {
						add(user)
					}
				})
			}
		}
	}
	return seeds
}

// uses returns the names that a declaration takes from other packages.
func (n *Node) uses() (uses []Use) {
	if importPath, blank := strings.CutPrefix(n.symbol.GetName(), "import "); blank {
		return []Use{{importPath, "init"}}
	}
	for ref := range symbol.Words(n.symbol.GetRefs()) {
		first, name, selects := strings.Cut(ref, ".")
		switch importPath := n.scope.paths[first]; {
		case selects && importPath != "":
			uses = append(uses, Use{importPath, name})
		case selects && (first == "" || len(n.meanings(ref)) > 0):
			uses = append(uses, Use{"", name})
		case selects:
			uses = append(uses, Use{"?", name})
		case token.IsExported(ref) && len(n.meanings(ref)) == 0:
			for _, importPath := range n.scope.dottedPaths {
				uses = append(uses, Use{importPath, ref})
			}
		}
	}
	return uses
}

// variables returns the names of the environment variables that a declaration reads.
func (n *Node) variables() (names []string) {
	for word := range symbol.Words(n.symbol.GetVariables()) {
		ref, isRef := strings.CutPrefix(word, "=")
		if !isRef {
			names = append(names, word)
		} else if meant := n.meanings(ref); len(meant) == 1 && meant[0].symbol.GetText() != "" {
			names = append(names, meant[0].symbol.GetText())
		} else {
			names = append(names, symbol.AnyVariable)
		}
	}
	return names
}
