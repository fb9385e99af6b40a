package main

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/compare"
	"github.com/mutcone/mutcone/tool/internal/driver/gocompare"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/progress"
)

// diffRun is a run --diff with the go command.
type diffRun struct {
	*change
	options  gotool.Options
	settings []byte
	roots    *roots.Set
	account  account.Run
}

// startDiff gives the options of a run the scope and the cone of a change.
func (p *project) startDiff(ctx context.Context, c *change, o *gotool.Options, settings []byte) (d *diffRun, err error) {
	o.Reach = c.reach(c.Head)
	d = &diffRun{change: c, options: *o, settings: settings}
	if d.account, err = p.accountRun(); err != nil {
		return nil, err
	}
	if d.roots, err = c.planner.Roots(ctx, c.Head); err != nil {
		return nil, err
	}
	o.Scope = &pb.Scope{Packages: c.Scope.Packages}
	switch {
	case o.Estimate && c.tests.Alone():
		lines, err := c.namedCode(ctx, d.keeps)
		if err != nil {
			return nil, err
		}
		o.Scope.Packages, err = lines.Packages(p.root)
		return d, err
	case !o.Estimate && len(o.Scope.Packages) > 0:
		o.Cone, err = o.Reach(ctx, o.Scope)
	}
	return d, err
}

// named reports whether the package patterns, if there are any, take in a file.
func (d *diffRun) named(name string) bool {
	dir := path.Dir(name)
	root, _ := d.roots.Of(dir)
	return len(d.options.Patterns) == 0 || load.Names(d.options.Patterns, d.dir, filepath.Join(d.root, dir), root.ImportPath(dir))
}

func (d *diffRun) keeps(name string) bool { return d.options.Keep(name) && d.named(name) }

// dropReachedProbes leaves the coverage probes that found nothing to the cache, and counts them.
func dropReachedProbes(report *pb.Report) int {
	kept, dropped := merge.WithoutReachedProbes(report)
	if dropped > 0 && !report.Estimate {
		whole := merge.WithFiles(report, report.Files)
		whole.Runs, report.Runs = nil, append(report.Runs, whole)
	}
	report.Files = kept.Files
	return dropped
}

// settle turns the report of the changed lines into that of a diff run. It returns how many probes it took out.
func (d *diffRun) settle(report *pb.Report, built map[string]bool) (dropped int) {
	dropped = dropReachedProbes(report)
	run := d.account
	if run.Files = report.Files; report.Sample != nil {
		run.Narrowed = "--budget"
	}
	run.LeftOut = func(name string) string {
		if d.named(name) {
			return ""
		}
		return "the package patterns leave it out"
	}
	run.Unbuilt = func(name string) string {
		if built[name] {
			return ""
		}
		return d.whyUnbuilt(name)
	}
	report.Diff.Account = account.Settle(d.Scope.Account, run)
	return dropped
}

func (d *diffRun) whyUnbuilt(name string) string {
	module := d.roots.Module(path.Dir(name))
	switch obstacle := d.Obstacle(name); {
	case obstacle != "":
		return obstacle
	case !slices.Contains(d.roots.Modules(), module):
		return "it is in no module"
	case d.roots.Hidden(path.Dir(name)):
		return "the go command passes over its folder"
	case len(d.options.Patterns) > 0 && module != ".":
		return "it is in the nested module " + module + ", which the package patterns do not enter"
	}
	return "the go command lists it in no package"
}

