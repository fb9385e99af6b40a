package symbol

import (
	"go/ast"
	"go/token"
)

// building finds out whether code only puts a value together, as most constructors do.
// An initialiser made of such code can mention a type, yet none of the type's methods runs on start.
type building struct {
	acts    bool
	callees []string
}

func (b *building) note(u *uses, node ast.Node) {
	if b.acts {
		return
	}
	switch n := node.(type) {
	case *ast.CallExpr:
		b.noteCall(u, n)
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			_, isName := target.(*ast.Ident)
			_, global := u.global(target)
			b.acts = b.acts || !isName || global && n.Tok != token.DEFINE
		}
	case *ast.RangeStmt, *ast.GoStmt, *ast.SendStmt, *ast.TypeAssertExpr:
		b.acts = true
	}
}

func (b *building) noteCall(u *uses, call *ast.CallExpr) {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		name, global := u.global(fun)
		b.acts, b.callees = !global, append(b.callees, name)
	case *ast.SelectorExpr:
		name, global := u.global(fun.X)
		if b.acts = !global || u.file.imports[name] == ""; areLiterals(call.Args...) {
			name = "?" + name
		}
		b.callees = append(b.callees, name+"."+fun.Sel.Name)
	case *ast.ArrayType:
	default:
		b.acts = true
	}
}
