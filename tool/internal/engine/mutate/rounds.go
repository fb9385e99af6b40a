package mutate

import (
	"fmt"
	"go/ast"
	"go/token"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// countWork adds a counter wherever the code can go round, which is how a loop that runs away is told from a slow test.
//
//	for p != nil {   becomes   Begin(7); for p != nil { Round(7);
func (f *file) countWork() {
	counter := func() uint64 {
		f.ticks++
		return (uint64(hook.PackageKey(f.ImportPath)>>hook.SiteBits) + f.ticks) % hook.Counters
	}
	add := func(at token.Pos, function string, counter uint64) {
		f.insert(at, fmt.Sprintf("%s%s(%d);", h, function, counter))
	}
	walk(f.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			if body := bodyOfFunction(n); body != nil {
				add(body.Lbrace+1, "Tick", counter())
			}
		case *ast.RangeStmt:
			add(n.Body.Lbrace+1, "Tick", counter())
		case *ast.ForStmt:
			loop, start := counter(), n.Pos()
			if countsToBound(n) {
				loop += hook.Counters
			}
			for i := len(stack) - 1; isLabel(stack[i]); i-- { // a label must stay on its loop
				start = stack[i].Pos()
			}
			add(start, "Begin", loop)
			add(n.Body.Lbrace+1, "Round", loop)
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				loop, i := counter(), len(stack)-1
				for bodyOfFunction(stack[i]) == nil {
					i--
				}
				add(bodyOfFunction(stack[i]).Lbrace+1, "Begin", loop)
				add(n.Pos(), "Round", loop)
			}
		}
		return true
	})
}

func isLabel(n ast.Node) bool {
	_, ok := n.(*ast.LabeledStmt)
	return ok
}

func bodyOfFunction(n ast.Node) *ast.BlockStmt {
	switch n := n.(type) {
	case *ast.FuncDecl:
		return n.Body
	case *ast.FuncLit:
		return n.Body
	}
	return nil
}

// countsToBound recognises a loop such as for i := 0; i < n; i++ whose body changes neither i nor n.
// However long it is, it ends, unless the mutant is in its header.
func countsToBound(loop *ast.ForStmt) bool {
	step, steps := loop.Post.(*ast.IncDecStmt)
	test, compares := loop.Cond.(*ast.BinaryExpr)
	if !steps || !compares || test.Op.Precedence() != token.LSS.Precedence() || test.Op == token.EQL || test.Op == token.NEQ {
		return false
	}
	names, fixed := map[string]bool{}, true
	for n := range ast.Preorder(test) {
		switch n := n.(type) {
		case *ast.Ident:
			names[n.Name] = true
		case *ast.CallExpr:
			callee, _ := n.Fun.(*ast.Ident)
			fixed = fixed && callee != nil && callee.Name == "len"
		}
	}
	mentions := func(e ast.Expr) bool {
		switch e := e.(type) {
		case *ast.Ident:
			return names[e.Name]
		case *ast.SelectorExpr:
			return names[e.Sel.Name]
		}
		return false
	}
	for n := range ast.Preorder(loop.Body) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				fixed = fixed && !mentions(target)
			}
		case *ast.IncDecStmt:
			fixed = fixed && !mentions(n.X)
		}
	}
	return fixed && mentions(step.X)
}
