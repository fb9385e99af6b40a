package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// wireCopy switches to a patched copy of the statement or condition around a fault. The copy is
// exact for any type and order of evaluation, but it shows a probe nothing and makes the build larger.
// It returns nil if there is nothing around the fault that can be copied.
//
//	x = a + b   becomes   if On(k) { x = a - b } else { x = a + b }
//	a < b       becomes   (On(k) == True && (a <= b) || On(k) != True && (a < b))
func (p *place) wireCopy(x fault) func(key string) {
	for q := p; len(q.stack) > 0; q = q.up() {
		switch n := q.node.(type) {
		case ast.Stmt:
			if !q.copyable() {
				return nil
			}
			return func(key string) { q.copyStatement(x, "On", key) }
		case ast.Expr:
			if (p.is(n, types.IsBoolean) || q.isCondition()) && q.isOperation() && !q.readsEarly() && p.info.Types[n].Value == nil {
				return func(key string) {
					p.wrap(n.Pos(), n.End(), fmt.Sprintf("(%[1]sOn(%[2]s) == %[1]sTrue && (%[3]s) || %[1]sOn(%[2]s) != %[1]sTrue && (",
						h, key, flatten(p.patched(n, x))), "))")
				}
			}
		}
	}
	return nil
}

func (p *place) copyStatement(x fault, test, key string) {
	p.wrap(p.node.Pos(), p.node.End(), fmt.Sprintf("if %s%s(%s) { %s } else { ", h, test, key, flatten(p.patched(p.node, x))), " }")
}

// isOperation rules out boolean expressions that may be assigned to, have their address taken, or give two values.
func (p *place) isOperation() bool {
	switch n := p.node.(type) {
	case *ast.BinaryExpr:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.NOT || p.isCondition()
	}
	return p.isCondition()
}

// isCondition reports whether the node is the whole condition of an if, a for or a case of a switch without a tag.
func (p *place) isCondition() bool {
	switch parent := p.parent().(type) {
	case *ast.IfStmt:
		return parent.Cond == p.node
	case *ast.ForStmt:
		return parent.Cond == p.node
	case *ast.CaseClause:
		s, ok := p.stack[len(p.stack)-3].(*ast.SwitchStmt)
		return ok && s.Tag == nil && p.node.Pos() < parent.Colon
	}
	return false
}

// copyable reports whether the node is a simple statement that can move into a block of its own.
func (p *place) copyable() bool {
	switch n := p.node.(type) {
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			return false
		}
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.ReturnStmt, *ast.DeferStmt, *ast.GoStmt:
	default:
		return false
	}
	switch parent := p.parent().(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		return true
	case *ast.CommClause:
		return parent.Comm != p.node
	}
	return false
}
