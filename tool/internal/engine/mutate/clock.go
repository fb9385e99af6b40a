package mutate

import (
	"go/ast"
	"go/types"
	"slices"
)

var fineClock = []string{"time.Time.UnixNano", "time.Time.UnixMicro", "time.Time.Nanosecond"}

// racesClock reports whether a declaration compares a value that it took from a fine clock, so that its own speed can decide its path.
func (f *file) racesClock(decl ast.Node) (races bool) {
	readings := map[types.Object]bool{}
	walk(decl, nil, func(n ast.Node, stack []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		call, _ := n.(*ast.CallExpr)
		if !readings[f.info.Uses[id]] && (call == nil || len(call.Args) > 0 || !slices.Contains(fineClock, f.calleeName(call))) {
			return !races
		}
		for _, outer := range stack {
			switch outer := outer.(type) {
			case *ast.BinaryExpr:
				races = races || comparisons[outer.Op].table != 0 && f.is(outer.X, types.IsNumeric)
			case *ast.ValueSpec:
				for _, name := range outer.Names {
					readings[f.info.Defs[name]] = true
				}
			case *ast.AssignStmt:
				for _, target := range outer.Lhs {
					if name, ok := target.(*ast.Ident); ok {
						readings[f.info.ObjectOf(name)] = true
					}
				}
			}
		}
		delete(readings, nil) // a blank name
		return !races
	})
	return races
}
