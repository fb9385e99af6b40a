package main

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/compare"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// buildDiff is a diff run under Bazel or Please. It has one build, of the working tree, so the base's verdicts must
// come from a stored report, and the build must take in the unchanged lines that the comparison will ask about.
type buildDiff struct {
	*change
	request buildsystem.Request
	mutated *pb.Scope    // the changed lines, and those of the comparison
	base    compare.Side // nil if there is nothing to compare, or no report
	account account.Run
}

// startBuildDiff reads the change, and works out which lines the build must mutate.
func (p *project) startBuildDiff(ctx context.Context, request buildsystem.Request, settings []byte) (*buildDiff, error) {
	repo, err := git.Open(ctx, request.Root)
	if err != nil {
		return nil, err
	}
	platform, err := p.platform(ctx, p.goTestFlags(nil))
	if err != nil {
		return nil, err
	}
	d := &buildDiff{request: request}
	if d.account, err = p.accountRun(); err != nil {
		return nil, err
	}
	if d.change, err = p.readChange(ctx, repo, p.config.Run.Diff, platform); err != nil {
		return nil, err
	}
	lines, err := d.linesToCompare(ctx, settings)
	if err != nil {
		return nil, err
	}
	d.mutated = &pb.Scope{Ref: d.Scope.Ref, MergeBase: d.Scope.MergeBase}
	d.mutated.Packages, err = scope.LinesOf(d.Scope).With(lines).Packages(repo.Root)
	return d, err
}

// linesToCompare finds the base's report, and returns the lines that the comparison needs verdicts on.
func (d *buildDiff) linesToCompare(ctx context.Context, settings []byte) (scope.Lines, error) {
	if !d.tests.Needed() {
		return nil, nil
	}
	checkout, err := d.checkout()
	if err != nil {
		return nil, err
	}
	keep := func(name string) bool { return checkout.Keep(name) && d.leftOut(name) == "" }
	reports, err := d.reports().All()
	if err != nil {
		return nil, err
	}
	if d.base, err = d.storedBase(ctx, reports, settings, keep); d.base == nil {
		return nil, err
	}
	lines, err := d.tests.LinesAtRisk(ctx, d.base)
	if err != nil || !d.tests.Alone() {
		return lines.Where(keep), err
	}
	named, err := d.namedCode(ctx, keep)
	return lines.Where(keep).With(named), err
}

func (d *buildDiff) leftOut(name string) string {
	from, _ := filepath.Rel(d.request.Root, d.dir) // The workspace was found from there.
	if _, inside := d.request.InWorkspace(name); !inside {
		return "it is outside the workspace"
	} else if !d.request.Names(name, filepath.ToSlash(from)) {
		return "the target patterns leave it out"
	}
	return ""
}

// finish turns the report of the build into that of a diff run.
func (d *buildDiff) finish(ctx context.Context, report *pb.Report, built action.Built) error {
	all, changed := compare.MutantsOf(report), scope.LinesOf(d.Scope)
	report.Files = all.On(changed)
	report.Notes = slices.DeleteFunc(report.Notes, func(note *pb.Note) bool { return changed[note.Path] == nil })
	report.Diff, report.Notes = account.DiffOf(d.Scope), account.Notes(append(report.Notes, d.Scope.Notes...))

	run := d.account
	run.Files, run.LeftOut = report.Files, d.leftOut
	run.Unbuilt = func(name string) string {
		if built[name] {
			return ""
		}
		return cmp.Or(d.Obstacle(name), built.Obstacle(name))
	}
	report.Diff.Account = account.Settle(d.Scope.Account, run)
	if d.base == nil {
		system := report.Settings.BuildSystem
		report.Diff.Account = d.tests.Enter(report.Diff.Account,
			"there is no stored report of the merge base; make one there with 'mutcone "+system+"' and 'mutcone report merge'")
		return nil
	}
	// A probe on an unchanged line is in no full run.
	head := all.Where(func(at compare.Place, _ compare.Mutant) bool { return at.Mutator != account.ProbeMutator })
	result, err := d.tests.Kills(ctx, d.base, compare.Finished(head))
	if err == nil {
		d.addComparison(report, result, true)
	}
	return err
}
