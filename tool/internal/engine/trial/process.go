package trial

import (
	"cmp"
	"context"
	"os"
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
	r, err := s.start(p, nil)
	if err != nil {
		return nil, err
	}
	return r.end(ctx, r.wait(ctx))
}

// running is a Process that has started.
type running struct {
	*sandbox.Process
	Watch  func(judge.Sample) judge.Hang
	Linger time.Duration

	seat              *Seat
	output            *transcript.Transcript
	started, exitedAt time.Time
	began             time.Time // what is being watched now
	hang              judge.Hang
	asleep            int // looks in a row
}

func (s *Seat) start(p Process, session *os.File) (r *running, err error) {
	r = &running{Watch: p.Watch, Linger: p.Linger, seat: s, output: &transcript.Transcript{}, started: time.Now()}
	r.began = r.started
	r.Process, err = s.Start(sandbox.Command{Args: p.Args, Dir: p.Dir, Env: p.Env, Output: r.output, Session: session})
	return r, err
}

// end takes whether the process has ended by itself.
func (p *running) end(ctx context.Context, finished bool) (r *Result, err error) {
	r = &Result{Hang: p.hang, Output: p.output}
	r.Exit, err = p.End()
	r.Wall, r.Success = time.Since(p.started), r.Success && finished
	if needs := p.seat.needs; r.Output.LongSocket && (!r.Success || len(r.Output.Skips) > 0) && needs.Unmutated && !needs.RealTemp {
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

// pause returns the time until the next look.
func (p *running) pause() time.Duration {
	elapsed := time.Since(p.began)
	return max(firstLook-elapsed, min(max(shortestPause, elapsed/16), longestPause))
}

// wait reports whether the process ended by itself.
func (p *running) wait(ctx context.Context) bool {
	timer := time.NewTimer(p.pause())
	defer timer.Stop()
	for ; ; timer.Reset(p.pause()) {
		select {
		case <-p.Quiet:
			return true
		case <-p.Void:
			return false
		case <-ctx.Done():
			return false
		case <-timer.C:
		}
		if !p.look() {
			return false
		}
	}
}

// look reports whether the process may go on.
func (p *running) look() bool {
	select {
	case <-p.Exited:
		if p.exitedAt = cmp.Or(p.exitedAt, time.Now()); p.Linger > 0 && time.Since(p.exitedAt) > p.Linger {
			return false
		}
	default:
	}
	now := p.Sample()
	if p.Watch != nil {
		used := judge.Cost{CPU: now.CPU, Wall: time.Since(p.began), Memory: now.Memory, Output: p.output.Size.Load()}
		if p.hang = p.Watch(judge.Sample{Cost: used, Runnable: now.Runnable, Builds: now.Builds, Dormant: now.Dormant}); p.hang != "" {
			return false
		}
	}
	if p.asleep++; !now.Asleep {
		p.asleep = 0
	} else if p.asleep >= sleepyLooks {
		p.seat.yield()
	}
	return true
}
