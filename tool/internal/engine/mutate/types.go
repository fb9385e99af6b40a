package mutate

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
)

// basicInfo returns the properties that e's type has, whatever type arguments are given.
func (f *file) basicInfo(e ast.Expr) types.BasicInfo {
	if t := f.info.TypeOf(e); t != nil {
		return commonInfo(t)
	}
	return 0
}

// isNumber marks every numeric type, so that it outlasts the intersection of ~int and ~float64.
const isNumber types.BasicInfo = 1 << 16

func commonInfo(t types.Type) (info types.BasicInfo) {
	switch t := t.Underlying().(type) {
	case *types.Basic:
		if info = t.Info(); info&types.IsNumeric != 0 {
			info |= isNumber
		}
		if info&types.IsOrdered != 0 {
			info |= isOrdered
		}
	case *types.Union:
		info = ^info
		for term := range t.Terms() {
			info &= commonInfo(term.Type())
		}
	case *types.Interface: // a constraint: its types meet every element
		for element := range t.EmbeddedTypes() {
			info |= commonInfo(element)
		}
	}
	return info
}

const isOrdered types.BasicInfo = 1 << 17

func (f *file) is(e ast.Expr, info types.BasicInfo) bool { return f.basicInfo(e)&info != 0 }

// plainBool reports whether a hook's bool can stand for each expression.
func (f *file) plainBool(exprs ...ast.Expr) bool {
	for _, e := range exprs {
		if b, ok := types.Unalias(f.info.TypeOf(e)).(*types.Basic); !ok || b.Info()&types.IsBoolean == 0 {
			return false
		}
	}
	return true
}

// borrowsType reports whether e is a constant, or like 1<<n takes its type from its context.
func (f *file) borrowsType(e ast.Expr) bool {
	if f.info.Types[e].Value != nil {
		return true
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.borrowsType(e.X)
	case *ast.UnaryExpr:
		return f.borrowsType(e.X)
	case *ast.BinaryExpr:
		return (e.Op == token.SHL || e.Op == token.SHR || f.borrowsType(e.Y)) && f.borrowsType(e.X)
	}
	return false
}

// typeArgument returns what must follow a generic hook's name for it to give e's type: "" or "[T]".
func (p *place) typeArgument(e ast.Expr) (string, bool) {
	if !p.borrowsType(e) {
		return "", true
	}
	name, ok := p.spell(p.info.TypeOf(e))
	return "[" + name + "]", ok
}

// spell returns how to write a type at the node, if it can be written there.
func (p *place) spell(t types.Type) (string, bool) {
	name := types.TypeString(t, func(pkg *types.Package) string {
		for _, spec := range p.tree.Imports {
			if name := p.info.PkgNameOf(spec); name != nil && name.Imported() == pkg && name.Name() != "." {
				return name.Name()
			}
		}
		return ""
	})
	got, ok := p.eval(name)
	return name, ok && got.IsType() && types.Identical(got.Type, t)
}

// eval type-checks an expression as if it stood at the node.
func (p *place) eval(code string) (types.TypeAndValue, bool) {
	got, err := types.Eval(p.fset, p.pkg, p.node.Pos(), code)
	return got, err == nil
}

// predeclared reports whether a name such as nil has its usual meaning at the node.
func (p *place) predeclared(name string) bool {
	scope := p.pkg.Scope().Innermost(p.node.Pos())
	if scope == nil {
		return false
	}
	_, obj := scope.LookupParent(name, p.node.Pos())
	return obj == types.Universe.Lookup(name)
}

// truth returns how to write a boolean constant at the node.
func (p *place) truth(v bool) string {
	name, comparison := "false", "0 != 0"
	if v {
		name, comparison = "true", "0 == 0"
	}
	if p.predeclared(name) {
		return name
	}
	return comparison
}

// isConstant reports whether e is the number n.
func (f *file) isConstant(e ast.Expr, n int64) bool {
	v := f.info.Types[e].Value
	return v != nil && sameValue(v, constant.MakeInt64(n))
}

func sameValue(a, b constant.Value) bool {
	numeric := func(v constant.Value) bool { return v.Kind() >= constant.Int }
	return (a.Kind() == b.Kind() || numeric(a) && numeric(b)) && constant.Compare(a, token.EQL, b)
}
