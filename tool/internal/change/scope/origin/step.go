package origin

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A step is a simple statement, a variable of a package, or the head of an if, for, switch or case.
// The blocks and the statements inside it are steps of their own.
type step struct {
	file     int
	function string
	previous *step // in its function, changed or not
	hunk     int   // the first that it has a line in
	lines    []int // where its own code is

	kind    string   // such as "if" or "return"
	decides bool     // it is a condition or a case
	shape   string   // all of its syntax but the names
	names   []string // in the order of the source
	strings []string // its string literals
	logic   []string // its operators, numbers and booleans, sorted
	calls   int      // other than of built-in functions and types

	origin Origin
	source *step // for an added step, the removed one that it comes from
	taken  bool  // a removed step is the source of some other
}

// side is one version of a file.
type side struct {
	steps    []*step
	declared []string // a name is there once for each declaration of it
}

// parse finds nothing in a file that is not valid Go.
func parse(text []byte) (s side) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return s
	}
	for _, decl := range tree.Decls {
		function := ""
		if fn, ok := decl.(*ast.FuncDecl); ok {
			function = fn.Name.Name
		}
		var last *step
		for n := range ast.Preorder(decl) {
			s.declared = append(s.declared, declaredBy(n)...)
			if kind := kindOf(n); kind != "" {
				next := newStep(fset, n, kind, function)
				next.previous, last = last, next
				s.steps = append(s.steps, next)
			}
		}
	}
	return s
}

// kindOf returns "" for a node that is no step.
func kindOf(n ast.Node) string {
	switch n := n.(type) {
	case *ast.BlockStmt, *ast.DeclStmt, *ast.LabeledStmt, *ast.EmptyStmt:
		return ""
	case *ast.ValueSpec, *ast.AssignStmt, *ast.ExprStmt:
		return "simple"
	case *ast.BranchStmt:
		return n.Tok.String()
	case ast.Stmt:
		return fmt.Sprintf("%T", n)
	}
	return ""
}

func newStep(fset *token.FileSet, root ast.Node, kind, function string) *step {
	s := &step{kind: kind, function: function}
	switch root.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.CaseClause:
		s.decides = true
	}
	var shape strings.Builder
	ast.Inspect(root, func(n ast.Node) bool {
		if _, nested := n.(ast.Stmt); n == nil || nested && n != root {
			return false
		}
		first := fset.PositionFor(n.Pos(), false).Line
		s.lines = append(s.lines, first)
		if literal, ok := n.(*ast.BasicLit); ok {
			for i := range strings.Count(literal.Value, "\n") {
				s.lines = append(s.lines, first+1+i)
			}
		}
		shape.WriteString(s.read(n) + " ")
		return true
	})
	s.shape = shape.String()
	slices.Sort(s.logic)
	slices.Sort(s.lines)
	s.lines = slices.Compact(s.lines)
	return s
}

// read notes a node's names, strings and logic, and returns its part of the shape.
func (s *step) read(n ast.Node) string {
	logic := func(word string) string {
		s.logic = append(s.logic, word)
		return word
	}
	switch n := n.(type) {
	case *ast.Ident:
		if slices.Contains([]string{"true", "false", "min", "max"}, n.Name) || s.decides && types.Universe.Lookup(n.Name) != nil {
			return logic(n.Name)
		}
		s.names = append(s.names, n.Name)
	case *ast.BasicLit:
		value := constant.MakeFromLiteral(n.Value, n.Kind, 0).ExactString() // 0600 is 0o600
		if n.Kind != token.STRING || s.decides {
			return logic(value)
		}
		s.strings = append(s.strings, value)
		return value
	case *ast.BinaryExpr:
		return logic(n.Op.String())
	case *ast.UnaryExpr:
		if n.Op != token.AND {
			return logic("unary " + n.Op.String())
		}
	case *ast.IncDecStmt:
		return logic(n.Tok.String())
	case *ast.AssignStmt:
		if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
			return logic(n.Tok.String())
		}
		return n.Tok.String()
	case *ast.BranchStmt:
		return n.Tok.String()
	case *ast.SliceExpr:
		return logic(fmt.Sprint("slice", n.Low != nil, n.High != nil))
	case *ast.CaseClause:
		return logic(fmt.Sprint("case", len(n.List)))
	case *ast.CallExpr:
		if id, ok := n.Fun.(*ast.Ident); !ok || types.Universe.Lookup(id.Name) == nil {
			s.calls++
		}
		return fmt.Sprint("call", len(n.Args))
	}
	return fmt.Sprintf("%T", n)
}

// declaredBy returns the names that a node brings into scope.
func declaredBy(n ast.Node) (names []string) {
	var idents []*ast.Ident
	var defined []ast.Expr
	switch n := n.(type) {
	case *ast.FuncDecl:
		idents = []*ast.Ident{n.Name}
	case *ast.TypeSpec:
		idents = []*ast.Ident{n.Name}
	case *ast.Field:
		idents = n.Names
	case *ast.ValueSpec:
		idents = n.Names
	case *ast.ImportSpec:
		if n.Name == nil {
			quoted := n.Path.Value
			return []string{quoted[max(strings.LastIndexByte(quoted, '/'), 0)+1 : len(quoted)-1]}
		}
		idents = []*ast.Ident{n.Name}
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			defined = n.Lhs
		}
	case *ast.RangeStmt:
		defined = []ast.Expr{n.Key, n.Value}
	}
	for _, e := range defined {
		if id, ok := e.(*ast.Ident); ok {
			names = append(names, id.Name)
		}
	}
	for _, id := range idents {
		names = append(names, id.Name)
	}
	return names
}
