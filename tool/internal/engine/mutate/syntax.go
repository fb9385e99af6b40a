package mutate

import (
	"go/ast"
	"go/types"
)

// Bazel compiles this package with the user's Go, which may be 1.24. These helpers stand in for later additions to go/ast and go/types.

// walk is ast.PreorderStack: visit gets each node with the nodes around it, and says whether to descend.
func walk(root ast.Node, stack []ast.Node, visit func(n ast.Node, stack []ast.Node) bool) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch {
		case n == nil:
			stack = stack[:len(stack)-1]
		case visit(n, stack):
			stack = append(stack, n)
		default:
			return false
		}
		return true
	})
}

func isPackageLevel(obj types.Object) bool {
	return obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope()
}
