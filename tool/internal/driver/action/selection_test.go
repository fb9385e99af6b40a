package action

import (
	"os"
	"slices"
	"testing"
)

func TestSelection(t *testing.T) {
	t.Chdir(t.TempDir())
	const source = "package p\nfunc Unreadable() int { return future() }\nfunc Sum(a, b int) bool { return a+b > a }\n"
	if err := os.WriteFile("p.go", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	rewrite := Rewrite{ImportPath: "p", Sources: []Source{{Path: "p.go", Mutable: true}}, GOOS: "linux", GOARCH: "amd64", Catalogue: "catalogue"}
	if err := rewrite.Do(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		selection Selection
		want      []string
	}{
		{Selection{Mutators: []string{"arithmetic"}}, []string{"unreadable code", "arithmetic"}},
		{Selection{Mutators: []string{"comparison"}, Function: "^Sum$"}, []string{"comparison", "comparison"}},
		{Selection{Function: "^Unreadable$"}, []string{"unreadable code"}},
		{Selection{Mutants: []string{"no such id"}}, nil},
		{Selection{Excludes: []string{`^sub/p\.go$`}, Prefix: "sub/"}, nil},
	} {
		catalogues, err := c.selection.read([]string{rewrite.Catalogue})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, mutant := range catalogues[0].Files[0].Mutants {
			got = append(got, mutant.Mutator)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v keeps %q, want %q", c.selection, got, c.want)
		}
	}
}
