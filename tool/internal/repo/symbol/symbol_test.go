package symbol_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// program writes random code in which locals of every kind hide the package's own names a, b and c.
func program(random *rand.Rand) string {
	forms := []string{
		"_ = N", "N := N; _ = N", "var N, N = N, N", "const N = N", "type N struct{ N *N }", "N = N", "_ = map[int]int{N: N}",
		"{ S }", "if N := N; N > 0 { S } else { S }", "for N := N; N > 0; N++ { S }", "for N, N := range N { S }", "for N = range N { S }",
		"switch N := N; N { case N: S; default: S }", "switch N := any(N).(type) { case N: S }", "select { case N := <-N: S; default: S }",
		"func(N N) (N N) { S }(N)", "N: for { S; break N }",
	}
	text := "package p\nvar a, b int\ntype c int\nfunc f[N any](N N) { S }\nfunc (N c) m(N N) { S }\n"
	for depth := 0; strings.Contains(text, "S"); depth++ {
		statement := "_ = N"
		if depth < 12 {
			statement = forms[random.IntN(len(forms))] + "; " + forms[random.IntN(len(forms))]
		}
		text = strings.Replace(text, "S", statement, 1)
	}
	return strings.Map(func(r rune) rune {
		if r == 'N' {
			return 'a' + random.Int32N(3)
		}
		return r
	}, text)
}

// Whatever the type checker takes for a use of a package-level name must be among the declaration's references.
func TestNoUseIsTakenForALocal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	compared := 0
	for range 1000 {
		source, fset := program(random), token.NewFileSet()
		file, err := parser.ParseFile(fset, "", source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err, source)
		}
		info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
		pkg, _ := (&types.Config{Error: func(error) {}}).Check("p", fset, []*ast.File{file}, info) // it resolves names despite errors
		_, symbols := symbol.Parse([]byte(source), false)
		for id, object := range info.Uses {
			for _, s := range symbols.Symbols {
				if object.Parent() != pkg.Scope() || int(s.FirstLine) != fset.Position(id.Pos()).Line {
					continue
				}
				compared++
				if !slices.Contains(strings.Fields(strings.ReplaceAll(s.Refs, ":", "")), id.Name) {
					t.Fatalf("%s at %s is not in %q:\n%s", id.Name, fset.Position(id.Pos()), s.Refs, source)
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d uses were compared", compared)
	}
}

// FuzzParse checks that any bytes give a result that can be cached.
func FuzzParse(f *testing.F) {
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			f.Fatal(err)
		}
		for end := len(source); end > 0; end -= 211 {
			f.Add(source[:end])
		}
	}
	f.Add([]byte("package p\nimport _ \"\\xff\"\n//go:linkname \n//go:embed \"\xff\nvar a, b = new(), make()\nfunc () m() { _ = \"a\\xff/b\" + \" \" }\nconst c"))
	f.Fuzz(func(t *testing.T, source []byte) {
		outline, symbols := symbol.Parse(source, true)
		for _, message := range []proto.Message{outline, symbols} {
			if _, err := proto.Marshal(message); err != nil {
				t.Fatal(err)
			}
		}
	})
}
