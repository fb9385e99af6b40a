package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// returnsAnyway reports whether the node is a case that holds only a bare return, at the end of its function.
func (p *place) returnsAnyway() bool {
	body := clauseBody(p.node)
	if len(body) != 1 {
		return false
	}
	s, ok := body[0].(*ast.ReturnStmt)
	return ok && len(s.Results) == 0 && p.isLastInFunction()
}

// isLastInFunction reports whether nothing of the function runs after the node, a statement or a case.
func (p *place) isLastInFunction() bool {
	for q := p; ; q = q.up() {
		switch parent := q.parent().(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return true
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.BlockStmt:
			if clauseBody(q.node) == nil && lastStatement(parent.List) != q.node {
				return false
			}
		case *ast.CaseClause, *ast.CommClause:
			if lastStatement(clauseBody(parent)) != q.node {
				return false
			}
		}
	}
}

// knownZero reports whether a returned variable can only hold its zero value: it is declared
// without one and never written, or it is an error that the statement before found to be nil.
func (p *place) knownZero(e ast.Expr, t types.Type) bool {
	id, ok := e.(*ast.Ident)
	if !ok || !types.Identical(p.info.TypeOf(e), t) {
		return false
	}
	v, ok := p.info.Uses[id].(*types.Var)
	if !ok || isPackageLevel(v) || p.usage.shared[v.Pos()] {
		return false
	}
	if p.usage.blank[v.Pos()] {
		return true
	}
	check, ok := p.neighbour(-1).(*ast.IfStmt)
	if !ok || check.Else != nil || p.comparedWithNil(check.Cond) != v {
		return false
	}
	_, returns := lastStatement(check.Body.List).(*ast.ReturnStmt)
	return returns && len(check.Body.List) == 1
}

// forwardsError recognises a condition that makes no difference:
//
//	if err != nil { return x, err }
//	return x, nil
func (p *place) forwardsError(cond ast.Expr) bool {
	s, ok := p.parent().(*ast.IfStmt)
	v := p.comparedWithNil(cond)
	if !ok || v == nil || s.Else != nil || len(s.Body.List) != 1 {
		return false
	}
	failure, _ := s.Body.List[0].(*ast.ReturnStmt)
	success, _ := p.up().neighbour(1).(*ast.ReturnStmt)
	if failure == nil || success == nil || len(failure.Results) != len(success.Results) || p.hasEffects(failure) {
		return false
	}
	for i, e := range failure.Results {
		if p.text(e) == v.Name() && p.info.Types[success.Results[i]].IsNil() && types.Identical(v.Type(), p.signature().Results().At(i).Type()) {
			continue
		}
		if !p.sameCode(e, success.Results[i]) || s.Init != nil && p.info.Types[e].Value == nil && !p.info.Types[e].IsNil() {
			return false // the if statement may declare a variable of the same name
		}
	}
	return true
}

// comparedWithNil returns v for v != nil.
func (f *file) comparedWithNil(cond ast.Expr) *types.Var {
	e, ok := cond.(*ast.BinaryExpr)
	if !ok || e.Op != token.NEQ || !f.info.Types[e.Y].IsNil() {
		return nil
	}
	id, _ := e.X.(*ast.Ident)
	v, _ := f.info.Uses[id].(*types.Var)
	return v
}

// neighbour returns the statement that is offset places from the node in its block, or nil.
func (p *place) neighbour(offset int) ast.Stmt {
	list := clauseBody(p.parent())
	if block, ok := p.parent().(*ast.BlockStmt); ok {
		list = block.List
	}
	i, found := slices.BinarySearchFunc(list, p.node.Pos(), func(s ast.Stmt, pos token.Pos) int { return int(s.Pos() - pos) })
	if i += offset; !found || i < 0 || i >= len(list) {
		return nil
	}
	return list[i]
}

// onlyEndsSearch recognises a break that saves time and nothing else:
//
//	for _, x := range xs { if x == y { found = true; break } }
func (p *place) onlyEndsSearch(target ast.Node) bool {
	loop, ok := target.(*ast.RangeStmt)
	if !ok || loop.Tok == token.ASSIGN || len(loop.Body.List) != 1 || p.info.TypeOf(loop.X) == nil {
		return false
	}
	if _, slice := p.info.TypeOf(loop.X).Underlying().(*types.Slice); !slice {
		return false // a channel or an iterator notices how far it is read
	}
	s, ok := loop.Body.List[0].(*ast.IfStmt)
	if !ok || s.Init != nil || s.Else != nil || p.hasEffects(s.Cond) || len(s.Body.List) != 2 || s.Body.List[1] != p.node {
		return false
	}
	e, compares := s.Cond.(*ast.BinaryExpr)
	if !compares || e.Op != token.EQL || p.mayPanic(e.X) || p.mayPanic(e.Y) {
		return false
	}
	set, ok := s.Body.List[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return false
	}
	_, variable := set.Lhs[0].(*ast.Ident)
	return variable && p.info.Types[set.Rhs[0]].Value != nil
}
