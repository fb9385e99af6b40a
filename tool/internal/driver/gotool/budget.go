package gotool

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// ErrBudget is the cause to give the deadline of a run that has a Budget.
var ErrBudget = errors.New("the budget ran out")

// A Budget makes a run test its mutants in an order of which any start is a fair sample, and report that start if time runs out.
// Verdicts that happen to be ready would not do, since a kill is quicker than a survivor.
type Budget struct {
	First func(path string, line uint32) bool // these mutants come before the others; may be nil
}

// grace is how long nearly final verdicts may take once a run is stopped. A budget leaves no time for them.
func grace(ctx context.Context) time.Duration {
	if errors.Is(context.Cause(ctx), ErrBudget) {
		return 0
	}
	return 5 * time.Second
}

// queue returns the mutants that need a test, in the order of their ids, which are hashes.
func (b *Budget) queue(book *ledger) (queue []*entry) {
	for _, entries := range book.bySubject {
		queue = append(queue, entries...)
	}
	rank := func(e *entry) int {
		if b.First != nil && b.First(e.file.Path, e.mutant.Line) {
			return 0
		}
		return 1
	}
	slices.SortFunc(queue, func(x, y *entry) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(x.mutant.Id, y.mutant.Id))
	})
	return queue
}

// spend lets test finish one stretch of the queue after another.
func (b *Budget) spend(ctx context.Context, book *ledger, parallel int, test func() error) error {
	queue := slices.DeleteFunc(b.queue(book), (*entry).finished)
	deadline, _ := ctx.Deadline()
	for size := 2 * parallel; len(queue) > 0 && ctx.Err() == nil; {
		stretch, began := queue[:min(size, len(queue))], time.Now()
		book.admit(stretch)
		if err := test(); err != nil {
			return err
		}
		queue, size = queue[len(stretch):], max(2*parallel, nextStretch(size, time.Since(began), time.Until(deadline)))
	}
	return nil
}

// nextStretch grows the stretches, since each costs some runs without a mutant. It aims at half of the time that is left,
// since one that does not finish adds little to the sample.
func nextStretch(last int, took, left time.Duration) int {
	return int(float64(last) * min(4, left.Seconds()/2/took.Seconds()))
}

// sample cuts a report down to the start of the queue that is finished. The cache keeps the rest.
func (b *Budget) sample(report *pb.Report, book *ledger) *pb.Report {
	sample, beyond := &pb.Sample{}, map[string]bool{}
	for _, e := range b.queue(book) {
		if len(beyond) > 0 || !e.finished() {
			beyond[e.mutant.Id] = true
		}
		if e.mutant.Mutator == account.ProbeMutator && (beyond[e.mutant.Id] || e.verdict().Status != pb.Status_NOT_COVERED) {
			continue // only a probe that finds uncovered code counts as a mutant
		}
		if sample.Of++; len(beyond) == 0 {
			sample.Tested++
		}
	}
	cut := merge.WithFiles(report, nil)
	cut.Sample, cut.Incomplete, cut.Runs = sample, false, []*pb.Report{report}
	for _, file := range report.Files {
		kept := merge.WithMutants(file, slices.DeleteFunc(slices.Clone(file.Mutants), func(m *pb.Mutant) bool { return beyond[m.Id] }))
		if kept.Partial = kept.Partial || len(kept.Mutants) < len(file.Mutants); len(kept.Mutants) > 0 {
			cut.Files = append(cut.Files, kept)
		}
	}
	return cut
}
