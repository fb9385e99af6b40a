package scope

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// onlyAdds reports whether a file of test code keeps all that it had, and gains nothing that could alter an old test.
// It may gain declarations, and its tests may gain cases, and statements at their end.
func onlyAdds(before, after []byte) bool {
	before, oldCases := withoutCases(before)
	after, cases := withoutCases(after)
	for text, n := range oldCases {
		if cases[text] < n {
			return false
		}
	}
	after = withoutNewEndings(before, after)
	oldOutline, old := symbol.Parse(before, true)
	outline, current := symbol.Parse(after, true)
	if outline.SyntaxError != "" || len(before) > 0 && (oldOutline.SyntaxError != "" || oldOutline.PackageName != outline.PackageName) {
		return false
	}
	added := slices.Clone(current.Symbols)
	for _, s := range old.Symbols {
		i := slices.IndexFunc(added, func(a *pb.Symbol) bool { return a.Name == s.Name && a.Hash == s.Hash })
		if i < 0 {
			return false
		}
		added = slices.Delete(added, i, i+1)
	}
	// An init or a TestMain runs ahead of the old tests, and a method of an old type may be a suite's set-up.
	return !slices.ContainsFunc(added, func(s *pb.Symbol) bool {
		newType := func(t *pb.Symbol) bool { return t.Kind == pb.Symbol_TYPE && t.Name == s.Receiver }
		return s.Starts && s.Kind == pb.Symbol_FUNC ||
			s.Kind == pb.Symbol_METHOD && symbol.TargetKind(s.Name) != symbol.Test && !slices.ContainsFunc(added, newType)
	})
}

// withoutCases blanks out the cases of a file's tests, and counts them by their test and their code.
func withoutCases(text []byte) (rest []byte, cases map[string]int) {
	rest, cases = append([]byte{}, text...), map[string]int{}
	tree, err := parser.ParseFile(token.NewFileSet(), "", rest, parser.SkipObjectResolution)
	if err != nil {
		return rest, cases
	}
	shared := map[string]ast.Expr{}
	for _, decl := range tree.Decls {
		addVariables(shared, decl)
	}
	for _, decl := range tree.Decls {
		test, ok := decl.(*ast.FuncDecl)
		if !ok || !isTestFunction(test) {
			continue
		}
		for _, n := range casesOf(test.Body, maps.Clone(shared)) {
			from, to := int(n.Pos()-tree.FileStart), int(n.End()-tree.FileStart)
			cases[test.Name.Name+" "+tokens(text[from:to])]++
			if to < len(text) && text[to] == ',' {
				to++
			}
			copy(rest[from:to], bytes.Repeat([]byte(" "), to-from))
		}
	}
	return rest, cases
}

// withoutNewEndings blanks out, in after, what each test has beyond as many statements as it had before. Those are as good as a new test,
// unless the test has left something to run after them.
func withoutNewEndings(before, after []byte) []byte {
	lengths := map[string]int{}
	for _, test := range testsIn(before) {
		lengths[test.Name.Name] = len(test.Body.List)
	}
	for _, test := range testsIn(after) {
		if n, list := lengths[test.Name.Name], test.Body.List; n > 0 && n < len(list) && !runsLater(test.Body) {
			from, to := int(list[n].Pos())-1, int(test.Body.Rbrace)-1
			copy(after[from:to], bytes.Repeat([]byte(" "), to-from))
		}
	}
	return after
}

// testsIn returns nothing for a file that cannot be parsed. A position in the result is an offset plus one.
func testsIn(text []byte) (tests []*ast.FuncDecl) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, decl := range tree.Decls {
		if test, ok := decl.(*ast.FuncDecl); ok && isTestFunction(test) && test.Recv == nil && strings.HasPrefix(test.Name.Name, "Test") {
			tests = append(tests, test)
		}
	}
	return tests
}

func isTestFunction(fn *ast.FuncDecl) bool {
	return fn.Body != nil && symbol.TargetKind(fn.Name.Name) == symbol.Test && fn.Name.Name != "TestMain"
}

// runsLater reports whether some of a test's code may run after its last statement.
func runsLater(body *ast.BlockStmt) bool {
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.DeferStmt, *ast.GoStmt, *ast.LabeledStmt:
			return true
		case *ast.CallExpr:
			if calls(n, "Cleanup") || calls(n, "Parallel") {
				return true
			}
		}
	}
	return false
}

// casesOf returns the subtests that a test starts, and the rows of the tables that it goes through from end to end.
// It looks no deeper than the test's own statements. tables starts with the file's variables.
func casesOf(body *ast.BlockStmt, tables map[string]ast.Expr) (cases []ast.Node) {
	for _, statement := range body.List {
		switch s := statement.(type) {
		case *ast.ExprStmt:
			if call, ok := s.X.(*ast.CallExpr); ok && calls(call, "Run") && len(call.Args) == 2 {
				if _, literal := call.Args[1].(*ast.FuncLit); literal && !mentionsSkip(call) {
					cases = append(cases, s)
				}
			}
		case *ast.AssignStmt:
			if name, ok := s.Lhs[0].(*ast.Ident); ok {
				tables[name.Name] = s.Rhs[0]
			}
		case *ast.DeclStmt:
			addVariables(tables, s.Decl)
		case *ast.RangeStmt:
			source := s.X
			if name, ok := source.(*ast.Ident); ok {
				source = tables[name.Name]
			}
			if table, ok := source.(*ast.CompositeLit); ok && !mayEndEarly(s.Body) {
				for _, row := range table.Elts {
					cases = append(cases, row)
				}
			}
		}
	}
	return cases
}

func addVariables(values map[string]ast.Expr, decl ast.Decl) {
	if decl, ok := decl.(*ast.GenDecl); ok {
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok && len(spec.Values) > 0 {
				values[spec.Names[0].Name] = spec.Values[0]
			}
		}
	}
}

func calls(call *ast.CallExpr, prefix string) bool {
	selector, ok := call.Fun.(*ast.SelectorExpr)
	return ok && strings.HasPrefix(selector.Sel.Name, prefix)
}

func mentionsSkip(n ast.Node) bool {
	for n := range ast.Preorder(n) {
		if call, ok := n.(*ast.CallExpr); ok && calls(call, "Skip") {
			return true
		}
	}
	return false
}

// mayEndEarly reports whether one round of a loop could keep the later ones from running, without failing the test.
func mayEndEarly(body *ast.BlockStmt) bool {
	early := mentionsSkip(body)
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			early = true
		case *ast.BranchStmt:
			early = early || n.Tok != token.CONTINUE
		}
		_, literal := n.(*ast.FuncLit)
		return !literal
	})
	return early
}

// tokens returns code without its comments and layout.
func tokens(code []byte) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	var words []string
	for _, tok, word := s.Scan(); tok != token.EOF; _, tok, word = s.Scan() {
		words = append(words, tok.String(), word)
	}
	return strings.Join(words, " ")
}
