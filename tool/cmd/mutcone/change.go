package main

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/compare"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/filter"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// change is what a diff run works on, under any driver.
type change struct {
	*scope.Change
	*project
	repo    *git.Repo
	planner *plan.Planner
	tests   *compare.Tests
}

const byFilters = "--include or --exclude leaves it out"

// readChange reads the change since ref, less the files that the user's filters leave out.
func (p *project) readChange(ctx context.Context, repo *git.Repo, ref string, platform *build.Context) (*change, error) {
	checkout, err := p.checkout()
	if err != nil {
		return nil, err
	}
	c := &change{project: p, repo: repo}
	if c.planner, err = p.newPlanner(repo); err != nil {
		return nil, err
	}
	if c.Change, err = scope.Diff(ctx, repo, ref, scope.Options{TestChanges: p.config.Run.TestChanges, Build: platform}); err != nil {
		return nil, err
	}
	scope.Narrow(c.Scope, byFilters, checkout.Keep)
	c.tests, err = compare.Select(ctx, c.planner, c.Change)
	_ = c.planner.Save() // A checkout may be read-only.
	return c, plannerError(err)
}

func (p *project) newPlanner(repo *git.Repo) (*plan.Planner, error) {
	options, err := p.planOptions()
	if err != nil {
		return nil, usageError(err)
	}
	return plan.New(repo, options), nil
}

func plannerError(err error) error {
	if _, wrong := errors.AsType[plan.InputError](err); wrong {
		return usageError(err)
	}
	return err
}

// platform returns the build that the go command makes with some flags of go test. Without a go command it is this machine's.
func (p *project) platform(ctx context.Context, testFlags []string) (*build.Context, error) {
	platform := build.Default
	env, err := gocmd.ReadEnv(ctx, p.dir)
	if err == nil {
		platform.GOOS, platform.GOARCH, platform.CgoEnabled = env.GOOS, env.GOARCH, env.CGO_ENABLED == "1"
	}
	flags, err := gocmd.ParseFlags(env.GOFLAGS, testFlags)
	if err != nil {
		return nil, usageError(err)
	}
	platform.BuildTags = flags.Tags
	return &platform, nil
}

// storedBase returns the base as a stored report with these settings has it, or nil.
func (c *change) storedBase(ctx context.Context, reports []*pb.Report, settings []byte, keep func(string) bool) (compare.Side, error) {
	if !slices.ContainsFunc(reports, func(r *pb.Report) bool { return r.Baseline != nil && r.Commit == c.Scope.MergeBase }) {
		return nil, nil
	}
	code, err := compare.CodeOf(ctx, c.planner, c.Base, c.tests.AtRisk)
	if err != nil {
		return nil, err
	}
	return compare.FindStored(reports, c.Scope.MergeBase, settings, code.Linked.Where(keep)), nil
}

// namedCode returns the code that the changed tests name, for a change of tests alone whose reach cannot be watched.
func (c *change) namedCode(ctx context.Context, keep func(string) bool) (scope.Lines, error) {
	code, err := compare.CodeOf(ctx, c.planner, c.Head, c.tests.Changed)
	if err != nil {
		return nil, err
	}
	return code.Named().Where(keep), nil
}

// addComparison puts what a comparison found in the report of the changed lines.
func (c *change) addComparison(report *pb.Report, result *compare.Result, stored bool) {
	report.Files = merge.JoinFiles(slices.Concat(report.Files, result.Files))
	report.Diff.Comparison = &pb.Comparison{TestsAlone: c.tests.Alone(), NewlyKilled: uint32(result.NewlyKilled), StoredBase: stored}
	report.Diff.Account = c.tests.Enter(report.Diff.Account, "")
}

// accountRun returns the part of a run's account that the settings decide.
func (p *project) accountRun() (run account.Run, err error) {
	if run.Accepted, err = filter.Globs(p.config.Name("run.allow_unbuilt"), p.config.Run.AllowUnbuilt); err != nil {
		return run, usageError(err)
	}
	switch c := p.config.Run; {
	case len(c.Mutants) > 0:
		run.Narrowed = "--mutant"
	case c.Function != "":
		run.Narrowed = "--run"
	case len(c.Mutators) > 0 && !slices.Contains(c.Mutators, "all"):
		run.Narrowed = "--mutators"
	}
	return run, nil
}

// checkIncludes refuses an --include that matches no file, since a slip there would turn every gate off.
func (p *project) checkIncludes(ctx context.Context) error {
	globs := p.config.Run.Include
	if len(globs) == 0 {
		return nil
	}
	if _, err := p.checkout(); err != nil {
		return err
	}
	// The index has the files outside a sparse checkout too.
	if repo, err := git.Open(ctx, p.dir); err == nil {
		files, err := repo.Index(ctx)
		if err != nil {
			return err
		}
		names := make([]string, len(files))
		for i, file := range files {
			names[i] = file.Path
		}
		globs = filter.Unmatched(globs, names)
	}
	_ = fs.WalkDir(os.DirFS(p.root), ".", func(name string, entry fs.DirEntry, err error) error { // An unreadable folder matches nothing.
		switch {
		case len(globs) == 0:
			return fs.SkipAll
		case err != nil || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir():
			globs = filter.Unmatched(globs, []string{name})
		}
		return nil
	})
	if len(globs) > 0 {
		return usageError(fmt.Errorf("%s: %q matches no file; a glob starts at the root, %s, and ** stands for any folders",
			p.config.Name("run.include"), globs[0], filepath.Base(p.root)))
	}
	return nil
}
