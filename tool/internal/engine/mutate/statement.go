package mutate

import (
	"go/ast"
	"go/token"
	"slices"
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
	p.offer(site{node: p.node, faults: []fault{x}, wire: func(key string) {
		p.wrap(x.from, x.to, "if !"+h+"On("+key+") { ", " }")
	}})
}

func (p *place) neverRun(from, to token.Pos) string {
	return "if " + p.truth(false) + " { " + p.between(from, to) + " }"
}
