package roots

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

var update = flag.Bool("update", false, "add what this Go's standard library has to the lists in standard.go")

// TestStandardLibrary fails when a new Go release adds a package or an interface method. Run it with -update then.
func TestStandardLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	src := filepath.Join(strings.TrimSpace(string(out)), "src")
	missing := map[string][]string{}
	err = fs.WalkDir(os.DirFS(src), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "cmd" || entry.Name() == "testdata" || entry.Name()[0] == '_' && entry.IsDir() {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || !strings.Contains(name, "/") {
			return nil
		}
		if top, _, _ := strings.Cut(name, "/"); top != "vendor" && top != "internal" && !IsStandard(top) {
			missing["standardRoots"] = append(missing["standardRoots"], top)
		}
		for _, method := range interfaceMethods(t, filepath.Join(src, name)) {
			if name, arity, _ := strings.Cut(method, "/"); !IsStandardMethod(name, arity) {
				missing["standardMethods"] = append(missing["standardMethods"], method)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for list, words := range missing {
		if *update {
			extend(t, list, words)
		} else {
			t.Errorf("%s lacks %v; run this test with -update", list, words)
		}
	}
}

var declaresInterface = regexp.MustCompile(`interface ?\{[^}]`)

func interfaceMethods(t *testing.T, name string) (methods []string) {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if !declaresInterface.Match(content) {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if node, ok := node.(*ast.InterfaceType); ok {
			for _, field := range node.Methods.List {
				if signature, ok := field.Type.(*ast.FuncType); ok && len(field.Names) == 1 && field.Names[0].IsExported() {
					methods = append(methods, field.Names[0].Name+"/"+symbol.Arity(signature))
				}
			}
		}
	}
	return methods
}

func extend(t *testing.T, list string, words []string) {
	t.Helper()
	source, err := os.ReadFile("standard.go")
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(source), list+" = set(`")
	old, after, _ := strings.Cut(rest, "`")
	words = append(words, strings.Fields(old)...)
	slices.Sort(words)
	wrapped := regexp.MustCompile(`(.{1,120}) `).ReplaceAllString(strings.Join(slices.Compact(words), " ")+" ", "$1\n")
	if err := os.WriteFile("standard.go", []byte(before+list+" = set(`\n"+wrapped+"`"+after), 0o600); err != nil {
		t.Fatal(err)
	}
}
