// Package scope works out which lines a change puts up for mutation, and what it does to the tests.
package scope

import (
	"cmp"
	"context"
	"go/build"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// The values of --test-changes.
const (
	CompareTests = "compare"
	TestsByFile  = "file"
	IgnoreTests  = "off"
)

// Options says how to read a change.
type Options struct {
	TestChanges string         // "" means CompareTests
	Build       *build.Context // the platform and tags of the run; nil means this machine's
}

// Change is the change from a merge base to the working tree.
type Change struct {
	Scope      *pb.Scope
	Base, Head *snapshot.Snapshot
	// Tests lists the changed files that tests may be made of: test files, their helpers and their data.
	Tests []TestFile
	// TestsAlone says that no other Go code changed.
	TestsAlone bool

	repo  *git.Repo
	build build.Context
	*sources
}

// Diff reads the change from the merge base of ref and HEAD to the working tree.
func Diff(ctx context.Context, repo *git.Repo, ref string, o Options) (c *Change, err error) {
	revision := ref
	if !snapshot.IsRevision(ref) {
		revision += "^{commit}" // a branch that happens to have a snapshot's name
	}
	c = &Change{repo: repo, build: *cmp.Or(o.Build, &build.Default)}
	if c.Base, c.Head, err = (snapshot.Range{Base: revision, Head: snapshot.Worktree, MergeBase: true}).Load(ctx, repo, snapshot.All); err != nil {
		return nil, err
	}
	changes := snapshot.Diff(c.Base, c.Head)
	if c.sources, err = readSources(ctx, c.Base, c.Head, changes); err != nil {
		return nil, err
	}

	c.Scope, c.TestsAlone = &pb.Scope{Ref: ref, MergeBase: c.Base.Name}, true
	inScope, book := Lines{}, account.Book{}
	for _, edit := range c.edits {
		name := cmp.Or(edit.New, edit.Old)
		switchedOn := c.switchesOn(edit)
		if c.touches(edit) || switchedOn {
			c.Scope.ChangedFiles++
		}
		if isTest(name) || isTestdata(name) {
			continue
		}
		switch {
		case edit.Old == "" || switchedOn:
			inScope[name] = []git.Span{WholeFile}
		case edit.New != "":
			inScope[name] = c.after[name].codeIn(edit.Hunks)
		}
		c.enterCode(book, edit, inScope[name])
		c.TestsAlone = c.TestsAlone && !switchedOn && !c.altersCode(edit)
	}
	if err := c.findTests(ctx, changes); err != nil {
		return nil, err
	}
	c.enterTests(book, o.TestChanges)
	if o.TestChanges == TestsByFile {
		if err := c.addTestedFiles(ctx, inScope); err != nil {
			return nil, err
		}
	}
	if o.TestChanges == TestsByFile || o.TestChanges == IgnoreTests {
		c.Tests = nil
	}
	if c.Scope.Notes, err = c.loosenings(ctx); err != nil {
		return nil, err
	}
	c.Scope.Account, c.Scope.OldCode = book.Close(), c.oldCode()
	c.Scope.Packages, err = inScope.Packages(repo.Root)
	return c, err
}

// addTestedFiles puts in scope the file that each changed test file is named after, or failing that the functions that it refers to.
func (c *Change) addTestedFiles(ctx context.Context, inScope Lines) error {
	var orphans []string
	for _, edit := range c.edits {
		if !isTest(cmp.Or(edit.New, edit.Old)) || !c.altersCode(edit) {
			continue
		}
		for _, test := range []string{edit.Old, edit.New} {
			subject := strings.TrimSuffix(test, "_test.go") + ".go"
			if _, ok := c.Head.Find(subject); ok && test != "" {
				inScope[subject] = append(inScope[subject], WholeFile)
			} else if test != "" {
				orphans = append(orphans, test)
			}
		}
	}
	return inScope.addReferred(ctx, c.Base, c.Head, orphans)
}

// Referred returns the functions that the changed tests refer to themselves, before or after the change.
func (c *Change) Referred(ctx context.Context) (Lines, error) {
	var files []string
	for _, file := range c.Tests {
		files = append(files, file.Path, file.From)
	}
	lines := Lines{}
	return lines, lines.addReferred(ctx, c.Base, c.Head, slices.DeleteFunc(files, func(name string) bool { return !isTest(name) }))
}

func isGo(name string) bool       { return strings.HasSuffix(name, ".go") }
func isTest(name string) bool     { return strings.HasSuffix(name, "_test.go") }
func isTestdata(name string) bool { return strings.Contains("/"+name, "/testdata/") }

// Narrow takes out of a scope the files that keep rejects. The account says that they were left out, and how.
func Narrow(scope *pb.Scope, how string, keep func(path string) bool) {
	scope.Packages = slices.DeleteFunc(scope.Packages, func(pkg *pb.PackageScope) bool {
		pkg.Files = slices.DeleteFunc(pkg.Files, func(file *pb.FileScope) bool { return !keep(file.Path) })
		return len(pkg.Files) == 0
	})
	scope.OldCode = slices.DeleteFunc(scope.OldCode, func(old *pb.OldCode) bool { return !keep(old.Path) })
	book := account.Open(scope.Account)
	book.Revise(func(path string, fate account.Fate) account.Fate {
		if fate.Outcome == pb.ChangedLines_NO_MUTANT && !keep(path) {
			return account.Fate{Outcome: pb.ChangedLines_LEFT_OUT, Reason: how}
		}
		return fate
	})
	scope.Account = book.Close()
}
