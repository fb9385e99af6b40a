package gotool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// ErrUsage marks an error that is the fault of the options.
var ErrUsage = errors.New("wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

// runner is one run.
type runner struct {
	Options
	env      gocmd.Env
	graph    *load.Graph
	subjects map[*load.Package]*subject
	asked    map[*load.Tester][]string // where the cone takes only some of a package's tests
	cache    *cache.Cache              // nil without a History
}

// Run mutates and tests. If ctx ends first, it returns the finished verdicts together with the error.
func Run(ctx context.Context, o Options) (_ *pb.Report, err error) {
	if o.Parallel <= 0 {
		o.Parallel = runtime.GOMAXPROCS(0)
	}
	r, start := &runner{Options: o}, time.Now()
	choice, err := r.choice()
	if err != nil {
		return nil, usageError{err}
	}
	if o.Scope != nil && len(o.Scope.Packages) == 0 {
		return newLedger(r).report(), nil
	}
	if o.History != nil {
		go cache.OwnVersion()
	}
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	r.openCache(start)
	if err := r.mutate(ctx, choice); err != nil {
		return nil, err
	}
	if err := r.narrow(); err != nil {
		return nil, usageError{err}
	}
	l := newLedger(r)
	if o.Estimate {
		return l.estimate(), nil
	}
	if l.recall() {
		return l.report(), nil
	}
	scratch, err := sandbox.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(scratch)) }()
	if err := r.test(ctx, l, scratch); ctx.Err() != nil {
		return l.report(), ctx.Err()
	} else if err != nil {
		return nil, err
	}
	return l.report(), nil
}

// choice turns the options that pick mutants into the mutate stage's.
func (r *runner) choice() (c mutate.Options, err error) {
	c = mutate.Options{Mutators: r.Mutators, AllVariants: r.AllVariants, IgnoreCalls: r.IgnoreCalls}
	if r.Function != "" {
		if c.Function, err = regexp.Compile(r.Function); err != nil {
			return c, fmt.Errorf("--run: %w", err)
		}
	}
	c.Keep = func(id string) bool { return len(r.Mutants) == 0 || slices.Contains(r.Mutants, id) }
	return c, mutate.CheckNames(r.Mutators)
}

func (r *runner) load(ctx context.Context) (err error) {
	if r.env, err = gocmd.ReadEnv(ctx, r.Dir); err != nil {
		return err
	}
	q := load.Query{Root: r.Root, Dir: r.Dir, Patterns: r.Patterns, Tests: r.Tests}
	if q.Flags, err = gocmd.ParseFlags(r.env.GOFLAGS, r.GoTestFlags); err != nil {
		return usageError{err}
	}
	for _, p := range r.Scope.GetPackages() {
		q.Only = append(q.Only, p.Dir)
	}
	q.Candidates = r.candidates()
	if r.graph, err = load.Load(ctx, q); err == nil {
		r.keepCone()
	}
	return err
}
