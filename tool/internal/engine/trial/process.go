package trial

import (
	"cmp"
	"context"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/transcript"
)

// A Process is one command for a Seat to run.
type Process struct {
	Args, Env []string
	Dir       string // slash-separated and relative to the checkout
	// Watch, if not nil, is shown the process now and then, and may have it stopped.
	Watch func(judge.Sample) judge.Hang
	// Linger is how long a descendant may keep the output open after the process has exited. It has failed after that.
	// Zero is for ever.
	Linger time.Duration
}

// A Result is how a Process ended.
type Result struct {
	sandbox.Exit
	Hang   judge.Hang
	Wall   time.Duration
	Output *transcript.Transcript
}

// Run returns when the process and all its descendants are gone.
func (s *Seat) Run(ctx context.Context, p Process) (*Result, error) {
	r, began := &Result{Output: &transcript.Transcript{}}, time.Now()
	running, err := s.Start(sandbox.Command{Args: p.Args, Dir: p.Dir, Env: p.Env, Output: r.Output})
	if err != nil {
		return nil, err
	}
	finished := s.wait(ctx, p, running, r, began)
	r.Exit, err = running.End()
	r.Wall, r.Success = time.Since(began), r.Success && finished
	if r.Output.LongSocket && (!r.Success || len(r.Output.Skips) > 0) && s.needs.Unmutated && !s.needs.RealTemp {
		r.Void, r.Wants.RealTemp = true, true
	}
	switch {
	case r.Success:
	case r.Output.Deadlocked:
		r.Hang = judge.Deadlock
	case r.Output.TimedOut:
		r.Hang = judge.EndlessWait
	}
	return r, cmp.Or(ctx.Err(), err)
}

// How often a process is looked at. Most end before a close look would pay, and a long one needs less attention.
const (
	firstLook     = 12 * time.Millisecond
	shortestPause = 4 * time.Millisecond
	longestPause  = 30 * time.Millisecond
	sleepyLooks   = 3 // in a row, after which its CPU goes to another
)

// wait reports whether the process ended by itself.
func (s *Seat) wait(ctx context.Context, p Process, running *sandbox.Process, r *Result, began time.Time) bool {
	timer := time.NewTimer(firstLook)
	defer timer.Stop()
	var exitedAt time.Time
	for asleep := 0; ; timer.Reset(min(max(shortestPause, time.Since(began)/16), longestPause)) {
		select {
		case <-running.Quiet:
			return true
		case <-running.Void:
			return false
		case <-ctx.Done():
			return false
		case <-timer.C:
		}
		select {
		case <-running.Exited:
			if exitedAt = cmp.Or(exitedAt, time.Now()); p.Linger > 0 && time.Since(exitedAt) > p.Linger {
				return false
			}
		default:
		}
		now := running.Sample()
		if p.Watch != nil {
			used := judge.Cost{CPU: now.CPU, Wall: time.Since(began), Memory: now.Memory, Output: r.Output.Size.Load()}
			if r.Hang = p.Watch(judge.Sample{Cost: used, Runnable: now.Runnable, Builds: now.Builds, Dormant: now.Dormant}); r.Hang != "" {
				return false
			}
		}
		if asleep++; !now.Asleep {
			asleep = 0
		} else if asleep >= sleepyLooks {
			s.yield()
		}
	}
}
