package mutate

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// tellingOutcomes returns the outcomes of a comparison that can occur and make a difference.
func (p *place) tellingOutcomes(e *ast.BinaryExpr) uint32 {
	if p.clamps(e) {
		return p.possibleOutcomes(e) &^ hook.Equal
	}
	return p.possibleOutcomes(e)
}

// alwaysHolds reports whether a condition is a comparison that earlier ones leave no way to fail.
func (p *place) alwaysHolds(cond ast.Expr) bool {
	e, ok := cond.(*ast.BinaryExpr)
	return ok && comparisons[e.Op].table != 0 && p.is(e.X, isOrdered) && p.possibleOutcomes(e)&^comparisons[e.Op].table == 0
}

// failedBefore returns the conditions just before the node in its switch or else-if chain, as far as none has effects.
func (p *place) failedBefore() (conds []ast.Expr) {
	const most = 3 // a comparison has no more outcomes to rule out
	if !p.isCondition() || p.hasEffects(p.node) {
		return nil
	}
	for q := p.up(); len(conds) < most; {
		var cond ast.Expr
		switch n := q.node.(type) {
		case *ast.IfStmt:
			if outer, ok := q.parent().(*ast.IfStmt); ok && n.Init == nil {
				cond, q = outer.Cond, q.up()
			}
		case *ast.CaseClause:
			if before, ok := q.neighbour(-1).(*ast.CaseClause); ok && len(n.List) == 1 && len(before.List) == 1 {
				cond, q = before.List[0], q.up().down(before)
			}
		}
		if cond == nil || p.hasEffects(cond) {
			break
		}
		conds = append(conds, cond)
	}
	return conds
}

func (p *place) possibleOutcomes(e *ast.BinaryExpr) uint32 {
	outcomes := uint32(hook.Less | hook.Equal | hook.Greater | hook.Unordered)
	for _, cond := range p.failedBefore() {
		if before, ok := cond.(*ast.BinaryExpr); ok && p.sameCode(before.X, e.X) && p.sameCode(before.Y, e.Y) {
			outcomes &^= comparisons[before.Op].table
		}
	}
	if p.is(e.X, types.IsInteger|types.IsString) {
		outcomes &^= hook.Unordered
	}
	if p.neverBelow(e.X, e.Y) {
		outcomes &^= hook.Less
	}
	if p.neverBelow(e.Y, e.X) {
		outcomes &^= hook.Greater
	}
	return outcomes
}

var indexFunction = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(strings|bytes|slices)\.(Last)?Index\w*$`)
})

// neverBelow reports whether limit is a constant that e cannot be less than.
func (f *file) neverBelow(e, limit ast.Expr) bool {
	v := f.info.Types[limit].Value
	if v == nil {
		return false
	}
	call, _ := ast.Unparen(e).(*ast.CallExpr)
	switch {
	case f.is(e, types.IsString):
		return sameValue(v, constant.MakeString(""))
	case f.is(e, types.IsUnsigned), call != nil && (f.builtin(call) == "len" || f.builtin(call) == "cap"):
		return f.isConstant(limit, 0)
	}
	return call != nil && indexFunction().MatchString(f.calleeName(call)) && f.isConstant(limit, -1)
}

// clamps recognises if a < b { a = b }, which does nothing when the two are equal.
func (p *place) clamps(e *ast.BinaryExpr) bool {
	s, ok := p.parent().(*ast.IfStmt)
	if !ok || s.Else != nil || len(s.Body.List) != 1 || !p.is(e.X, types.IsInteger|types.IsString) || p.hasEffects(e) {
		return false
	}
	set, ok := s.Body.List[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return false
	}
	if _, element := set.Lhs[0].(*ast.IndexExpr); element { // setting a map's element also adds its key
		return false
	}
	return p.sameCode(set.Lhs[0], e.X) && p.sameCode(set.Rhs[0], e.Y) || p.sameCode(set.Lhs[0], e.Y) && p.sameCode(set.Rhs[0], e.X)
}

func (f *file) sameCode(a, b ast.Node) bool { return flatten(f.text(a)) == flatten(f.text(b)) }
