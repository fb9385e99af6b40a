package symbol

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
)

// effects looks at a variable's initialiser. It reports whether evaluating it may panic or act on something else,
// and lists the names it calls, which are harmless if they turn out to be types.
func (f *file) effects(value ast.Node) (certain bool, calls string) {
	var names []string
	var visit func(ast.Node) bool
	inspect := func(exprs []ast.Expr) {
		for _, e := range exprs {
			ast.Inspect(e, visit)
		}
	}
	visit = func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CompositeLit:
			inspect(n.Elts)
			return false
		case *ast.CallExpr:
			name, harmless := f.callee(n)
			if name != "" {
				names = append(names, name)
			}
			certain = certain || !harmless
			if name != "make" && name != "new" {
				inspect(n.Args)
			}
			return false
		case *ast.SelectorExpr:
			certain = certain || f.importOf(n) == ""
		case *ast.BinaryExpr:
			certain = certain || slices.Contains([]token.Token{token.QUO, token.REM, token.SHL, token.SHR}, n.Op) && !areLiterals(n.Y)
		case *ast.UnaryExpr:
			certain = certain || n.Op == token.ARROW
		case *ast.IndexExpr, *ast.SliceExpr, *ast.StarExpr, *ast.TypeAssertExpr:
			certain = true
		}
		return !certain
	}
	ast.Inspect(value, visit)
	return certain, list(names)
}

// formats reports whether an initialiser gives fmt a value that may have methods. fmt recovers from their panics.
func (f *file) formats(value ast.Node) (found bool) {
	ast.Inspect(value, func(node ast.Node) bool {
		if call, ok := node.(*ast.CallExpr); ok {
			fun, ok := call.Fun.(*ast.SelectorExpr)
			found = found || ok && f.importOf(fun) == "fmt" && !areLiterals(call.Args...)
		}
		_, later := node.(*ast.FuncLit)
		return !later
	})
	return found
}

// callee returns the name that decides whether a call is harmless, if one does.
func (f *file) callee(call *ast.CallExpr) (name string, harmless bool) {
	fun := ast.Unparen(call.Fun)
	if generic, ok := fun.(*ast.IndexExpr); ok {
		fun = generic.X
	}
	switch fun := fun.(type) {
	case *ast.Ident:
		switch fun.Name {
		case "make":
			return fun.Name, len(call.Args) > 0 && areLiterals(call.Args[1:]...)
		case "new":
			if len(call.Args) != 1 {
				return "", false
			}
			certain, calls := f.effects(call.Args[0])
			return fun.Name, !certain && calls == ""
		}
		return fun.Name, true
	case *ast.SelectorExpr:
		importPath := f.importOf(fun)
		if importPath == "" {
			return "", false
		}
		if isPure(importPath+"."+fun.Sel.Name, call.Args) {
			return "", true
		}
		return fun.X.(*ast.Ident).Name + "." + fun.Sel.Name, true //nolint:forcetypeassert // importOf checked
	case *ast.StarExpr:
		return "", len(call.Args) == 1 && isNil(call.Args[0])
	case *ast.ArrayType:
		return "", fun.Len == nil
	case *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType:
		return "", true
	default:
		return "", false
	}
}

func (f *file) importOf(selector *ast.SelectorExpr) string {
	if id, ok := selector.X.(*ast.Ident); ok {
		return f.imports[id.Name]
	}
	return ""
}

// isPure knows the calls into the standard library that often initialise variables and only compute a value.
func isPure(function string, args []ast.Expr) bool {
	switch function {
	case "errors.New", "reflect.TypeOf", "reflect.TypeFor", "time.Duration", "time.Unix", "os.FileMode", "io/fs.FileMode",
		"math/big.NewInt", "strings.Split", "strings.Join", "strings.Fields", "strings.TrimSpace", "context.Background", "net/http.HandlerFunc":
		return true
	case "fmt.Errorf", "fmt.Sprintf": // see formats
		return true
	case "strings.NewReplacer":
		return len(args)%2 == 0
	case "regexp.MustCompile":
		if len(args) == 1 {
			pattern, ok := stringOf(args[0])
			_, err := regexp.Compile(pattern)
			return ok && err == nil
		}
	}
	return false
}

func areLiterals(exprs ...ast.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e ast.Expr) bool { _, ok := e.(*ast.BasicLit); return !ok })
}

func isNil(expr ast.Expr) bool {
	id, ok := expr.(*ast.Ident)
	return ok && id.Name == "nil"
}
