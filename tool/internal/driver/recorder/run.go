package recorder

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// A binary is one package's instrumented tests.
type binary struct {
	pool   *trial.Pool
	dir    string // of the package
	flags  gocmd.Flags
	path   string
	env    func(*trial.Worker) ([]string, error)
	doubts map[uint64]string
	habits sandbox.Habits
}

// run starts one process, for some tests, or for none to list them all.
func (b *binary) run(ctx context.Context, tests []string) (o *observation, err error) {
	err = b.pool.Do(ctx, trial.Job{Key: b, Needs: sandbox.Needs{Unmutated: true}, Habits: &b.habits, Do: func(seat *trial.Seat) (trace sandbox.Trace, err error) {
		o, trace, err = b.attempt(ctx, seat, tests)
		return trace, err
	}})
	return o, err
}

func (b *binary) attempt(ctx context.Context, seat *trial.Seat, tests []string) (_ *observation, none sandbox.Trace, err error) {
	env, err := b.env(seat.Worker)
	if err != nil {
		return nil, none, err
	}
	board, unmap, err := emptyBoard(seat.Shared())
	if err != nil {
		return nil, none, err
	}
	defer func() { err = errors.Join(err, unmap()) }()
	log := filepath.Join(seat.Work, "reads")
	result, err := seat.Run(ctx, trial.Process{
		Args: slices.Concat([]string{b.path}, b.arguments(tests, log)), Dir: b.dir, Linger: 5 * time.Second,
		Env: append(slices.Clip(env), hook.BoardVariable+"="+seat.Shared(), "GORACE=atexit_sleep_ms=0 "+os.Getenv("GORACE")),
	})
	if err != nil {
		return nil, none, err
	}
	logged, err := seat.ReadLog(log, b.dir)
	o := &observation{
		passed: result.Success, listed: result.Output.Listed, started: result.Output.Started, failed: result.Output.Culprits(), skips: result.Output.Skips,
		output: result.Output.String(), cost: max(result.CPU, result.Wall/sleepDiscount), variables: logged.Env,
	}
	attached := o.readEvents(board.Log()[:min(board.Visits, hook.MaxEvents)], b.doubts)
	if o.readSightings(result.Seen, logged, attached); board.Visits > hook.MaxEvents {
		o.doubt = "it ran too much to be recorded"
	} else if result.Service {
		o.doubt = cmp.Or(o.doubt, "it uses a service or the network")
	}
	return o, result.Trace, err
}

// sleepDiscount is how much less a second of waiting costs than one of work, since other processes run meanwhile.
const sleepDiscount = 8

// arguments are the binary's. Of two flags with one name the last wins, and all must precede the first other word.
func (b *binary) arguments(tests []string, log string) []string {
	own := []string{"-test.paniconexit0", "-test.timeout=" + b.flags.Timeout.String(), "-test.failfast=false", "-test.shuffle=off", "-test.testlogfile=" + log}
	if tests == nil {
		own = append(own, "-test.list=.")
	} else {
		_, subtests := cutSubtests(b.flags.Run)
		own = append(own, "-test.v", "-test.run="+trial.Exactly(tests)+subtests)
	}
	at := slices.IndexFunc(b.flags.Binary, func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	if at < 0 {
		at = len(b.flags.Binary)
	}
	return slices.Concat(b.flags.Binary[:at], own, b.flags.Binary[at:])
}

func emptyBoard(path string) (_ *hook.Board, unmap func() error, err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_TRUNC, 0)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if err := file.Truncate(int64(hook.BoardSize)); err != nil {
		return nil, nil, err
	}
	board, unmap, err := hook.Map(file.Fd())
	if err == nil {
		board.Probing = 1
	}
	return board, unmap, err
}
