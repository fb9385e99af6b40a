package mutate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MarkTests returns a test file in which each top-level test first tells the hook that it has begun, or nil if it needs no change.
// One probe of a package can then tell which test ran what.
//
//	func TestF(t *testing.T) {   becomes   func TestF(t *testing.T) {Test();
//
// With rerunPath, which is the import path of package rerun, one process can also run the tests many times:
//
//	func TestF(t *testing.T) {   becomes   func TestF(t *testing.T) {Test(); if Serve(t) { return };
//	t.Run("a", func(t *testing.T) {})   becomes   t.Run("a", Guard(func(t *testing.T) {}))
func MarkTests(content []byte, hookPath, rerunPath string) []byte {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", content, parser.SkipObjectResolution)
	if err != nil {
		return nil // The compiler will say what is wrong.
	}
	f := &file{unit: &unit{Input: Input{Hook: hookPath}}, Source: Source{Content: content}, tree: tree, lines: fset.File(tree.FileStart)}
	var registered string
	for _, decl := range tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Body != nil && isTestName(fn.Name.Name) {
			mark := h + "Test();"
			if pausesAtOnce(fn) {
				mark = h + "ParallelTest();"
			}
			if rerunPath != "" && strings.HasPrefix(fn.Name.Name, "Test") {
				mark += "if " + rerunName + ".Serve(" + firstParameter(fn) + ") { return };"
				registered += fmt.Sprintf("%s.Register(%q, %[2]s);", rerunName, fn.Name.Name)
			}
			f.insert(fn.Body.Lbrace+1, mark)
		}
	}
	if registered == "" {
		return f.spliced()
	}
	f.guardSubtests()
	f.insert(tree.Name.End(), fmt.Sprintf("; import %s %q", rerunName, rerunPath))
	return fmt.Appendf(f.spliced(), "\nfunc init() {%s}\n", registered)
}

func pausesAtOnce(fn *ast.FuncDecl) bool {
	if len(fn.Body.List) == 0 {
		return false
	}
	first, ok := fn.Body.List[0].(*ast.ExprStmt)
	return ok && types.ExprString(first.X) == firstParameter(fn)+".Parallel()"
}

func firstParameter(fn *ast.FuncDecl) string {
	if list := fn.Type.Params.List; len(list) > 0 && len(list[0].Names) > 0 && list[0].Names[0].Name != "_" {
		return list[0].Names[0].Name
	}
	return "nil"
}

const rerunName = hookName + "_rerun"

func (f *file) guardSubtests() {
	if !slices.ContainsFunc(f.tree.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == `"testing"` && i.Name == nil }) {
		return
	}
	for n := range ast.Preorder(f.tree) {
		call, _ := n.(*ast.CallExpr)
		if call == nil || len(call.Args) != 2 {
			continue
		}
		method, _ := call.Fun.(*ast.SelectorExpr)
		subtest, _ := call.Args[1].(*ast.FuncLit)
		if method != nil && method.Sel.Name == "Run" && subtest != nil && subtest.Type.Results == nil &&
			subtest.Type.Params.NumFields() == 1 && types.ExprString(subtest.Type.Params.List[0].Type) == "*testing.T" {
			f.wrap(subtest.Pos(), subtest.End(), rerunName+".Guard(", ")")
		}
	}
}

// isTestName reports whether go test takes a function of this name for a test, a fuzz target or an example.
func isTestName(name string) bool {
	for _, kind := range []string{"Test", "Fuzz", "Example"} {
		if rest, ok := strings.CutPrefix(name, kind); ok {
			next, _ := utf8.DecodeRuneInString(rest)
			return !unicode.IsLower(next) && name != "TestMain"
		}
	}
	return false
}
