package mutate

import (
	"go/ast"
	"go/types"
)

func (u *unit) findBodies(files []*file) map[types.Object]*ast.FuncDecl {
	bodies := map[types.Object]*ast.FuncDecl{}
	for _, f := range files {
		for _, decl := range f.tree.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil {
				bodies[u.info.Defs[fn.Name]] = fn
			}
		}
	}
	return bodies
}

// isLoggingWrapper reports whether a function of this package gives no result, and does nothing but log.
//
//	func debugf(format string, args ...any) {
//		if verbose {
//			log.Printf(format, args...)
//		}
//	}
func (f *file) isLoggingWrapper(fn types.Object) bool {
	is, known := f.wrappers[fn]
	if decl := f.bodies[fn]; !known && decl != nil && decl.Type.Results.NumFields() == 0 {
		f.wrappers[fn] = false // for a function that calls itself
		logs, only := f.onlyLogs(decl.Body.List)
		is = logs && only
		f.wrappers[fn] = is
	}
	return is
}

// onlyLogs reports whether some statements log, and whether that is all that they do.
func (f *file) onlyLogs(list []ast.Stmt) (logs, only bool) {
	for _, s := range list {
		switch s := s.(type) {
		case *ast.ReturnStmt:
		case *ast.IfStmt:
			inside, only := f.onlyLogs(s.Body.List)
			if logs = logs || inside; !only || s.Init != nil || s.Else != nil || f.calls(s.Cond, f.doesRealWork) {
				return false, false
			}
		default:
			if logs = true; f.noisyStatements([]ast.Stmt{s}) != logging {
				return false, false
			}
		}
	}
	return logs, true
}
