package symbol

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
)

// uses collects the names in a declaration that are not local to it.
// Taking a local name for a global one only selects more, so a name is declared no earlier than the language says.
type uses struct {
	file      *file
	locals    []string
	refs      []string
	literals  literals
	building  building
	programs  programs
	variables variables
	writes    writes
	typed     typed
	keys      keys
	chance    string
	sorted    ast.Node // the function whose result is about to be sorted, as in slices.Sorted(maps.Keys(m))
	reflects  bool
}

// Reflective lists the standard packages that call methods by name.
var Reflective = []string{"text/template", "html/template", "net/rpc", "plugin"}

func (u *uses) ref(text string) {
	// A cheap filter for the commonest repeats; list drops the rest.
	if !slices.Contains(u.refs[max(len(u.refs)-8, 0):], text) {
		u.refs = append(u.refs, text)
	}
}

// global returns the name that expr is, unless it is local.
func (u *uses) global(expr ast.Expr) (string, bool) {
	id, ok := expr.(*ast.Ident)
	if !ok || id.Name == "_" {
		return "", false
	}
	return id.Name, !slices.Contains(u.locals, id.Name)
}

// qualified returns "IMPORTPATH.Name" for a name in an imported package, and otherwise "".
func (u *uses) qualified(expr ast.Expr) string {
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		if name, global := u.global(selector.X); global && u.file.imports[name] != "" {
			return u.file.imports[name] + "." + selector.Sel.Name
		}
	}
	return ""
}

func declare[E ast.Expr](u *uses, names ...E) { declareAs(u, "", names...) }

// declareAs takes the ref of the names' type too, or "" if it is not known.
func declareAs[E ast.Expr](u *uses, typeRef string, names ...E) {
	for _, name := range names {
		if id, ok := ast.Expr(name).(*ast.Ident); ok {
			if u.typed.declare(id.Name, typeRef); !slices.Contains(u.locals, id.Name) {
				u.locals = append(u.locals, id.Name)
			}
		}
	}
}

// declareFields declares parameters and results, or with typeParams the parameters of a generic declaration.
func (u *uses) declareFields(typeParams bool, lists ...*ast.FieldList) {
	for _, fields := range lists {
		if fields != nil {
			for _, field := range fields.List {
				if typeParams {
					declare(u, field.Names...)
				} else {
					declareAs(u, u.typeRef(field.Type), field.Names...)
				}
			}
		}
	}
}

func walk[N ast.Node](u *uses, nodes ...N) {
	for _, node := range nodes {
		if ast.Node(node) != nil {
			ast.Walk(u, node)
		}
	}
}

// leave forgets the names declared since there were n.
func (u *uses) leave(n int) { u.locals = u.locals[:n] }

// Visit implements ast.Visitor.
func (u *uses) Visit(node ast.Node) ast.Visitor {
	u.building.note(u, node)
	u.writes.note(u, node)
	if what := chanceIn(u, node); what != "" {
		u.chance, u.file.chances[node.Pos()] = cmp.Or(u.chance, what), what
	} else if listsMap(node) {
		u.file.chances[node.Pos()] = "ranges over a map"
	}
	switch n := node.(type) {
	case *ast.Ident:
		if name, ok := u.global(n); ok {
			u.ref(name)
		}
	case *ast.SelectorExpr:
		u.selector(n)
	case *ast.KeyValueExpr:
		u.key(n)
		walk(u, n.Value)
	case *ast.Field:
		walk(u, n.Type)
	case *ast.InterfaceType:
		for _, method := range n.Methods.List {
			for _, name := range method.Names {
				u.ref("." + name.Name) // a type assertion depends on who has this method
				u.typed.noteSelector("", name.Name)
			}
		}
		return u
	case *ast.BasicLit:
		u.literals.note(n)
		if text, ok := stringOf(n); ok && len(text) <= maxScript {
			u.programs.noteString(text)
		}
	case *ast.BinaryExpr:
		u.literals.note(n)
		return u
	case *ast.CallExpr:
		u.literals.note(n)
		function := u.qualified(n.Fun)
		u.programs.noteCall(function, n.Args)
		u.variables.noteCall(u, function, n.Args)
		return u
	case *ast.CompositeLit:
		u.programs.noteLiteral(u.qualified(n.Type), n)
		u.keys.noteLiteral(n)
		return u
	case *ast.BranchStmt, *ast.CommentGroup:
	case *ast.LabeledStmt:
		walk(u, n.Stmt)
	default:
		if !u.declaration(node) && !u.block(node) {
			return u
		}
	}
	return nil
}

