package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Tests are one package's tests, whichever way they are built.
type Tests struct {
	Pool    *Pool
	Package string // its import path
	Dir     string // where they run: slash-separated and relative to the checkout
	Flags   Flags
	// SkipTests holds globs over "TestName" and "importpath.TestName", for the tests to set aside.
	SkipTests []string
	Observe   bool // keep a log of what they read

	habits sandbox.Habits
	mu     sync.Mutex
	seen   Observed
	copied bool // a plain build must be of the copy, since they use the real checkout by its absolute path
}

// Observed is what the tests have been seen to use, in all their runs.
type Observed struct {
	Files, Opened, Env map[string]bool // see sandbox.Reads
	// Sighted holds each path of the checkout that they or their children used without a mutant. It is nil unless the sandbox observes.
	Sighted map[string]bool
	Child   bool
	Service bool     // see sandbox.Trace
	Remote  []string // some addresses beyond loopback that they reach without a mutant
}

// Observed must not be called while the tests run.
func (t *Tests) Observed() Observed { return t.seen }

// Config describes the tests to the judge.
func (t *Tests) Config(switched *Switched, plain judge.Runner) judge.Config {
	c := judge.Config{
		Package: t.Package, Runner: switched, Plain: plain, Parallel: t.Pool.Seats(), CPUs: t.Pool.cores, Timeout: t.Flags.Timeout,
		Indivisible: strings.Contains(t.Flags.Run, "/"), SharesPorts: !t.Pool.sandbox.Kernel.Monitor, Racing: switched.racing(),
	}
	var globs []string
	for _, glob := range t.SkipTests {
		dot := strings.LastIndexByte(glob, '.')
		if here, _ := path.Match(glob[:max(dot, 0)], t.Package); here || dot < 0 {
			globs = append(globs, glob[dot+1:])
		}
	}
	if globs != nil {
		c.SetAside = func(name string) bool {
			return slices.ContainsFunc(globs, func(glob string) bool { matches, _ := path.Match(glob, name); return matches })
		}
	}
	return c
}

// CheckSkipTests reports an entry that could never match a top-level test.
func CheckSkipTests(globs []string) error {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil || strings.ContainsAny(glob[strings.LastIndexByte(glob, '.')+1:], "/ ^$|") {
			return fmt.Errorf("run.skip_tests: %q is not a top-level test, such as TestLive, TestLive* or example.com/m/db.TestLive", glob)
		}
	}
	return nil
}

// A program is a test binary that is ready to run in a seat.
type program struct {
	path  string
	env   []string
	watch func(*judge.Sample) // adds what the switches count; may be nil
}

// run runs one trial. setUp may return a nil program after it has filled in the outcome. finish may be nil.
func (t *Tests) run(ctx context.Context, trial judge.Trial, job Job, setUp func(*Seat, *judge.Outcome) (*program, error), finish func(*Seat, *judge.Outcome)) (o *judge.Outcome, err error) {
	job.Exclusive, job.Habits, job.Needs.Unmutated = trial.Exclusive, &t.habits, trial.Mutant == nil
	job.Do = func(seat *Seat) (none sandbox.Trace, err error) {
		o = &judge.Outcome{Crowded: t.Pool.seats > 1 && !trial.Exclusive}
		program, err := setUp(seat, o)
		if void := (voidError{}); errors.As(err, &void) {
			return void.Trace, nil
		} else if err != nil || program == nil {
			return none, err
		}
		log, watch := filepath.Join(seat.Work, "reads"), judge.Watch{Limit: trial.Limit}
		p := Process{Args: append([]string{program.path}, t.arguments(trial, log)...), Env: program.env, Dir: t.Dir, Linger: linger(t.Flags.Timeout)}
		p.Watch = func(s judge.Sample) judge.Hang {
			if program.watch != nil {
				program.watch(&s)
			}
			return watch.Observe(s)
		}
		r, err := seat.Run(ctx, p)
		if err != nil {
			return none, err
		}
		if fill(o, seat, trial, r); finish != nil {
			finish(seat, o)
		}
		timing.Add(ctx, phase(trial, o), r.Wall)
		return r.Trace, t.note(seat, trial.Mutant == nil, r, log)
	}
	if err := t.do(ctx, job); err != nil {
		return nil, err
	}
	return o, nil
}

func (t *Tests) do(ctx context.Context, job Job) error {
	err := t.Pool.Do(ctx, job)
	if err != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("running the tests of %s: %w", t.Package, err)
	}
	return err
}

// linger is how long go test waits for a test binary's output to close.
func linger(timeout time.Duration) time.Duration {
	if timeout == 0 {
		return 0
	}
	return max(timeout/10, 5*time.Second)
}

func fill(o *judge.Outcome, seat *Seat, trial judge.Trial, r *Result) {
	o.Passed, o.Hang, o.Blind = r.Success, r.Hang, r.BuiltAsIs
	o.Refused = seat.Generic(sandbox.Explain(r.Refused))
	o.Cost = judge.Cost{CPU: r.CPU, Wall: r.Wall, Memory: r.Memory, Output: r.Output.Size.Load()}
	if !o.Passed {
		o.Failed, o.Output = r.Output.Culprits(), r.Output.String()
	}
	if trial.List {
		o.Tests = r.Output.Listed
	} else if trial.Verbose {
		o.Tests, o.Skips, o.Paused = r.Output.Started, r.Output.Skips, r.Output.Paused
		for name, reason := range o.Skips {
			o.Skips[name] = seat.Generic(reason)
		}
	}
}

func phase(t judge.Trial, o *judge.Outcome) string {
	switch {
	case t.Probe:
		return "tests, to see what code they run"
	case t.Mutant == nil:
		return "tests without a mutant, to rule out chance"
	case o.Passed:
		return "tests that pass with a mutant"
	case o.Hang == "":
		return "tests that fail with a mutant"
	}
	return "tests that hang with a mutant"
}

func (t *Tests) note(seat *Seat, unmutated bool, r *Result, log string) (err error) {
	var reads sandbox.Reads
	if t.Observe {
		reads, err = seat.ReadLog(log, t.Dir)
	}
	if len(reads.Files) > sandbox.MaxReads && r.Hang != "" {
		reads = sandbox.Reads{} // one mutant that wanders over the whole disk must not cost its package the cache
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	addAll(&t.seen.Files, reads.Files)
	addAll(&t.seen.Opened, reads.Opened)
	addAll(&t.seen.Env, reads.Env)
	t.seen.Child = t.seen.Child || reads.Child
	if unmutated && r.Seen != nil {
		addAll(&t.seen.Sighted, slices.Collect(maps.Keys(r.Seen.Files)))
	}
	if unmutated {
		if t.seen.Service = t.seen.Service || r.Service; t.seen.Remote == nil {
			t.seen.Remote = r.Remote
		}
		t.copied = t.copied || r.BuiltAsIs || slices.ContainsFunc(r.Refused, func(r sandbox.Refusal) bool { return r.Checkout })
	}
	return err
}

func addAll(set *map[string]bool, names []string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	for _, name := range names {
		(*set)[name] = true
	}
}
