package bazel

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestInit(t *testing.T) {
	const (
		module    = "# mine\nbazel_dep( name='rules_go',version = '0.65.0' )"
		workspace = "http_archive(name='io_bazel_rules_go')\n"
		local     = "\nbazel_dep(name = \"rules_mutcone\", dev_dependency = True)\nlocal_path_override(\n    module_name = \"rules_mutcone\",\n    path = \"../m\",\n)\n"
		macro     = "\nload(\"@rules_mutcone//rules:deps.bzl\", \"mutcone_dependencies\")\n\nmutcone_dependencies()\n"
	)
	path, remote := Source{Path: "../m"}, Source{Remote: "file:///m", Commit: "abc"}
	for name, c := range map[string]struct {
		files       map[string]string
		source      Source
		file, added string
	}{
		"no final newline":   {map[string]string{"MODULE.bazel": module}, path, "MODULE.bazel", "\n" + local},
		"byte order mark":    {map[string]string{"MODULE.bazel": "\uFEFF" + module + "\n"}, path, "MODULE.bazel", local},
		"leftover WORKSPACE": {map[string]string{"MODULE.bazel": module + "\n", "WORKSPACE": workspace}, path, "MODULE.bazel", local},
		"CRLF and git": {
			map[string]string{"MODULE.bazel": "module(name = 'm')\r\n"}, remote, "MODULE.bazel",
			"\r\nbazel_dep(name = \"rules_mutcone\", dev_dependency = True)\r\ngit_override(\r\n    module_name = \"rules_mutcone\",\r\n    commit = \"abc\",\r\n    remote = \"file:///m\",\r\n)\r\n",
		},
		"empty MODULE.bazel, and a path with quotes": {
			map[string]string{"MODULE.bazel": "# made by Bazel\n", "WORKSPACE": "my_deps()\n"}, Source{Path: `a") + "\`}, "WORKSPACE",
			"\nlocal_repository(\n    name = \"rules_mutcone\",\n    path = \"a\\\") + \\\"\\\\\",\n)\n" + macro,
		},
		"WORKSPACE.bazel and git": {
			map[string]string{"WORKSPACE.bazel": workspace}, remote, "WORKSPACE.bazel",
			"\nload(\"@bazel_tools//tools/build_defs/repo:git.bzl\", \"git_repository\")\n\ngit_repository(\n    name = \"rules_mutcone\",\n    commit = \"abc\",\n    remote = \"file:///m\",\n)\n" + macro,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := write(t, c.files)
			for _, first := range []bool{true, false} {
				file, changed, err := Init(dir, c.source)
				if err != nil || changed != first || file != filepath.Join(dir, c.file) {
					t.Fatalf("Init = %s, %t, %v", file, changed, err)
				}
				for name, want := range c.files {
					if name == c.file {
						want += c.added
					}
					if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
						t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
					}
				}
			}
		})
	}
}

func TestInitRefuses(t *testing.T) {
	if _, _, err := Init(write(t, map[string]string{"MODULE.bazel": ""}), Source{}); !errors.Is(err, ErrNoSource) {
		t.Errorf("without a source: %v", err)
	}
	for _, content := range []string{"bazel_dep(", `bazel_dep(name = "rules_go", version = "0.54.1")`} {
		dir := write(t, map[string]string{"MODULE.bazel": content})
		_, _, err := Init(dir, Source{Path: "m"})
		if got, _ := os.ReadFile(filepath.Join(dir, "MODULE.bazel")); err == nil || string(got) != content {
			t.Errorf("%q became %q, with the error %v", content, got, err)
		}
	}
}

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
