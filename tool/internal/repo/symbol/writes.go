package symbol

import (
	"go/ast"
	"go/token"
	"slices"
)

// writes collects the package-level names whose values a declaration may change, in the form of Symbol.writes.
type writes struct {
	refs []string
	// replaced holds the names that stand alone to the left of "=", and read those that stand anywhere else.
	replaced, read []string
	targets        []ast.Expr
}

// unread returns the names that the declaration only assigns to.
func (w *writes) unread() string {
	return list(slices.DeleteFunc(w.replaced, func(name string) bool { return slices.Contains(w.read, name) }))
}

// MayOnly comes before a name in Symbol.writes that is handed on, and not assigned to.
const MayOnly = "?"

func (w *writes) note(u *uses, node ast.Node) {
	switch n := node.(type) {
	case *ast.Ident:
		if _, global := u.global(n); !global {
			break
		} else if slices.Contains(w.targets, ast.Expr(n)) {
			w.replaced = append(w.replaced, n.Name)
		} else {
			w.read = append(w.read, n.Name)
		}
	case *ast.SelectorExpr:
		if name, global := u.global(n.X); global {
			w.read = append(w.read, name)
		}
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN {
			w.targets = n.Lhs
		}
		if n.Tok != token.DEFINE {
			w.add(u, "", n.Lhs...)
		}
		w.add(u, MayOnly, n.Rhs...)
	case *ast.IncDecStmt:
		w.add(u, "", n.X)
	case *ast.UnaryExpr:
		if n.Op == token.AND || n.Op == token.ARROW {
			w.add(u, "", n.X)
		}
	case *ast.SendStmt:
		w.add(u, "", n.Chan)
	case *ast.ValueSpec:
		w.add(u, MayOnly, n.Values...)
	case *ast.ReturnStmt:
		w.add(u, MayOnly, n.Results...)
	case *ast.KeyValueExpr:
		w.add(u, MayOnly, n.Value)
	case *ast.CallExpr:
		if name, _ := u.global(n.Fun); name != "len" && name != "cap" {
			w.add(u, MayOnly, n.Fun) // a variable may hold a closure with state, as from sync.OnceValue
			w.add(u, MayOnly, n.Args...)
		}
	}
}

// add notes the names at the root of expressions such as x, pkg.X, x.field[i] and *x.
func (w *writes) add(u *uses, prefix string, exprs ...ast.Expr) {
	for _, expr := range exprs {
		switch e := ast.Unparen(expr).(type) {
		case *ast.Ident:
			if name, global := u.global(e); global && name != "nil" {
				w.refs = append(w.refs, prefix+name)
			}
		case *ast.SelectorExpr:
			if name, global := u.global(e.X); global {
				w.refs = append(w.refs, prefix+name+"."+e.Sel.Name)
			} else {
				w.add(u, prefix, e.X)
			}
		case *ast.IndexExpr:
			w.add(u, prefix, e.X)
		case *ast.SliceExpr:
			w.add(u, prefix, e.X)
		case *ast.StarExpr:
			w.add(u, prefix, e.X)
		}
	}
}

// isImmutable recognises the initial values that no callee can change: a literal such as 3, an error, a regular expression.
func (f *file) isImmutable(value ast.Node) bool {
	switch v := value.(type) {
	case *ast.BasicLit:
		return true
	case *ast.CallExpr:
		if fun, ok := v.Fun.(*ast.SelectorExpr); ok {
			switch f.importOf(fun) + "." + fun.Sel.Name {
			case "errors.New", "fmt.Errorf", "fmt.Sprintf", "regexp.MustCompile", "strings.NewReplacer":
				return true
			}
		}
	}
	return false
}
