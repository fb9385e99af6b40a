package mutate

import (
	"go/ast"
	"go/types"
	"path"
	"slices"
	"strings"
)

// processWrites are the calls that change what a later test of the same process finds, as globs.
var processWrites = []string{"os.Setenv", "os.Unsetenv", "os.Clearenv", "os.Chdir", "os.Remove*", "os.Rename", "os.WriteFile", "os.Create", "os.Mkdir", "os.MkdirAll"}

// stateTypes are the packages, beside the mutated one, whose methods are taken to change their receiver.
var stateTypes = []string{"sync", "sync/atomic", "bytes", "strings", "container/list", "container/ring"}

// writesSharedState reports whether some code changes a package's variable, which outlasts a test.
func (f *file) writesSharedState(decl ast.Node) bool {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "init" {
		return false
	}
	for n := range ast.Preorder(decl) {
		var targets []ast.Expr
		switch n := n.(type) {
		case *ast.AssignStmt:
			targets = n.Lhs
		case *ast.IncDecStmt:
			targets = []ast.Expr{n.X}
		case *ast.SendStmt:
			targets = []ast.Expr{n.Chan}
		case *ast.CallExpr:
			targets = f.changedBy(n)
		}
		if slices.ContainsFunc(targets, f.isPartOfPackageVariable) {
			return true
		}
	}
	return false
}

// inSharedWrite reports whether the node is, or is part of, a simple statement that changes a package's variable, the environment or a file.
func (p *place) inSharedWrite() bool {
	for q := p; len(q.stack) > 0; q = q.up() {
		if _, ok := q.node.(ast.Stmt); ok {
			if p.lastWrite.Node != q.node {
				p.lastWrite.Node, p.lastWrite.shared = q.node, q.copyable() && (p.sharing && p.writesSharedState(q.node) || p.calls(q.node, p.changesProcess))
			}
			return p.lastWrite.shared
		}
	}
	return false
}

func (f *file) changesProcess(call *ast.CallExpr) bool {
	name := f.calleeName(call)
	return strings.HasPrefix(name, "os.") && slices.ContainsFunc(processWrites, func(glob string) bool { ok, _ := path.Match(glob, name); return ok })
}

// changedBy returns what a call may write: the first argument of some builtins, or the receiver of a method on a pointer.
func (f *file) changedBy(call *ast.CallExpr) []ast.Expr {
	if slices.Contains([]string{"delete", "clear", "copy"}, f.builtin(call)) {
		return call.Args[:1]
	}
	fn, _ := f.callee(call).(*types.Func)
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if fn == nil || selector == nil || fn.Pkg() == nil || fn.Signature().Recv() == nil {
		return nil
	}
	_, pointer := fn.Signature().Recv().Type().(*types.Pointer)
	if noise, _ := f.noisyCall(call); !pointer || noise == logging || fn.Pkg() != f.pkg && !slices.Contains(stateTypes, fn.Pkg().Path()) {
		return nil
	}
	return []ast.Expr{selector.X}
}

func (f *file) isPartOfPackageVariable(e ast.Expr) bool {
	if v, ok := f.named(e).(*types.Var); ok && isPackageLevel(v) {
		return true
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		if f.holdsVariableOf(f.info.TypeOf(e.X)) {
			return true
		}
		return f.isPartOfPackageVariable(e.X)
	case *ast.IndexExpr:
		return f.isPartOfPackageVariable(e.X)
	case *ast.StarExpr:
		return f.isPartOfPackageVariable(e.X)
	}
	return false
}

// holdsVariableOf reports whether t is a pointer to a type of which the package has a variable, and so may point to that.
func (u *unit) holdsVariableOf(t types.Type) bool {
	if u.variableTypes == nil {
		u.variableTypes = map[types.Type]bool{}
		for _, name := range u.pkg.Scope().Names() {
			if v, ok := u.pkg.Scope().Lookup(name).(*types.Var); ok {
				held := v.Type()
				if pointer, ok := held.(*types.Pointer); ok {
					held = pointer.Elem()
				}
				u.variableTypes[held] = true
			}
		}
	}
	pointer, ok := t.(*types.Pointer)
	return ok && u.variableTypes[pointer.Elem()]
}
