package mutate

import (
	"go/ast"
	"go/types"
	"slices"
)

// findSizes returns the local variables whose value only ever goes into a capacity, directly or through each other.
//
//	size := len(s) * 3 / 4
//	b.Grow(size)
func (f *file) findSizes() map[types.Object]bool {
	feeds := map[types.Object][]types.Object{} // the variables that each is assigned to; nil stands for a capacity
	otherUse := map[types.Object]bool{}
	walk(f.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		v, ok := f.info.Uses[id].(*types.Var)
		if !ok || !f.is(id, types.IsInteger) || isAssigned(id, stack) {
			return true
		}
		into, isSize := f.destination(id, stack)
		if feeds[v] = append(feeds[v], into); !isSize || !f.usage.mustBeUsed(v).IsValid() {
			otherUse[v] = true
		}
		return true
	})
	sizes := map[types.Object]bool{}
	for grew := true; grew; {
		grew = false
		for v, into := range feeds {
			others := slices.DeleteFunc(slices.Clone(into), func(w types.Object) bool { return w == v })
			if !sizes[v] && !otherUse[v] && len(others) > 0 && !slices.ContainsFunc(others, func(w types.Object) bool { return w != nil && !sizes[w] }) {
				sizes[v], grew = true, true
			}
		}
	}
	return sizes
}

// destination follows a value through arithmetic to the variable that it is assigned to, or with nil to a capacity.
func (f *file) destination(value ast.Node, stack []ast.Node) (into types.Object, ok bool) {
	for _, outer := range slices.Backward(stack) {
		switch outer := outer.(type) {
		case *ast.ParenExpr:
		case *ast.BinaryExpr:
			if operators[outer.Op].code == 0 {
				return nil, false
			}
		case *ast.CallExpr:
			if reason, _ := f.noisyCall(outer); reason == capacityHint || f.isCapacity(outer, value) {
				return nil, true
			}
			if !f.info.Types[outer.Fun].IsType() && f.builtin(outer) != "min" && f.builtin(outer) != "max" {
				return nil, false
			}
		default:
			into = f.target(outer)
			return into, into != nil
		}
		value = outer
	}
	return nil, false
}

// target returns the one variable that a statement or a declaration sets by name, or nil.
func (f *file) target(n ast.Node) types.Object {
	var set ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		if len(n.Lhs) == 1 {
			set = n.Lhs[0]
		}
	case *ast.IncDecStmt:
		set = n.X
	case *ast.ValueSpec:
		if len(n.Names) == 1 {
			set = n.Names[0]
		}
	}
	if id, ok := set.(*ast.Ident); ok {
		return f.info.ObjectOf(id)
	}
	return nil
}