func (u *uses) selector(n *ast.SelectorExpr) {
	name, ok := u.global(n.X)
	if ok {
		u.ref(name + "." + n.Sel.Name)
		u.typed.noteSelector("", n.Sel.Name)
		importPath := u.file.imports[name]
		u.literals.noteUse(importPath, n.Sel.Name)
		u.programs.noteUse(importPath, n.Sel.Name)
		u.variables.noteUse(importPath, n.Sel.Name)
		u.reflects = u.reflects || slices.Contains(Reflective, importPath)
	} else {
		u.ref("." + n.Sel.Name)
		u.typed.noteSelector(name, n.Sel.Name)
		walk(u, n.X)
	}
	if sel := n.Sel.Name; sel == "MethodByName" || sel == "NumMethod" || (sel == "Method" || sel == "Methods") && u.file.imports["reflect"] != "" {
		u.file.outline.Reflects, u.reflects = true, true
	}
}

// declaration walks a node that declares names in the current block, and reports whether it was one.
func (u *uses) declaration(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.AssignStmt:
		if n.Tok != token.DEFINE {
			return false
		}
		walk(u, n.Rhs...)
		if len(n.Lhs) == 1 && len(n.Rhs) == 1 {
			declareAs(u, u.typeOfValue(n.Rhs[0]), n.Lhs...)
		} else {
			declare(u, n.Lhs...)
		}
	case *ast.ValueSpec:
		walk(u, n.Type)
		walk(u, n.Values...)
		declareAs(u, u.typeRef(n.Type), n.Names...)
	case *ast.TypeSpec:
		declare(u, n.Name)
		defer u.leave(len(u.locals))
		if n.TypeParams != nil {
			u.declareFields(true, n.TypeParams)
			walk(u, n.TypeParams)
		}
		walk(u, n.Type)
	default:
		return false
	}
	return true
}

// block walks a node whose names end with it, and reports whether it was one.
func (u *uses) block(node ast.Node) bool {
	defer u.leave(len(u.locals))
	switch n := node.(type) {
	case *ast.FuncDecl:
		if n.Recv != nil && len(n.Recv.List) > 0 {
			name, params := receiver(n.Recv.List[0].Type)
			u.ref(name)
			declare(u, params...)
		}
		u.declareFields(true, n.Type.TypeParams)
		walk(u, n.Type)
		u.declareFields(false, n.Recv, n.Type.Params, n.Type.Results)
		if n.Body != nil {
			walk(u, n.Body)
		}
	case *ast.FuncLit:
		walk(u, n.Type)
		u.declareFields(false, n.Type.Params, n.Type.Results)
		outside := u.building // the body does not run just because the literal is evaluated
		walk(u, n.Body)
		u.building = outside
	case *ast.BlockStmt:
		walk(u, n.List...)
	case *ast.IfStmt:
		walk[ast.Node](u, n.Init, n.Cond, n.Body, n.Else)
	case *ast.ForStmt:
		walk[ast.Node](u, n.Init, n.Cond, n.Post, n.Body)
	case *ast.RangeStmt:
		walk(u, n.X)
		if n.Tok == token.DEFINE {
			declare(u, n.Key, n.Value)
		}
		walk[ast.Node](u, n.Key, n.Value, n.Body)
	case *ast.SwitchStmt:
		walk[ast.Node](u, n.Init, n.Tag, n.Body)
	case *ast.TypeSwitchStmt:
		walk(u, n.Init)
		for _, clause := range n.Body.List { // the switch's variable does not hide the types of its cases
			if clause, ok := clause.(*ast.CaseClause); ok {
				walk(u, clause.List...)
			}
		}
		walk[ast.Node](u, n.Assign, n.Body)
	case *ast.CaseClause:
		walk(u, n.List...)
		walk(u, n.Body...)
	case *ast.CommClause:
		walk(u, n.Comm)
		walk(u, n.Body...)
	default:
		return false
	}
	return true
}
