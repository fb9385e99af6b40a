package mutate

import (
	"go/ast"
	"go/token"
)

// continue   becomes   if On(k) { break }; continue
var loop = mutator{name: "loop", visit: func(p *place) {
	s, ok := p.node.(*ast.BranchStmt)
	if !ok || s.Tok != token.BREAK && s.Tok != token.CONTINUE {
		return
	}
	target := p.breakTarget(s.Label)
	switch n := target.node.(type) {
	case *ast.RangeStmt:
	case *ast.ForStmt:
		if n.Cond == nil && s.Tok == token.CONTINUE && target.endsFunction() {
			return
		}
	default:
		return
	}
	x := swapToken(s.Pos(), s.Tok, token.BREAK+token.CONTINUE-s.Tok)
	x.equivalent = s.Tok == token.BREAK && p.onlyEndsSearch(target.node)
	p.offer(site{node: s, faults: []fault{x}, wire: func(key string) {
		p.wrap(s.Pos(), s.End(), "if "+h+"On("+key+") { "+flatten(p.patched(s, x))+" }; ", "")
	}})
}}

// breakTarget returns the statement that a break with this label, or none, would leave.
func (p *place) breakTarget(label *ast.Ident) *place {
	q := p
	for ; len(q.stack) > 0; q = q.up() {
		switch q.node.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if labelled, ok := q.parent().(*ast.LabeledStmt); label == nil || ok && labelled.Label.Name == label.Name {
				return q
			}
		}
	}
	return q
}
