package graph

import (
	"go/token"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// Profiler reads the code that recorded tests ran, for what a run does not show.
type Profiler struct {
	graph          *Graph
	nodes          map[Function][]*Node
	states         map[*Node]*State
	libraryMethods map[string]bool
}

// Profiler needs a graph whose options have Libraries.
func (g *Graph) Profiler() *Profiler {
	return &Profiler{g, map[Function][]*Node{}, map[*Node]*State{}, map[string]bool{}}
}

// Index makes the functions in the folder of a package known.
func (r *Profiler) Index(dir string) {
	for _, node := range r.graph.packageIn(dir).load().nodes {
		r.nodes[node.function()] = append(r.nodes[node.function()], node)
	}
}

// A Profile is what some functions may do, through the types, values and third-party code that they use.
type Profile struct {
	// Doubt says why another run may take another path, as in "it runs m.Stamp, which uses time.Now". If it is set, the rest is incomplete.
	Doubt    string
	Reflects bool
	// Variables lists the environment variables that the repository's own code among them reads by name.
	Variables []string
}

// Profile describes the functions that a test ran. They must be sorted, so that the result does not depend on their order.
func (r *Profiler) Profile(ran []Function) (profile Profile) {
	var from []*Node
	for _, f := range ran {
		if len(r.nodes[f]) == 0 {
			return Profile{Doubt: "it runs code that git does not track"}
		}
		from = append(from, r.nodes[f]...)
	}
	for node := range (walk{unlimited, (*Node).observed, (*Node).isStandardMethod, true}).from(from) {
		if chance := node.symbol.GetChance(); chance != "" && !node.observed() { // in a function, the recorder sees whether that part runs
			return Profile{Doubt: "it depends on " + node.String() + ", which " + chance}
		}
		profile.Reflects = profile.Reflects || node.symbol.GetReflects()
		if !node.pkg.foreign {
			profile.Variables = append(profile.Variables, node.variables()...)
			continue
		}
		for _, name := range node.leadsTo().methods {
			if token.IsExported(name) {
				r.libraryMethods[name] = true
			}
		}
	}
	profile.Variables = slices.DeleteFunc(profile.Variables, func(name string) bool { return name == symbol.AnyVariable })
	return profile
}

// LibraryMethods returns the sorted names of the methods that the third-party code in all profiles so far may call.
func (r *Profiler) LibraryMethods() []string { return slices.Sorted(maps.Keys(r.libraryMethods)) }

// State is the package-level variables of the repository that some code uses, and those of them that it may change.
type State struct {
	Uses, Writes []Function
	Parallel     bool // it calls t.Parallel
}

// State returns that of some functions, with repeats.
func (r *Profiler) State(ran []Function) (state State) {
	for _, f := range ran {
		for _, node := range r.nodes[f] {
			if r.states[node] == nil {
				r.states[node] = node.state()
			}
			state.Uses, state.Writes = append(state.Uses, r.states[node].Uses...), append(state.Writes, r.states[node].Writes...)
			state.Parallel = state.Parallel || r.states[node].Parallel
		}
	}
	return state
}

func (n *Node) state() *State {
	state := &State{Parallel: slices.Contains(n.leadsTo().methods, "Parallel")}
	isVariable := func(m *Node) bool { return m.symbol.GetKind() == pb.Symbol_VALUE && !m.pkg.foreign }
	for _, used := range slices.Concat(n.leadsTo().nodes, n.leadsTo().unread) {
		if isVariable(used) {
			state.Uses = append(state.Uses, used.function())
		}
	}
	for word := range symbol.Words(n.symbol.GetWrites()) {
		ref, mayOnly := strings.CutPrefix(word, symbol.MayOnly)
		for _, written := range n.meanings(ref) {
			if isVariable(written) && (!mayOnly || !written.symbol.GetImmutable()) {
				state.Writes = append(state.Writes, written.function())
			}
		}
	}
	return state
}
