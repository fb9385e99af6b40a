package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrUnknownRef means that a revision names no commit.
var ErrUnknownRef = errors.New("unknown ref")

const unshallow = "this clone is shallow: run `git fetch --unshallow` (in GitHub Actions, check out with `fetch-depth: 0`)"

// Head returns the id of the checked-out commit, or "" before the first commit.
func (r *Repo) Head(ctx context.Context) (string, error) {
	return r.commit(ctx, "HEAD")
}

// commit returns the id of the commit that rev names, or "" if there is none.
func (r *Repo) commit(ctx context.Context, rev string) (string, error) {
	if strings.HasPrefix(rev, ":/") { // a message search would take the suffix below as part of its pattern
		id, err := r.verify(ctx, rev)
		if id == "" {
			return "", err
		}
		rev = id
	}
	return r.verify(ctx, rev+"^{commit}")
}

func (r *Repo) verify(ctx context.Context, rev string) (string, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if exitedWith(err, 1) || strings.HasPrefix(out, "^") {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// Resolve returns the id of the commit that rev names.
func (r *Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, err := r.commit(ctx, rev)
	if id != "" || err != nil {
		return id, err
	}
	remedy := "check the spelling with `git branch --all`, or get it with `git fetch origin`"
	if remote, _ := r.commit(ctx, "origin/"+rev); remote != "" {
		remedy = fmt.Sprintf("use %q, or make the branch with `git branch %s origin/%[2]s`", "origin/"+rev, rev)
	} else if r.shallow(ctx) {
		remedy = unshallow + ", and fetch that ref too"
	} else if head, _ := r.Head(ctx); head == "" {
		remedy = "this branch has no commits yet: make one with `git commit`"
	}
	return "", fmt.Errorf("%w %q; %s", ErrUnknownRef, rev, remedy)
}

// MergeBase returns the id of the best common ancestor of two revisions.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	out, err := r.run(ctx, "merge-base", "--end-of-options", a, b)
	if err == nil {
		return strings.TrimSpace(out), nil
	}
	for _, rev := range []string{a, b} {
		if _, err := r.Resolve(ctx, rev); err != nil {
			return "", err
		}
	}
	if !exitedWith(err, 1) {
		return "", err
	}
	remedy := "their histories are unrelated: pick a ref that this branch started from (see `git log --graph --oneline --all`)"
	if r.shallow(ctx) {
		remedy = unshallow
	}
	return "", fmt.Errorf("no merge base between %q and %q; %s", a, b, remedy)
}

func (r *Repo) shallow(ctx context.Context) bool {
	out, _ := r.run(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(out) == "true"
}

// Commit is a commit and its first parent.
type Commit struct {
	ID, Parent string
}

// Commits lists, oldest first, the commits on the first-parent line of a range such as "v1..main".
// If last is positive it keeps that many of the newest. Commits without a parent are left out.
func (r *Repo) Commits(ctx context.Context, revisions string, last int) ([]Commit, error) {
	args := []string{"rev-list", "--first-parent", "--parents", "--reverse"}
	if last > 0 {
		args = append(args, "--max-count="+strconv.Itoa(last))
	}
	out, err := r.run(ctx, append(args, "--end-of-options", revisions, "--")...)
	var commits []Commit
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); len(ids) > 1 {
			commits = append(commits, Commit{ID: ids[0], Parent: ids[1]})
		}
	}
	return commits, err
}
