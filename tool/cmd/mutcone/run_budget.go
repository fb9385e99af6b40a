package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// withBudget returns the context and the budget of a run. Without the setting, the budget is nil.
func (p *project) withBudget(ctx context.Context) (context.Context, context.CancelFunc, *gotool.Budget, error) {
	text := p.config.Run.Budget
	if text == "" || p.config.Run.Estimate {
		return ctx, func() {}, nil, nil
	}
	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return nil, nil, nil, usageError(fmt.Errorf("%s: %q is not a length of time, such as 90s or 10m", p.config.Name("run.budget"), text))
	}
	// The end of the budget is kept for stopping the tests, and for storing and printing the report.
	reserve := min(length/10, 5*time.Second)
	ctx, cancel := context.WithTimeoutCause(ctx, length-reserve, gotool.ErrBudget)
	return ctx, cancel, &gotool.Budget{}, nil
}

// editedFirst makes a budget start with the lines that have not been committed.
func editedFirst(ctx context.Context, repo *git.Repo, budget *gotool.Budget) error {
	edits, err := scope.Diff(ctx, repo, "HEAD", scope.Options{TestChanges: "off"})
	if err != nil {
		return err
	}
	lines := scope.LinesOf(edits.Scope)
	budget.First = func(path string, line uint32) bool { return lines.Overlap(path, line, line) }
	return nil
}

func ranOut(ctx context.Context) bool { return errors.Is(context.Cause(ctx), gotool.ErrBudget) }

// nothingTested is the report of a run whose budget ended before its mutants were known.
func (p *project) nothingTested() *pb.Report {
	report := &pb.Report{FormatVersion: merge.FormatVersion, Sample: &pb.Sample{}}
	if ref := p.config.Run.Diff; ref != "" {
		report.Diff = &pb.Diff{Ref: ref}
	}
	return report
}
