// Package buildsystem holds what the Bazel and Please drivers share: what they are asked, and how they call their program.
package buildsystem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// Request says what a build system is to mutate.
type Request struct {
	Root     string   // of the build system's workspace
	Patterns []string // the targets to mutate; none means all
	Tests    string   // whose tests may kill: "", "own" or a target pattern
	Labels   []string // if not nil, only the tests among these targets may kill
	Flags    []string // for the build
	// Scope waits for the lines to mutate, so that a driver can do other work first. Nil lines mean every line.
	Scope func() (*pb.Scope, error)

	action.Planting
	Selection action.Selection
	Shards    int

	SkipTests []string
	Sandbox   sandbox.Settings
}

// Outcome is what a build system made of a Request.
type Outcome struct {
	Files   []string // catalogues and results
	LeftOut []action.LeftOut
	Notes   []*pb.Note
}

// UsageError is a fault in a Request.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// OwnTests is the value of Request.Tests that keeps each package to its own tests.
const OwnTests = "own"

// Targets returns the patterns of the targets to mutate.
func (r Request) Targets() []string {
	if len(r.Patterns) == 0 {
		return []string{"//..."}
	}
	return r.Patterns
}

// TestTargets returns the patterns of the tests that may kill.
func (r Request) TestTargets() []string {
	switch r.Tests {
	case "":
		return []string{"//..."}
	case OwnTests:
		return r.Targets()
	}
	// mutcone.yaml may spell it for the go command.
	return []string{strings.TrimPrefix(r.Tests, "./")}
}

// InWorkspace turns a path from the repository root into one from Root.
func (r Request) InWorkspace(name string) (rest string, inside bool) {
	return strings.CutPrefix(name, r.Selection.Prefix)
}

// FilesOf returns those files of a scope that are in the workspace, from Root.
func (r Request) FilesOf(scope *pb.Scope) (files []string) {
	for _, pkg := range scope.GetPackages() {
		for _, file := range pkg.Files {
			if name, inside := r.InWorkspace(file.Path); inside {
				files = append(files, name)
			}
		}
	}
	return files
}

// Names reports whether the patterns take in the folder of a file, given from the repository root. from is the folder
// where they were typed, from Root. It goes by folders, since a file that no target holds is in no pattern's answer.
func (r Request) Names(file, from string) (named bool) {
	file, inside := r.InWorkspace(file)
	if !inside {
		return false
	}
	for _, pattern := range r.Targets() {
		pattern, negative := strings.CutPrefix(pattern, "-")
		folder, target, _ := strings.Cut(pattern, ":")
		if rest, absolute := strings.CutPrefix(strings.TrimLeft(folder, "@"), "//"); absolute {
			folder = rest
		} else {
			folder = path.Join(from, folder)
		}
		folder, tree := strings.CutSuffix(folder, "...")
		folder = path.Clean(folder)
		whole := tree || slices.Contains([]string{"all", "*", "all-targets"}, target)
		if (path.Dir(file) == folder || tree && (folder == "." || strings.HasPrefix(file, folder+"/"))) && (whole || !negative) {
			named = !negative
		}
	}
	return named
}

// FindRoot returns the nearest folder, from dir up, that holds a file with one of the names.
func FindRoot(dir string, names ...string) (string, error) {
	for at := dir; ; at = filepath.Dir(at) {
		if FirstFile(at, names...) != "" {
			return at, nil
		}
		if at == filepath.Dir(at) {
			return "", fmt.Errorf("found no %s in %s or above it; run this inside the workspace", strings.Join(names, " or "), dir)
		}
	}
}

// OwningPackage returns the package of the nearest build file above a file, which is given from root. The root's package is "".
func OwningPackage(root, file string, buildFiles []string) (pkg string, ok bool) {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if FirstFile(filepath.Join(root, filepath.FromSlash(dir)), buildFiles...) != "" {
			return strings.TrimPrefix(path.Join("/", dir), "/"), true
		} else if dir == "." {
			return "", false
		}
	}
}

// FirstFile returns the path of the first of names that is a file in dir, or "".
func FirstFile(dir string, names ...string) string {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// Program is a build system's command.
type Program struct {
	Name   string
	Dir    string
	Stdin  string
	Stderr io.Writer
}

// Lines runs the program and returns the lines that it prints.
func (p Program) Lines(ctx context.Context, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, p.Name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = p.Dir, strings.NewReader(p.Stdin), p.Stderr
	// An interrupt lets it stop its actions; a kill would leave them running.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 30 * time.Second
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is not on PATH; install it, or set the program in mutcone.yaml or with --program", p.Name)
	} else if err != nil {
		command := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		return nil, fmt.Errorf("%s %s: %w", p.Name, args[command], err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}
