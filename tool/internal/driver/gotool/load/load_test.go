package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tree writes files into a new folder, and returns it.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// testersOf returns the folders of the tests that are asked about the query's first package.
func testersOf(t *testing.T, q Query) (dirs []string) {
	t.Helper()
	graph, err := Load(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, tester := range graph.Subjects[0].Testers {
		dirs = append(dirs, tester.Rel)
	}
	return dirs
}

func TestWhichTestsMayStartTheGoCommand(t *testing.T) {
	t.Setenv("GOWORK", "off")
	const always, ifNamed, never = "always", "if --tests names it", "never"
	cases := []struct{ body, asked string }{
		{`exec.Command("go", "build", "m/app")`, always},
		{`helper.Build()`, always},
		{`helper.Make()`, always},
		{`new(helper.Tools).Install()`, always},
		{`helper.Start(helper.Go, "run", "m/app")`, always},
		{`helper.Start("./scripts/build.sh")`, always},
		{`exec.Command("sh", "-c", "cd .. && go run ./app")`, always},
		{`exec.Command("make", "-C", "..")`, always},
		{`exec.Command("../scripts/build")`, always},
		{`exec.Command("python3", "build.py")`, always},
		{`exec.Command(os.Getenv("BUILDER"))`, always},
		{`exec.Command("sh", "-c", "echo hi")`, ifNamed},
		{`exec.Command("git", "status")`, ifNamed},
		{`exec.Command(os.Args[0])`, ifNamed},
		{`helper.Start("vim")`, ifNamed},
		{`helper.Name("go")`, never},
		{`_ = helper.Tools{}`, never},
	}
	// Nothing is compiled, so imports may go unused.
	files := map[string]string{"go.mod": "module m\n", "app/main.go": "package main", "helper/helper.go": `package helper; import "os/exec"
		const Go = "go"
		func Start(name string, args ...string) { exec.Command(name, args...).Run() }
		func Build() { exec.Command(Go, "build").Run() }
		func Make() { Start("make") }
		func Name(string) {}
		type Tools struct{}
		func (Tools) Install() { Start(Go, "install") }`}
	for i, tc := range cases {
		files[fmt.Sprintf("t%d/t_test.go", i)] = `package t; import ("os"; "os/exec"; "testing"; "m/helper"); func TestT(t *testing.T) { ` + tc.body + ` }`
	}
	root := tree(t, files)
	q := Query{Root: root, Dir: root, Patterns: []string{"./app"}}
	byDefault := testersOf(t, q)
	q.Tests = "./..."
	whenNamed := testersOf(t, q)
	for i, tc := range cases {
		got, dir := never, fmt.Sprint("t", i)
		if slices.Contains(byDefault, dir) {
			got = always
		} else if slices.Contains(whenNamed, dir) {
			got = ifNamed
		}
		if got != tc.asked {
			t.Errorf("%s: it is asked %s, want %s", tc.body, got, tc.asked)
		}
	}
}

func TestWorkspaces(t *testing.T) {
	t.Setenv("GOFLAGS", "-mod=readonly")
	for name, tc := range map[string]struct{ file, content, gowork string }{
		"use":              {"repo/go.work", "use (\n./app\n./lib\n)", "auto"},
		"replace":          {"repo/go.work", "use ./app\nreplace x.test/lib => ./lib", "auto"},
		"above":            {"go.work", "use (\n./repo/app\n./repo/lib\n)", "auto"},
		"named by GOWORK":  {"repo/ci/all.work", "use (\n../app\n../lib\n)", "repo/ci/all.work"},
		"out and in again": {"repo/go.work", "use ./app\nreplace x.test/lib => ../repo/lib", "auto"},
	} {
		top := tree(t, map[string]string{
			tc.file: "go 1.22\n" + tc.content + "\n", "repo/lib/go.mod": "module x.test/lib\n", "repo/lib/lib.go": "package lib",
			"repo/app/go.mod":      "module x.test/app\n",
			"repo/app/app_test.go": `package app; import _ "x.test/lib"`,
		})
		if strings.Contains(tc.content, "replace") {
			if err := os.WriteFile(filepath.Join(top, "repo/app/go.mod"), []byte("module x.test/app\nrequire x.test/lib v0.0.0\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if t.Setenv("GOWORK", tc.gowork); tc.gowork != "auto" {
			t.Setenv("GOWORK", filepath.Join(top, tc.gowork))
		}
		root := filepath.Join(top, "repo")
		if got := testersOf(t, Query{Root: root, Dir: root, Only: []string{"lib"}}); !slices.Equal(got, []string{"app"}) {
			t.Errorf("%s: the tests of %q are asked, want those of app", name, got)
		}
	}
}
