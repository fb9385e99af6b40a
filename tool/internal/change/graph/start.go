package graph

import (
	"go/types"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

func isType(n *Node) bool {
	return n.symbol.GetKind() == pb.Symbol_TYPE || n.symbol.GetKind() == pb.Symbol_ALIAS
}

// startRule returns the rule by which a declaration acts on every program that links it, or "".
func (n *Node) startRule() string {
	s := n.symbol
	if s.GetKind() == pb.Symbol_VALUE && (s.GetStarts() || n.callsFunction()) {
		return RuleInitialiser
	}
	if !s.GetStarts() {
		return ""
	}
	switch word, _, _ := strings.Cut(s.GetName(), " "); word {
	case "init":
		return RuleInit
	case "TestMain":
		return RuleTestMain
	case "import":
		return RuleImport
	case "cgo":
		return RuleCgo
	case "linkname":
		return RuleLinkname
	default:
		return RuleDirective
	}
}

const orderOfStart = "the order of initialisation"

// reordered returns the sides on which an edit of functions can change the order in which the package's variables are initialised,
// even if none of them runs. A variable waits for every other that its initialiser leads to.
func (p *Package) reordered(before, after []*Node) (found []side) {
	acting := slices.DeleteFunc(slices.Clone(p.load().nodes), func(n *Node) bool { return n.startRule() != RuleInitialiser })
	if len(acting) < 2 {
		return nil
	}
	within := walk{steps: unlimited, avoid: func(n *Node) bool { return n.pkg != p }}
	awaited := func(nodes []*Node, name string) (variables []string) {
		for n := range within.from(slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return n.localName() != name })) {
			if slices.Contains(acting, n) {
				variables = append(variables, n.localName())
			}
		}
		return slices.Sorted(slices.Values(variables))
	}
	for n := range within.from(acting) {
		if n.hasBody() && slices.Contains(after, n) && !slices.Equal(awaited(before, n.localName()), awaited(after, n.localName())) {
			found = append(found, n.side)
		}
	}
	return found
}

// callsFunction reports whether a variable's initialiser calls anything but conversions and harmless builtins.
func (n *Node) callsFunction() bool {
	for callee := range symbol.Words(n.symbol.GetCalls()) {
		meanings := n.meanings(callee)
		if len(meanings) == 0 && !isHarmlessBuiltin(callee) || slices.ContainsFunc(meanings, func(m *Node) bool { return !isType(m) }) {
			return true
		}
	}
	return false
}

func isHarmlessBuiltin(name string) bool { return name != "copy" && types.Universe.Lookup(name) != nil }

// onlyBuilds reports whether running a declaration calls no method, and stores nothing outside its result.
func (n *Node) onlyBuilds() bool {
	code := []*Node{n}
	for i := 0; i < len(code); i++ {
		if !code[i].symbol.GetOnlyBuilds() {
			return false
		}
		for word := range symbol.Words(code[i].symbol.GetCallees()) {
			callee, givenLiterals := strings.CutPrefix(word, "?")
			meanings := code[i].meanings(callee)
			if len(meanings) == 0 && !givenLiterals && !isHarmlessBuiltin(callee) {
				return false
			}
			for _, m := range meanings {
				if m.symbol.GetKind() == pb.Symbol_VALUE {
					return false
				} else if !isType(m) && !slices.Contains(code, m) {
					code = append(code, m)
				}
			}
		}
	}
	return true
}