// compareTests adds the lost kills to a report. It returns how many of the verdicts that it adds came from the cache.
func (d *diffRun) compareTests(ctx context.Context, report *pb.Report, earlier []*pb.Report, meter *progress.Meter) (cached int, err error) {
	if obstacle := d.obstacle(report); obstacle != "" || !d.tests.Needed() {
		report.Diff.Account = d.tests.Enter(report.Diff.Account, obstacle)
		if report.Estimate && d.tests.Alone() {
			report.Diff.Comparison = &pb.Comparison{TestsAlone: true}
		}
		return 0, nil
	}
	meter.Compare(d.tests.Count())
	head := d.side(d.Head, slices.Concat(report.Runs, earlier), meter)
	exported := &gocompare.Base{Side: *d.side(d.Base, earlier, silent{meter}), Repo: d.repo}
	defer func() { err = errors.Join(err, exported.Close()) }()
	base, err := d.storedBase(ctx, earlier, d.settings, d.keeps)
	stored := base != nil
	if !stored {
		base = exported
	}

	var result *compare.Result
	if err == nil {
		result, err = d.tests.Kills(ctx, base, head)
	}
	report.Runs = slices.Concat(report.Runs, head.Runs, exported.Runs)
	switch {
	case err != nil && ranOut(ctx):
		tested := uint32(gate.Count(report.Files...).Scored())
		report.Sample = &pb.Sample{Tested: tested, Of: tested}
		report.Diff.Account = d.tests.Enter(report.Diff.Account, gotool.ErrBudget.Error())
		return 0, nil
	case errors.Is(err, gocompare.ErrBase):
		report.Diff.Account = d.tests.Enter(report.Diff.Account, strings.Join(strings.Fields(err.Error()), " "))
		return 0, nil
	case err != nil:
		report.Incomplete = true
		report.Diff.Account = d.tests.Enter(report.Diff.Account, "the comparison did not finish")
		return 0, err
	}
	d.addComparison(report, result, stored)
	if gate.Count(result.Files...).Missed() == 0 { // The skips that are left speak of mutants that the base missed too.
		head.Problems = slices.DeleteFunc(slices.Clone(head.Problems), func(p *pb.Problem) bool { return p.Kind == pb.Problem_SKIPPED })
	}
	report.Problems = merge.Problems(slices.Concat(report.Problems, head.Problems))
	report.Cache = merge.JoinCaches(report.Files, append(slices.Clone(head.Runs), report)...)
	for _, problem := range exported.Problems {
		if problem.Kind == pb.Problem_FAILING {
			report.Notes = append(report.Notes, &pb.Note{Path: d.folderOf(problem.Test.Package), Text: fmt.Sprintf(
				"%s fails in a copy of the base, so the kills that it may have had were not compared", testLabel(problem.Test))})
		}
	}
	if head.Tested { // A later step recalls what an earlier one has just tested.
		return 0, nil
	}
	return gate.Count(result.Files...).Scored(), nil
}

// obstacle says why this run makes no comparison, or returns "".
func (d *diffRun) obstacle(report *pb.Report) string {
	switch o := d.options; {
	case o.Estimate:
		return "an estimate runs nothing"
	case report.Sample != nil:
		return gotool.ErrBudget.Error()
	case report.Incomplete, o.FailFast && slices.ContainsFunc(report.Files, d.hasNewMiss):
		return "the run was stopped early"
	case o.Shard.GetIndex() > 0:
		return "shard 0 compares them"
	case len(o.Mutants) > 0 && !d.tests.Alone():
		return "--mutant chooses the mutants"
	}
	return ""
}

func (d *diffRun) hasNewMiss(file *pb.File) bool {
	return slices.ContainsFunc(file.Mutants, func(m *pb.Mutant) bool { return gate.IsMissed(m.Verdict.GetStatus()) && !d.options.Accepted(m.Id) })
}

func (d *diffRun) side(tree *snapshot.Snapshot, earlier []*pb.Report, observer gotool.Observer) *gocompare.Side {
	o := d.options
	o.Patterns, o.Keep, o.Shard, o.FailFast, o.Observer = nil, d.keeps, nil, false, observer
	o.Budget = nil // Part of a comparison says nothing, so it is not sampled.
	// A probe is for changed statements only.
	o.Mutators, _ = mutate.Chosen(o.Mutators) // The run of the changed lines has refused a wrong name.
	if len(o.Mutators) > 1 {
		o.Mutators = slices.DeleteFunc(o.Mutators, func(name string) bool { return name == account.ProbeMutator })
	}
	if tree != d.Head {
		o.Reach = d.reach(tree)
	}
	return &gocompare.Side{
		Options: o, Tree: tree, Planner: d.planner, Earlier: earlier, Reports: d.reportsDir(),
		WithNeighbours: tree == d.Base, OnlyIfRead: d.tests.OnlyIfRead,
	}
}

func (d *diffRun) folderOf(importPath string) string {
	return append(d.roots.Dirs(importPath), importPath)[0]
}

func testLabel(test *pb.Test) string {
	if test.Name == "" {
		return "the test binary"
	}
	return test.Name
}

// silent shows progress, but not the output of the base's tests, which the user can no longer mend.
type silent struct{ gotool.Observer }

func (silent) Warn(string) {}
