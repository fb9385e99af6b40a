package gotool

import (
	"context"
	"errors"
	"runtime"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// ErrUsage marks an error that is the fault of the options.
var ErrUsage = errors.New("wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

// Run loads, mutates and tests. If ctx ends first, it returns the finished verdicts together with the error.
func Run(ctx context.Context, o Options) (_ *pb.Report, err error) {
	if o.Parallel <= 0 {
		o.Parallel = runtime.GOMAXPROCS(0)
	}
	start := time.Now()
	planting, err := o.planting()
	if err := errors.Join(err, trial.CheckSkipTests(o.SkipTests)); err != nil {
		return nil, usageError{err}
	}
	if o.Scope != nil && len(o.Scope.Packages) == 0 {
		return newLedger(nil, o.Shard, o.Observer).report(), nil
	}
	if o.History != nil {
		go cache.OwnVersion()
	}
	env, err := gocmd.ReadEnv(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	scratch, err := sandbox.NewScratch(env.GOTMPDIR)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()

	loaded, err := loadPackages(ctx, o, env, scratch.Dir)
	if err != nil {
		return nil, err
	}
	past := openHistory(o, env, start)
	subjects, err := plant(ctx, o, loaded, planting, past)
	if err != nil {
		return nil, err
	}
	shard, err := narrow(subjects, o)
	if err != nil {
		return nil, usageError{err}
	}
	book := newLedger(subjects, shard, o.Observer)
	if o.Estimate {
		return book.estimate(), nil
	}
	if done := past.recall(book); !done {
		err = testAll(ctx, o, loaded, subjects, scratch, book, past)
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	report := book.report()
	if o.Budget != nil && errors.Is(context.Cause(ctx), ErrBudget) {
		ctx = context.WithoutCancel(ctx)
	}
	if ctx.Err() == nil {
		if err := explain(ctx, report, book.allSkips(), o.Reach); err != nil && ctx.Err() == nil {
			return nil, err
		}
	}
	if past.seal(report, book); o.Budget != nil && report.Incomplete && ctx.Err() == nil && !book.failedFast {
		report = o.Budget.sample(report, book)
	}
	return report, ctx.Err()
}
