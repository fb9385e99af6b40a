// Package git is the one place that calls the git program. It asks only for output that the user's
// configuration cannot change, and never writes to the repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

	sha256 bool // objects are named by SHA-256, not SHA-1
}

// Open finds the working tree that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := output(command(ctx, dir, "rev-parse", "--show-object-format", "--show-toplevel"))
	if err != nil {
		if text := err.Error(); strings.Contains(text, "not a git repository") || strings.Contains(text, "must be run in a work tree") {
			abs, _ := filepath.Abs(dir)
			return nil, fmt.Errorf("%s is %w; run mutcone inside a checkout, or start one with `git init`", abs, ErrNotRepository)
		}
		return nil, err
	}
	format, top, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	root, err := filepath.EvalSymlinks(filepath.FromSlash(top))
	if err != nil {
		return nil, err
	}
	return &Repo{Root: root, sha256: format == "sha256"}, nil
}

func command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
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
	out, err := output(command(ctx, r.Root, args...))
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
