package finding

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// A Test is a test function. Its place is unknown if the checkout is not at hand.
type Test struct {
	*pb.Test
	Path string
	Line int

	uses map[string]bool // the names in its body
}

// A Locator finds tests in a checkout.
type Locator struct {
	checkout fs.FS
	byDir    map[string][]Test
}

// NewLocator takes nil for a checkout that is not at hand.
func NewLocator(checkout fs.FS) *Locator { return &Locator{checkout, map[string][]Test{}} }

// Nearest returns the test that is the best one to extend or copy for a finding. It may find none.
func (l *Locator) Nearest(f *Finding) (best Test, ok bool) {
	function := lastName(f.Lead.Function)
	receiver, _, _ := strings.Cut(f.Lead.Function, ".") // or the function itself
	ran := func(t Test) bool {
		return slices.ContainsFunc(f.nearby, func(r *pb.Test) bool { return r.GetPackage() == t.Package && r.GetName() == t.Name })
	}
	// A verdict names only the first few tests that ran.
	allNamed := f.Lead.Verdict.TestCount > 0 && int(f.Lead.Verdict.TestCount) <= len(f.Lead.Verdict.Tests)
	most := 0
	for _, t := range l.candidates(f) {
		score := 0
		for points, holds := range []bool{
			t.Path == strings.TrimSuffix(f.File.Path, ".go")+"_test.go",
			t.Package == f.File.ImportPath && ran(t),
			ran(t),
			t.Package == f.File.ImportPath && strings.Contains(strings.ToLower(t.Name), strings.ToLower(function)) && (ran(t) || len(function) > 3),
			t.uses[function] && (ran(t) || t.uses[receiver]),
			t.Name == f.Lead.BaseKiller.GetName() && t.Package == f.Lead.BaseKiller.GetPackage(),
		} {
			if holds {
				score += 1 << points
			}
		}
		if score > most && (ran(t) || !allNamed) {
			best, most = t, score
		}
	}
	return best, most > 0
}

// candidates returns the tests of the finding's package, and those of others that ran its code.
func (l *Locator) candidates(f *Finding) []Test {
	dir := path.Dir(f.File.Path)
	all := slices.Clone(l.testsIn(dir, f.File.ImportPath))
	// Within one module, import paths differ as folders do.
	prefix, aligned := strings.CutSuffix(f.File.ImportPath, strings.TrimSuffix("/"+dir, "/."))
	for _, ran := range f.nearby {
		if ran.GetName() == "" {
			continue
		}
		tests := all
		if rest, below := strings.CutPrefix(ran.Package+"/", prefix+"/"); aligned && below {
			tests = l.testsIn(path.Clean(rest), ran.Package)
		}
		if i := slices.IndexFunc(tests, func(t Test) bool { return t.Package == ran.Package && t.Name == ran.Name }); i < 0 {
			all = append(all, Test{Test: ran})
		} else if ran.Package != f.File.ImportPath {
			all = append(all, tests[i])
		}
	}
	return all
}

func (l *Locator) testsIn(dir, importPath string) []Test {
	tests, known := l.byDir[dir]
	if known || l.checkout == nil {
		return tests
	}
	entries, _ := fs.ReadDir(l.checkout, dir) // What cannot be read is left without a place.
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); strings.HasSuffix(name, "_test.go") {
			content, _ := fs.ReadFile(l.checkout, name)
			tests = append(tests, parseTests(name, importPath, content)...)
		}
	}
	l.byDir[dir] = tests
	return tests
}

func parseTests(name, importPath string, content []byte) (tests []Test) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", string(content), parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	for _, decl := range tree.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Recv != nil || fn.Body == nil || fn.Name.Name == "TestMain" ||
			!slices.ContainsFunc([]string{"Test", "Fuzz", "Example"}, func(kind string) bool { return strings.HasPrefix(fn.Name.Name, kind) }) {
			continue
		}
		t := Test{&pb.Test{Package: importPath, Name: fn.Name.Name}, name, fset.PositionFor(fn.Pos(), false).Line, map[string]bool{}}
		for n := range ast.Preorder(fn.Body) {
			if id, ok := n.(*ast.Ident); ok {
				t.uses[id.Name] = true
			}
		}
		tests = append(tests, t)
	}
	return tests
}
