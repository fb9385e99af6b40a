// Package git is the one place that calls the git program. It asks only for output that the user's
// configuration cannot change, and never writes to the repository.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// ErrNotRepository means that a folder is not inside a git working tree.
	ErrNotRepository = errors.New("not a git repository")
	// ErrNotInstalled means that the git program cannot be found.
	ErrNotInstalled = errors.New("git is not on PATH; install it from https://git-scm.com/downloads")
)

// Repo is a git working tree.
type Repo struct {
	// Root is the top of the working tree, absolute and free of symlinks.
	Root string

	sha256   bool     // objects are named by SHA-256, not SHA-1
	location []string // the variables that lead git to this repository, where Root alone does not
}

// Open finds the working tree that holds dir.
//
// Git gives a hook GIT_DIR, which makes whichever folder the hook has entered pass for the top of the working tree.
// So GIT_DIR counts only if dir is in no repository without it.
func Open(ctx context.Context, dir string) (*Repo, error) {
	r, err := open(ctx, dir, nil)
	if gitDir := os.Getenv("GIT_DIR"); errors.Is(err, ErrNotRepository) && gitDir != "" {
		return open(ctx, dir, []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + cmp.Or(os.Getenv("GIT_WORK_TREE"), ".")})
	}
	return r, err
}

func open(ctx context.Context, dir string, location []string) (*Repo, error) {
	cmd := command(ctx, dir, "rev-parse", "--show-object-format", "--absolute-git-dir", "--show-toplevel")
	cmd.Env = append(cmd.Env, location...)
	out, err := output(cmd)
	if err != nil {
		if text := err.Error(); strings.Contains(text, "not a git repository") || strings.Contains(text, "must be run in a work tree") {
			abs, _ := filepath.Abs(dir)
			return nil, fmt.Errorf("%s is %w; run mutcone inside a checkout, or start one with `git init`", abs, ErrNotRepository)
		}
		return nil, err
	}
	format, paths, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	gitDir, top, _ := strings.Cut(paths, "\n")
	r := &Repo{sha256: format == "sha256"}
	if r.Root, err = filepath.EvalSymlinks(filepath.FromSlash(top)); err != nil {
		return nil, err
	}
	if location != nil {
		r.location = []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + r.Root}
	}
	if index := r.chosenIndex(gitDir); index != "" {
		r.location = append(r.location, "GIT_INDEX_FILE="+index)
	}
	return r, nil
}

// chosenIndex returns GIT_INDEX_FILE, unless that belongs to another repository. During git commit -a it holds what will be committed.
func (r *Repo) chosenIndex(gitDir string) string {
	index := os.Getenv("GIT_INDEX_FILE")
	if index == "" {
		return ""
	}
	if !filepath.IsAbs(index) {
		index = filepath.Join(r.Root, index)
	}
	if _, err := os.Stat(index); err != nil {
		return ""
	}
	beside, err := os.Stat(filepath.Join(filepath.Dir(index), "HEAD"))
	if own, _ := os.Stat(filepath.Join(gitDir, "HEAD")); err == nil && !os.SameFile(beside, own) {
		return ""
	}
	return index
}

var locationVariable = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX)=`)

// command returns git as it would run outside any hook.
func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), locationVariable.MatchString), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return cmd
}

func (r *Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, r.Root, args...)
	cmd.Env = append(cmd.Env, r.location...)
	return cmd
}

// output runs cmd and puts git's own words in the error.
func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	return out, describe(cmd, err, &stderr)
}

func describe(cmd *exec.Cmd, err error, stderr *bytes.Buffer) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return ErrNotInstalled
	default:
		return fmt.Errorf("git %s: %s (%w)", cmd.Args[1], bytes.TrimSpace(stderr.Bytes()), err)
	}
}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	out, err := output(r.command(ctx, args...))
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return string(out), err
}

// exitedWith reports whether git ran and ended with the given status.
func exitedWith(err error, status int) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == status
}
