package mutate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// usage says where a file's variables, labels and imports are used. It goes by the position of
// the declaration, because a type switch declares its one variable anew for each case.
type usage struct {
	first, last map[token.Pos]token.Pos
	shared      map[token.Pos]bool           // variables that a called function might write
	blank       map[token.Pos]bool           // local variables that are declared without a value, and only ever returned
	parameters  map[token.Pos]bool           // parameters, results and receivers
	dotImports  map[*types.Package]token.Pos // where each is imported
}

func (f *file) findUsage() *usage {
	u := &usage{
		first: map[token.Pos]token.Pos{}, last: map[token.Pos]token.Pos{}, shared: map[token.Pos]bool{}, blank: map[token.Pos]bool{},
		parameters: map[token.Pos]bool{}, dotImports: map[*types.Package]token.Pos{},
	}
	for _, spec := range f.tree.Imports {
		if name := f.info.PkgNameOf(spec); name != nil && name.Name() == "." {
			u.dotImports[name.Imported()] = spec.Pos()
		}
	}
	walk(f.tree, nil, func(n ast.Node, stack []ast.Node) bool {
		if spec, ok := n.(*ast.ValueSpec); ok && spec.Values == nil {
			for _, name := range spec.Names {
				u.blank[name.Pos()] = true
			}
		}
		if field, ok := n.(*ast.Field); ok {
			for _, name := range field.Names {
				u.parameters[name.Pos()] = true
			}
		}
		id, ok := n.(*ast.Ident)
		if !ok || f.info.Uses[id] == nil {
			return true
		}
		if _, returned := stack[len(stack)-1].(*ast.ReturnStmt); !returned {
			delete(u.blank, f.info.Uses[id].Pos())
		}
		obj, assigned := f.info.Uses[id], isAssigned(id, stack)
		if decl := u.mustBeUsed(obj); decl.IsValid() && !assigned {
			if !u.first[decl].IsValid() {
				u.first[decl] = id.Pos()
			}
			u.last[decl] = id.Pos()
		}
		if v, ok := obj.(*types.Var); ok && v.Pkg() == f.pkg && f.exposes(id, stack, assigned) {
			u.shared[v.Pos()] = true
		}
		return true
	})
	return u
}

// mustBeUsed returns the declaration that the compiler rejects if nothing uses obj.
func (u *usage) mustBeUsed(obj types.Object) token.Pos {
	switch obj := obj.(type) {
	case nil:
		return token.NoPos
	case *types.Label, *types.PkgName:
		return obj.Pos()
	case *types.Var:
		if !obj.IsField() && !isPackageLevel(obj) && !u.parameters[obj.Pos()] {
			return obj.Pos()
		}
	}
	if isPackageLevel(obj) {
		return u.dotImports[obj.Pkg()]
	}
	return token.NoPos
}

func isAssigned(e ast.Expr, stack []ast.Node) bool {
	switch parent := stack[len(stack)-1].(type) {
	case *ast.ParenExpr:
		return isAssigned(parent, stack[:len(stack)-1])
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, e)
	case *ast.RangeStmt:
		return parent.X != e
	case *ast.IncDecStmt:
		return true
	}
	return false
}

// exposes reports whether this mention of a variable lets other functions write it.
func (f *file) exposes(id *ast.Ident, stack []ast.Node, assigned bool) bool {
	obj := f.info.Uses[id]
	for _, n := range slices.Backward(stack) {
		switch n := n.(type) {
		case *ast.ParenExpr:
			continue
		case *ast.UnaryExpr:
			return n.Op == token.AND
		case *ast.SelectorExpr, *ast.IndexExpr, *ast.SliceExpr:
			// A part of it may have its address taken, or a method may take a pointer to it.
			switch t := obj.Type().Underlying().(type) {
			case *types.Struct, *types.Array:
				return true
			case *types.Basic, *types.Slice, *types.Map:
				_, method := n.(*ast.SelectorExpr)
				return method && t != obj.Type()
			}
		}
		break
	}
	return assigned && slices.ContainsFunc(stack, func(n ast.Node) bool {
		_, literal := n.(*ast.FuncLit)
		return literal && obj.Pos() < n.Pos()
	})
}

// orphans reports whether removing the nodes, which are adjacent, leaves a variable, label or import unused.
func (f *file) orphans(nodes ...ast.Node) bool { return f.orphansAround(nil, nodes...) }

// orphansAround is orphans for a removal that keeps one part of the nodes. That part may be nil.
func (f *file) orphansAround(kept ast.Node, nodes ...ast.Node) bool {
	from, to := nodes[0].Pos(), nodes[len(nodes)-1].End()
	var stillUsed []token.Pos
	if kept != nil {
		stillUsed = f.namesToUse(kept)
	}
	return slices.ContainsFunc(f.namesToUse(nodes...), func(decl token.Pos) bool {
		if from <= decl && decl < to || slices.Contains(stillUsed, decl) {
			return false
		}
		first := f.usage.first[decl]
		return !first.IsValid() || first >= from && f.usage.last[decl] < to
	})
}

// namesToUse returns where the names in the nodes are declared, for those that must be used.
func (f *file) namesToUse(nodes ...ast.Node) (decls []token.Pos) {
	for _, node := range nodes {
		for n := range ast.Preorder(node) {
			if id, ok := n.(*ast.Ident); ok {
				if decl := f.usage.mustBeUsed(f.info.Uses[id]); decl.IsValid() {
					decls = append(decls, decl)
				}
			}
		}
	}
	return decls
}

// endsFunction reports whether the statement may be what ends a function that has results,
// so that the compiler would miss a return without it.
func (p *place) endsFunction() bool {
	for q := p; ; q = q.up() {
		var list []ast.Stmt
		switch parent := q.parent().(type) {
		case *ast.FuncDecl:
			return parent.Type.Results.NumFields() > 0
		case *ast.FuncLit:
			return parent.Type.Results.NumFields() > 0
		case *ast.ForStmt, *ast.RangeStmt:
			return false
		case *ast.IfStmt:
			if parent.Else == nil {
				return false
			}
		case *ast.BlockStmt:
			list = parent.List
		default:
			list = clauseBody(parent)
		}
		switch q.node.(type) {
		case *ast.CaseClause:
			if !slices.ContainsFunc(list, func(s ast.Stmt) bool { return s.(*ast.CaseClause).List == nil }) {
				return false
			}
		case *ast.CommClause:
		default:
			if list != nil && lastStatement(list) != q.node {
				return false
			}
		}
	}
}

func lastStatement(list []ast.Stmt) ast.Stmt {
	for _, s := range slices.Backward(list) {
		if _, empty := s.(*ast.EmptyStmt); !empty {
			return s
		}
	}
	return nil
}

func clauseBody(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}
