package mutate_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/needs"
)

var seeds = flag.Uint64("seeds", 2, "how many random programs to rewrite")

var nothing = regexp.MustCompile(`^$`)

func TestRewriteTrickyCode(t *testing.T) { checkRewrite(t, read(t, "tricky.go.txt")) }

func TestRewriteRandomPrograms(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkRewrite(t, generate(seed, 8)) })
	}
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// checkRewrite builds one program that holds the original, the instrumented code, and a copy of each
// exported function for each plain patch to it. testdata/compare.go.txt says what that program checks.
func checkRewrite(t *testing.T, src string) {
	needs.Program(t, "go")
	support := mutate.Source{Path: "support.go", Content: []byte(read(t, "support.go.txt"))}
	changed := []*pb.LineRange{{First: 1, Last: uint32(strings.Count(src, "\n"))}} // so that statements get probes too
	out, err := mutate.Package(input(support, mutate.Source{Path: "code.go", Content: []byte(src), Mutable: true, Lines: changed}), mutate.Options{AllVariants: true})
	if err != nil || len(out.Errors) > 0 {
		t.Fatal(err, out.Errors)
	}
	if got, want := strings.Count(string(out.Rewritten["code.go"]), "\n"), strings.Count(src, "\n"); got != want {
		t.Errorf("the instrumented file has %d lines, not %d", got, want)
	}
	var patches, cases strings.Builder
	for _, m := range out.Catalogue.Files[0].Mutants {
		patched := mutate.Apply([]byte(src), m)
		label := fmt.Sprintf("line %d: %s", m.Line, describe(src, []*pb.Mutant{m}))
		check, _ := mutate.Package(input(support, mutate.Source{Path: "code.go", Content: patched, Mutable: true}), mutate.Options{Function: nothing})
		if len(check.Errors) > 0 {
			t.Errorf("%s does not compile: %v", label, check.Errors)
			continue
		}
		equivalent := m.Verdict.GetReason() == "equivalent"
		if !ast.IsExported(m.Function) || m.Switch == nil && !equivalent {
			continue
		}
		fmt.Fprintf(&patches, "func M%s%s\n", m.Id, strings.TrimPrefix(declaration(t, patched, m.Function), "func "+m.Function))
		fmt.Fprintf(&cases, "{%q, erase(original.%[2]s), erase(original.M%s), erase(instrumented.%[2]s), %[4]d, %d, %d},\n",
			label, m.Function, m.Id, m.Switch.GetSite(), m.Switch.GetVariant(), m.Switch.GetInfectionBits())
	}
	files := map[string]string{
		"go.mod":                  "module example.com\ngo 1.24\n",
		"main.go":                 fmt.Sprintf("%s\nconst sites = %d\nvar cases = []mutant{\n%s}\n", read(t, "compare.go.txt"), out.Catalogue.Sites, &cases),
		"hook/set.go":             read(t, "set.go.txt"),
		"original/code.go":        src + patches.String(),
		"original/support.go":     string(support.Content),
		"instrumented/code.go":    string(out.Rewritten["code.go"]),
		"instrumented/support.go": string(support.Content),
	}
	names, _ := fs.Glob(hook.Source, "*")
	for _, name := range names {
		data, _ := hook.Source.ReadFile(name)
		files["hook/"+name] = string(data)
	}
	dir := t.TempDir()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "go", "run", "-trimpath", "-gcflags=example.com/...=-N -l -dwarf=false", ".")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if want := fmt.Sprintf("%d agree\n", strings.Count(cases.String(), "\n")); err != nil || string(output) != want || cases.Len() == 0 {
		t.Errorf("%v\n%s\nwant %s", err, output, want)
	}
}

func declaration(t *testing.T, src []byte, name string) string {
	file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == name {
			return string(src[fn.Pos()-file.FileStart : fn.End()-file.FileStart])
		}
	}
	t.Fatal("no function", name)
	return ""
}
