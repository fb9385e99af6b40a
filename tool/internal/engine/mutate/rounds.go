package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// countWork adds a counter wherever the code can go round, which is how a loop that runs away is told from a slow test.
//
//	for p != nil {   becomes   Begin(7); for p != nil { Round(7);
func (f *file) countWork() {
	walk(f.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			if body := bodyOfFunction(n); body != nil {
				f.count(body.Lbrace+1, "Tick", f.nextCounter())
			}
		case *ast.RangeStmt:
			f.count(n.Body.Lbrace+1, "Tick", f.nextCounter())
		case *ast.ForStmt:
			f.countRounds(n, stack)
		case *ast.BranchStmt:
			if n.Tok == token.GOTO {
				loop, i := f.nextCounter(), len(stack)-1
				for bodyOfFunction(stack[i]) == nil {
					i--
				}
				f.count(bodyOfFunction(stack[i]).Lbrace+1, "Begin", loop)
				f.count(n.Pos(), "Round", loop)
			}
		}
		return true
	})
}

// countTestLoops adds a counter to the loops of a test file that a mutant could make endless, such as for it.Next() {}.
func (f *file) countTestLoops() {
	walk(f.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		if loop, ok := n.(*ast.ForStmt); ok && !countsToBound(loop) && !mayWait(loop) {
			f.countRounds(loop, stack)
		}
		return true
	})
}

// mayWait reports whether a loop seems to poll for the clock or for another goroutine. It may go round any number of times, and still end.
func mayWait(loop *ast.ForStmt) bool {
	for n := range ast.Preorder(loop) {
		switch n := n.(type) {
		case *ast.SelectStmt:
			return true
		case *ast.Ident:
			if slices.Contains([]string{"time", "ctx", "atomic", "Load", "Gosched", "Lock", "RLock"}, n.Name) {
				return true
			}
		}
	}
	return false
}

func (f *file) countRounds(loop *ast.ForStmt, stack []ast.Node) {
	counter, start := f.nextCounter(), loop.Pos()
	if countsToBound(loop) {
		counter += hook.Counters
	}
	for i := len(stack) - 1; isLabel(stack[i]); i-- { // a label must stay on its loop
		start = stack[i].Pos()
	}
	f.count(start, "Begin", counter)
	f.count(loop.Body.Lbrace+1, "Round", counter)
}

func (f *file) nextCounter() uint64 {
	f.ticks++
	return (uint64(hook.PackageKey(f.ImportPath)>>hook.SiteBits) + f.ticks) % hook.Counters
}

func (f *file) count(at token.Pos, function string, counter uint64) {
	f.insert(at, fmt.Sprintf("%s%s(%d);", h, function, counter))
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
