package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A mutator looks at each node, and offers the sites that it finds there.
type mutator struct {
	name  string
	optIn bool
	last  bool // it sees a declaration after the others have
	visit func(p *place)
}

var mutators = []mutator{
	arithmetic, comparison, logical, boolean, numbers, unary, bitwise, increment, assignment,
	branch, statement, loop, returns, errorResults, caseValue, bareReturn, unwrapCall, coverageProbe, stringLiterals, constants,
}

// A site is a piece of code whose faults share one run-time switch.
type site struct {
	node   ast.Node
	faults []fault
	// wire splices the switch in. If it is nil, each fault gets a patched copy of the code around it.
	wire func(key string)
	// eager says that wire turns operands into call arguments, which can change when they are read.
	eager bool
	// onlyReach says that all that matters of its mutant is whether a test runs it.
	onlyReach bool
}

// A fault is a patch that compiles.
type fault struct {
	from, to   token.Pos
	text       string
	variant    uint32 // what the hook gets to turn it on; 0 if it is the site's only fault
	infection  uint32 // see pb.Switch
	extra      bool   // not among the lean variants
	equivalent bool   // provably changes nothing
	noise      string // why it is not worth running, where its surroundings do not show that
}

// Names lists every mutator.
func Names() []string {
	names := make([]string, len(mutators))
	for i, m := range mutators {
		names[i] = m.name
	}
	return names
}

// CheckNames reports the first name that is no mutator.
func CheckNames(names []string) error {
	for _, name := range names {
		if name != "all" && !slices.Contains(Names(), name) {
			return fmt.Errorf("there is no mutator %q; choose from %s, or all", name, strings.Join(Names(), ", "))
		}
	}
	return nil
}

func choose(names []string) ([]mutator, error) {
	return slices.DeleteFunc(slices.Clone(mutators), func(m mutator) bool {
		if len(names) == 0 {
			return m.optIn
		}
		return !slices.Contains(names, m.name) && !slices.Contains(names, "all")
	}), CheckNames(names)
}

// Chosen returns the mutators that a --mutators list stands for.
func Chosen(names []string) (resolved []string, err error) {
	chosen, err := choose(names)
	for _, m := range chosen {
		resolved = append(resolved, m.name)
	}
	return resolved, err
}
