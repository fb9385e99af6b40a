// Package buildsystem holds what the Bazel and Please drivers share: what they are asked, and how they call their program.
package buildsystem

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
)

// Request says what a build system is to mutate.
type Request struct {
	Root     string    // of the build system's workspace
	Patterns []string  // the targets to mutate; none means all
	Tests    string    // whose tests may kill: "", "own" or a target pattern
	Flags    []string  // for the build
	Scope    *pb.Scope // nil means every line

	action.Planting
	Selection action.Selection
	Shards    int
}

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
func (r Request) InWorkspace(path string) (rest string, inside bool) {
	return strings.CutPrefix(path, r.Selection.Prefix)
}

// CheckSeen fails if a file in scope is in no library of the build, since its lines would pass unjudged.
// Patterns leave files out on purpose, and so do build constraints and the folders that the go command skips.
func (r Request) CheckSeen(seen func(path string) bool) error {
	if len(r.Patterns) > 0 {
		return nil
	}
	var missing []string
	for _, pkg := range r.Scope.GetPackages() {
		for _, file := range pkg.Files {
			path, inside := r.InWorkspace(file.Path)
			if !inside || seen(file.Path) || skippedFolder.MatchString(path) {
				continue
			}
			if built, err := build.Default.MatchFile(filepath.Split(filepath.Join(r.Root, path))); built || err != nil {
				missing = append(missing, strconv.Quote(file.Path))
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("no library that mutcone can mutate holds the changed %s; update the BUILD files, or use --exclude", strings.Join(missing, ", "))
	}
	return nil
}

var skippedFolder = regexp.MustCompile(`(^|/)(testdata|vendor|[._][^/]*)/`)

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
		return nil, fmt.Errorf("%s is not on PATH; install it, or name it with --program", p.Name)
	} else if err != nil {
		return nil, fmt.Errorf("%s %s: %w", p.Name, args[0], err)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' }), nil
}
