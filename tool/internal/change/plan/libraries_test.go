package plan_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

func TestAnUpgradeIsComparedByDeclaration(t *testing.T) {
	const library = "package text\nimport \"fmt\"\nfunc Upper() { fold() }\nfunc fold() {}\nfunc Lower() { fmt.Print() }\ntype Buffer struct{}\nfunc (Buffer) Grow() {}\nfunc NewBuffer() Buffer { return Buffer{} }\n"
	const mod = "module m\nrequire (\nx.io/go-text.v1 v1.0.0\nx.io/web v1.0.0\n)\n"
	all := []string{
		"dependency: m/a.TestBuffer > m/a > go.mod", "dependency: m/a.TestLower > m/a > go.mod", "dependency: m/a.TestUpper > m/a > go.mod",
		"dependency: m/b.TestGet > m/b > go.mod", "dependency: m/b.TestServe > m/b > go.mod",
	}
	edit := func(old, replacement string) files {
		return files{"text.go": strings.Replace(library, old, replacement, 1)}
	}
	cases := []struct {
		version string
		edits   files
		want    []string
	}{
		{"v1.1.0", edit("func fold", "// A comment.\nfunc Unused() {}\nfunc fold"), []string{"nothing"}},
		{"v1.2.0", edit("fold() {}", "fold() { println() }"), []string{
			"dependency: m/a.TestUpper > x.io/go-text.v1.fold", "dependency: m/b.TestServe > x.io/go-text.v1.fold",
		}},
		{"v1.3.0", edit("Grow() {}", "Grow() { println() }"), []string{"dependency: m/a.TestBuffer > x.io/go-text.v1.Buffer.Grow"}},
		{"v1.4.0", edit("func Lower()", "func ToLower()"), []string{"dependency: m/a.TestLower > x.io/go-text.v1.Lower"}},
		{"v1.5.0", edit("func fold", "func init() {}\nfunc fold"), all},
		{"v1.6.0", edit(`"fmt"`, `("fmt"; "image/png")`), all},
		{"v1.7.0", files{"fast.s": "RET"}, all},
		{"v1.8.0", files{"go.mod": "module x.io/go-text.v1\ngo 1.22\n"}, all}, // loop variables mean something else
	}
	modules := fstest.MapFS{
		"x.io/go-text.v1@v1.0.0/text.go": {Data: []byte(library)},
		"x.io/web@v1.0.0/web.go":         {Data: []byte("package web\nimport \"x.io/go-text.v1\"\nfunc Serve() { text.Upper() }\nfunc Get() {}\n")},
	}
	for _, tc := range cases {
		modules["x.io/go-text.v1@"+tc.version+"/text.go"] = &fstest.MapFile{Data: []byte(library)}
		for name, content := range tc.edits {
			modules["x.io/go-text.v1@"+tc.version+"/"+name] = &fstest.MapFile{Data: []byte(content)}
		}
	}
	cache := t.TempDir()
	t.Setenv("GOMODCACHE", cache)
	if err := os.CopyFS(cache, modules); err != nil {
		t.Fatal(err)
	}
	repo := gittest.New(t, files{
		"go.mod":      mod,
		"a/a_test.go": "package a\nimport \"x.io/go-text.v1\"\nfunc TestUpper() { text.Upper() }\nfunc TestLower() { text.Lower() }\nfunc TestBuffer() { text.NewBuffer().Grow() }\n",
		"b/b_test.go": "package b\nimport . \"x.io/web\"\nfunc TestServe() { Serve() }\nfunc TestGet() { Get() }\n",
	})
	for _, tc := range cases {
		t.Run(tc.version, func(t *testing.T) {
			repo.Write(files{"go.mod": strings.Replace(mod, "v1.0.0", tc.version, 1)})
			planned := planThreeWays(t, repo, uncommitted, plan.Options{})
			if expect(t, planned, tc.want...); len(planned.Packages) != 2 || planned.ByPackage != 5 {
				t.Errorf("both packages must be built, and count by package: %v", planned)
			}
		})
	}
}
