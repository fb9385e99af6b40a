package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

var statement = mutator{name: "statement", visit: func(p *place) {
	if p.removable() {
		s, update := p.node.(*ast.AssignStmt)
		p.offerRemoval(update && s.Tok != token.ASSIGN && p.is(s.Lhs[0], isNumber), p.node)
	}
}}

func (p *place) removable() bool {
	switch s := p.node.(type) {
	case *ast.AssignStmt:
		discarded := !slices.ContainsFunc(s.Lhs, func(e ast.Expr) bool { id, ok := e.(*ast.Ident); return !ok || id.Name != "_" })
		if discarded && !p.hasEffects(s) {
			return false
		}
	case *ast.ExprStmt:
		if call, ok := ast.Unparen(s.X).(*ast.CallExpr); ok && p.builtin(call) == "panic" && p.endsFunction() {
			return false
		}
	case *ast.DeferStmt, *ast.GoStmt, *ast.SendStmt:
	default:
		return false
	}
	return p.copyable()
}

// offerRemoval removes adjacent statements. If they hold the last use of a name, they move into if false {}.
//
//	f(x)   becomes   if !On(k) { f(x) }
func (p *place) offerRemoval(extra bool, statements ...ast.Node) {
	x := fault{from: statements[0].Pos(), to: statements[len(statements)-1].End(), extra: extra, equivalent: p.returnsAnyway()}
	if p.orphans(statements...) {
		x.text = p.neverRun(x.from, x.to)
	} else if _, labelled := p.parent().(*ast.LabeledStmt); labelled {
		x.text = "{}"
	}
	changes := p.changesValue()
	if changes != "" {
		x.infection = hook.Differs
	}
	p.offer(site{node: p.node, faults: []fault{x}, wire: func(key string) {
		if changes == "" {
			p.wrap(x.from, x.to, "if !"+h+"On("+key+") { ", " }")
		} else {
			p.wrap(x.from, x.to, fmt.Sprintf("if !%[1]sEnter(%[2]s) { if %[1]sProbing() { %[1]sResult(%[2]s, %[3]s) }; ", h, key, changes), " }")
		}
	}})
}

// changesValue returns a condition that holds unless the node, a simple assignment, writes the value that is already there.
// It returns "" for any other node, and where equal values can still be told apart.
//
//	x = v   becomes   if !Enter(k) { if Probing() { Result(k, x != v) }; x = v }
func (p *place) changesValue() string {
	s, ok := p.node.(*ast.AssignStmt)
	if !ok || s.Tok != token.ASSIGN || len(s.Lhs) != 1 {
		return ""
	}
	target, value := s.Lhs[0], s.Rhs[0]
	_, element := ast.Unparen(target).(*ast.IndexExpr) // setting a map's element also adds its key
	if element || p.info.Types[target].Type == nil || !isPath(target) || !isPath(value) && p.info.Types[value].Value == nil {
		return ""
	}
	if !p.info.Types[value].IsNil() && !p.is(target, types.IsBoolean|types.IsInteger|types.IsString) {
		return ""
	}
	return flatten(p.text(target)) + " != (" + flatten(p.text(value)) + ")"
}

func (p *place) neverRun(from, to token.Pos) string {
	return "if " + p.truth(false) + " { " + p.between(from, to) + " }"
}
