package bazel

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/bazelbuild/buildtools/build"
	"golang.org/x/mod/semver"

	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

const (
	moduleName    = "rules_mutcone"
	oldestRulesGo = "0.55.0" // as in MODULE.bazel
)

// ErrNoSource means that Init must be told where the rules are.
var ErrNoSource = errors.New("rules_mutcone is in no registry, so say where it is: give the path of a checkout of mutcone, or a git URL and --commit")

// Source says where a workspace gets the rules: from Path, or else from Commit of Remote.
type Source struct {
	Path           string // slash-separated; absolute, or relative to the workspace
	Remote, Commit string
}

// Init makes the workspace depend on the rules. It only appends, so what the user wrote keeps every byte.
// It returns the file that declares the dependency, and whether it had to change it.
func Init(workspace string, source Source) (path string, changed bool, err error) {
	file, content, err := dependencyFile(workspace)
	if err != nil {
		return "", false, err
	}
	if file.RuleNamed(moduleName) != nil {
		return file.Path, false, nil
	}
	if source == (Source{}) {
		return "", false, ErrNoSource
	}

	if dep := file.RuleNamed("rules_go"); dep != nil && semver.IsValid("v"+dep.AttrString("version")) && semver.Compare("v"+dep.AttrString("version"), "v"+oldestRulesGo) < 0 {
		return "", false, fmt.Errorf("%s asks for rules_go %s, which adding %s would raise to %s; upgrade rules_go first",
			filepath.Base(file.Path), dep.AttrString("version"), moduleName, oldestRulesGo)
	}

	text := append([]byte("\n"), build.Format(&build.File{Type: file.Type, Stmt: statements(file, source)})...)
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		text = append([]byte("\n"), text...)
	}
	if bytes.Contains(content, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	out, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return "", false, err
	}
	_, err = out.Write(text)
	return file.Path, true, errors.Join(err, out.Close())
}

// dependencyFile picks the file that brings in rules_go. Bazel 7 leaves an empty MODULE.bazel beside a WORKSPACE
// that is still in use, and a migration leaves the opposite.
func dependencyFile(workspace string) (*build.File, []byte, error) {
	var chosen *build.File
	var chosenContent []byte
	for _, path := range []string{buildsystem.FirstFile(workspace, moduleFile), buildsystem.FirstFile(workspace, workspaceFiles...)} {
		if path == "" {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		file, err := build.Parse(path, bytes.TrimPrefix(content, []byte("\uFEFF")))
		if err != nil {
			return nil, nil, fmt.Errorf("%w; mend %s first", err, filepath.Base(path))
		}
		if slices.ContainsFunc([]string{"rules_go", "io_bazel_rules_go"}, func(name string) bool { return file.RuleNamed(name) != nil }) {
			return file, content, nil
		}
		// rules_go may come in through a macro or an include.
		if chosen == nil || len(chosen.Rules("")) == 0 {
			chosen, chosenContent = file, content
		}
	}
	if chosen == nil {
		return nil, nil, fmt.Errorf("%s has no MODULE.bazel or WORKSPACE", workspace)
	}
	return chosen, chosenContent, nil
}

func statements(file *build.File, source Source) []build.Expr {
	origin := []build.Expr{argument("remote", source.Remote), argument("commit", source.Commit)}
	if source.Path != "" {
		origin = []build.Expr{argument("path", source.Path)}
	}
	if file.Type == build.TypeModule {
		override := "git_override"
		if source.Path != "" {
			override = "local_path_override"
		}
		return []build.Expr{
			call("bazel_dep", argument("name", moduleName), &build.AssignExpr{LHS: ident("dev_dependency"), Op: "=", RHS: ident("True")}),
			call(override, append(origin, argument("module_name", moduleName))...),
		}
	}

	origin = append(origin, argument("name", moduleName))
	repository := []build.Expr{call("local_repository", origin...)}
	if source.Path == "" {
		repository = []build.Expr{load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository"), call("git_repository", origin...)}
	}
	return append(repository, load("@"+moduleName+"//rules:deps.bzl", "mutcone_dependencies"), call("mutcone_dependencies"))
}

func ident(name string) *build.Ident { return &build.Ident{Name: name} }

func call(function string, arguments ...build.Expr) build.Expr {
	return &build.CallExpr{X: ident(function), List: arguments}
}

func argument(name, value string) build.Expr {
	return &build.AssignExpr{LHS: ident(name), Op: "=", RHS: &build.StringExpr{Value: value}}
}

func load(module, name string) build.Expr {
	names := []*build.Ident{ident(name)}
	return &build.LoadStmt{Module: &build.StringExpr{Value: module}, From: names, To: names, ForceCompact: true}
}
