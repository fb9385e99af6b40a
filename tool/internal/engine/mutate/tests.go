package mutate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MarkTests returns a test file in which each top-level test first tells the hook that it has begun, or nil if it has no test.
// One probe of a package can then tell which test ran what.
//
//	func TestF(t *testing.T) {   becomes   func TestF(t *testing.T) {Test();
func MarkTests(content []byte, hookPath string) []byte {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", content, parser.SkipObjectResolution)
	if err != nil {
		return nil // The compiler will say what is wrong.
	}
	f := &file{unit: &unit{Input: Input{Hook: hookPath}}, Source: Source{Content: content}, tree: tree, lines: fset.File(tree.FileStart)}
	for _, decl := range tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Body != nil && isTestName(fn.Name.Name) {
			f.insert(fn.Body.Lbrace+1, h+"Test();")
		}
	}
	return f.spliced()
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
