package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// readsEarly reports whether wrapping the node in a call could change what it reads. The compiler
// makes a statement's calls first and reads variables last, so in
//
//	return n + 1, advance(&n)
//
// the sum sees the new n, while Int(k, Add, n, 1) would see the old one.
func (p *place) readsEarly() bool {
	return p.laterEffects() && p.readsShared(p.node)
}

// laterEffects reports whether a call or receive follows the node in its statement, with nothing to order them.
func (p *place) laterEffects() bool {
	child := p.node
	for _, parent := range slices.Backward(p.stack) {
		var operands []ast.Expr
		last := false
		switch n := parent.(type) {
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				return false
			}
			operands = []ast.Expr{n.Y}
		case *ast.CallExpr:
			// An enclosing call reads its arguments before anything that follows it runs.
			operands, last = n.Args, p.callee(n) != nil
		case *ast.CompositeLit:
			operands = n.Elts
		case *ast.KeyValueExpr:
			operands = []ast.Expr{n.Value}
		case *ast.IndexExpr:
			operands = []ast.Expr{n.Index}
		case *ast.SliceExpr:
			operands = []ast.Expr{n.Low, n.High, n.Max}
		case *ast.ReturnStmt:
			operands, last = n.Results, true
		case *ast.AssignStmt:
			operands, last = slices.Concat(n.Lhs, n.Rhs), true
		case *ast.ValueSpec:
			operands, last = n.Values, true
		case *ast.SendStmt:
			operands, last = []ast.Expr{n.Value}, true
		case ast.Stmt:
			return false
		}
		for _, e := range slices.Backward(operands) {
			if e != nil && e.Pos() < child.End() {
				break
			}
			if e != nil && p.mayWrite(e) {
				return true
			}
		}
		if last {
			return false
		}
		child = parent
	}
	return false
}

// evaluated reports whether evaluating n meets a node that matches. The body of a function literal is not evaluated.
func evaluated(n ast.Node, match func(ast.Node) bool) (found bool) {
	ast.Inspect(n, func(n ast.Node) bool {
		_, literal := n.(*ast.FuncLit)
		found = found || n != nil && match(n)
		return !found && !literal
	})
	return found
}

// readsShared reports whether n reads memory that a call could write.
func (f *file) readsShared(n ast.Node) bool {
	var skip token.Pos
	return evaluated(n, func(n ast.Node) bool {
		if n.Pos() < skip {
			return false
		}
		switch n := n.(type) {
		case *ast.CallExpr:
			if _, ok := f.callee(n).(*types.Func); ok {
				skip = n.End() // a call reads its arguments in its own turn, wrapped or not
			}
		case *ast.Ident:
			v, ok := f.info.Uses[n].(*types.Var)
			return ok && (isPackageLevel(v) || v.IsField() || f.usage.shared[v.Pos()])
		case *ast.IndexExpr:
			return !f.is(n.X, types.IsString)
		case *ast.StarExpr:
			return true
		}
		return false
	})
}

// hasEffects reports whether evaluating n calls a function or receives.
func (f *file) hasEffects(n ast.Node) bool {
	return f.calls(n, func(*ast.CallExpr) bool { return true })
}

// mayWrite is hasEffects, less the library calls that are known only to compute a value.
func (f *file) mayWrite(n ast.Node) bool {
	return f.calls(n, func(call *ast.CallExpr) bool { return !f.onlyComputes(call) })
}

func (f *file) calls(n ast.Node, counts func(*ast.CallExpr) bool) bool {
	return evaluated(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.UnaryExpr:
			return n.Op == token.ARROW
		case *ast.CallExpr:
			inert := []string{"len", "cap", "min", "max", "real", "imag", "complex", "new", "make"}
			return !f.info.Types[n.Fun].IsType() && !slices.Contains(inert, f.builtin(n)) && counts(n)
		}
		return false
	})
}

func (f *file) onlyComputes(call *ast.CallExpr) bool {
	fn, ok := f.callee(call).(*types.Func)
	if !ok || fn.Pkg() == nil {
		return ok // the Error method
	}
	if fn.Signature().Recv() != nil {
		return fn.Name() == "String" && len(call.Args) == 0
	}
	switch fn.Pkg().Path() {
	case "fmt":
		return slices.Contains([]string{"Errorf", "Sprint", "Sprintf", "Sprintln"}, fn.Name())
	case "errors", "math", "math/bits", "path", "strconv", "strings", "unicode", "unicode/utf8":
		return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return f.basicInfo(arg) == 0 })
	}
	return false
}

// mayPanic reports whether evaluating n, which has no effects, could panic.
func (f *file) mayPanic(n ast.Node) bool {
	return evaluated(n, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident, *ast.BasicLit, *ast.ParenExpr, *ast.UnaryExpr:
			return false
		case *ast.CallExpr:
			return f.builtin(n) != "len"
		case *ast.BinaryExpr:
			if n.Op == token.EQL || n.Op == token.NEQ {
				return f.basicInfo(n.X) == 0 && !f.info.Types[n.X].IsNil() && !f.info.Types[n.Y].IsNil()
			}
			return slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, n.Op)
		}
		return true
	})
}

// callee returns the function, method or variable that a call names; nil for a conversion, a builtin or anything else.
func (f *file) callee(call *ast.CallExpr) types.Object {
	switch obj := f.named(call.Fun).(type) {
	case *types.Func, *types.Var:
		return obj
	}
	return nil
}

// builtin returns the name of the builtin that a call names, or "".
func (f *file) builtin(call *ast.CallExpr) string {
	if b, ok := f.named(call.Fun).(*types.Builtin); ok {
		return b.Name()
	}
	return ""
}

// named returns the object that x or a.x refers to, or nil.
func (f *file) named(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return f.info.Uses[e]
	case *ast.SelectorExpr:
		return f.info.Uses[e.Sel]
	}
	return nil
}
