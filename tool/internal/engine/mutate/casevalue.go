package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// caseValue drops one value from a case that lists several. The switch puts another value of the list in its place.
//
//	case "a", "b":   becomes   case "a", Pick(k, "b", "a"):
var caseValue = mutator{name: "case-value", visit: func(p *place) {
	clause, ok := p.node.(*ast.CaseClause)
	if !ok || len(clause.List) < 2 {
		return
	}
	// Without a tag each value is a condition, which the branch mutator forces false.
	if s, ok := p.up().parent().(*ast.SwitchStmt); !ok || s.Tag == nil {
		return
	}
	for i, e := range clause.List {
		other := slices.IndexFunc(clause.List, func(o ast.Expr) bool {
			return o != e && p.isPlainValue(o) && types.Identical(p.info.TypeOf(o), p.info.TypeOf(e))
		})
		if other < 0 || !p.isPlainValue(e) || p.orphans(e) {
			continue
		}
		value := constantExpr{p.down(e), e}
		if wire := value.wirePick(fault{from: e.Pos(), to: e.End(), text: p.text(clause.List[other])}); wire != nil {
			from, to := p.withComma(clause.List, i)
			p.offer(site{node: clause, faults: []fault{{from: from, to: to}}, wire: wire})
		}
	}
}}

// isPlainValue reports whether e is a constant or names a variable, so that reading it has no effect and cannot panic.
func (f *file) isPlainValue(e ast.Expr) bool {
	if f.info.Types[e].Value != nil {
		return true
	}
	v, ok := f.named(e).(*types.Var)
	return ok && !v.IsField()
}

// withComma returns the span to remove to take item i out of a list. It keeps to the item's own line where it can.
func (f *file) withComma(list []ast.Expr, i int) (from, to token.Pos) {
	e := list[i]
	switch {
	case i == len(list)-1:
		return list[i-1].End(), e.End()
	case f.line(list[i+1].Pos()) > f.line(e.End()) && f.between(e.End(), e.End()+1) == ",":
		return e.Pos(), e.End() + 1
	}
	return e.Pos(), list[i+1].Pos()
}
