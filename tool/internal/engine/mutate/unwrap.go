package mutate

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
)

// unwrapCall replaces a call by its receiver, or by an argument, that has the type of its result.
// In a statement that cannot be copied, such as a declaration, the switch is a function literal:
//
//	k := lower(s)   becomes   k := func() string { if On(k) { return s }; return lower(s) }()
var unwrapCall = mutator{name: "unwrap-call", visit: func(p *place) {
	call, ok := p.node.(*ast.CallExpr)
	if !ok || p.callee(call) == nil || !p.usesResult(call) {
		return
	}
	t := p.info.TypeOf(call)
	inputs := slices.DeleteFunc(p.inputs(call), func(e ast.Expr) bool { return !p.canStandFor(e, t) })
	// A function literal would hide a panic from recover.
	if len(inputs) == 0 || p.calls(call, func(c *ast.CallExpr) bool { return p.builtin(c) == "recover" }) {
		return
	}
	typeName, named := p.spell(t)
	for i, input := range inputs {
		x := fault{from: call.Pos(), to: call.End(), text: enclose(p.text(input), needsBrackets(input)), extra: i > 0 || p.tellsLittle(call, input)}
		x.noise, _ = p.noisyCall(call)
		if p.orphansAround(input, call) {
			if !named {
				continue
			}
			x.text = fmt.Sprintf("func() %s { if %s { return %s }; return %s }()", typeName, p.truth(false), p.text(call), p.text(input))
		}
		s := site{node: call, faults: []fault{x}}
		if p.wireCopy(x) == nil {
			if !named || p.laterEffects() && p.readsShared(input) {
				continue
			}
			s.wire = func(key string) {
				p.wrap(call.Pos(), call.End(), fmt.Sprintf("func() %s { if %sOn(%s) { return %s }; return ", typeName, h, key, flatten(p.text(input))), " }()")
			}
		}
		p.offer(s)
	}
}}

// usesResult reports whether the node, a call, is more than a statement.
func (p *place) usesResult(call *ast.CallExpr) bool {
	for _, outer := range slices.Backward(p.stack) {
		switch outer.(type) {
		case *ast.ParenExpr:
		case *ast.ExprStmt, *ast.DeferStmt, *ast.GoStmt:
			return false
		default:
			_, several := p.info.TypeOf(call).(*types.Tuple)
			return !several
		}
	}
	return false
}

// inputs returns a call's receiver, if it has one, and its arguments.
func (f *file) inputs(call *ast.CallExpr) (inputs []ast.Expr) {
	if selector, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok {
		if fn, ok := f.callee(call).(*types.Func); ok && fn.Signature().Recv() != nil {
			inputs = append(inputs, selector.X)
		}
	}
	return append(inputs, call.Args...)
}

// canStandFor reports whether e is a value of type t wherever it stands. A constant or a literal is left out, since
// it is mostly a format or a callback, and not what the call works on.
func (f *file) canStandFor(e ast.Expr, t types.Type) bool {
	tv := f.info.Types[e]
	_, literal := ast.Unparen(e).(*ast.FuncLit)
	return tv.IsValue() && t != nil && t != types.Typ[types.Invalid] && types.Identical(tv.Type, t) && !tv.IsNil() && !literal && !f.borrowsType(e)
}

// tellsLittle picks the replacements that only reword a message or an error, or that repeat the removal of x = f(x).
func (p *place) tellsLittle(call *ast.CallExpr, input ast.Expr) bool {
	if s, ok := p.parent().(*ast.AssignStmt); ok && len(s.Lhs) == 1 && p.sameCode(s.Lhs[0], input) && p.up().removable() {
		return true
	}
	callee := p.callee(call).Pkg()
	return types.Identical(p.info.TypeOf(call), types.Universe.Lookup("error").Type()) || callee != nil && callee.Path() == "fmt"
}

// needsBrackets reports whether e could parse otherwise as an operand, or in the header of an if.
func needsBrackets(e ast.Expr) bool {
	switch e.(type) {
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.StarExpr:
		return true
	}
	return evaluated(e, func(n ast.Node) bool { _, ok := n.(*ast.CompositeLit); return ok })
}
