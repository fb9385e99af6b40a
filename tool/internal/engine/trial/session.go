package trial

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/state"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Shared is a judge.Sharer for a binary whose tests have been marked for package rerun. It needs the sandbox's monitor.
type Shared struct {
	*Switched
	variables func() (*state.Variables, error)
}

// Shared takes the name of the folder in which each module has package hook, and under that package rerun.
func (s *Switched) Shared(hookFolder string) *Shared {
	return &Shared{s, sync.OnceValues(func() (*state.Variables, error) { return state.ReadVariables(s.path, "/"+hookFolder) })}
}

// Share implements judge.Sharer.
func (s *Shared) Share(ctx context.Context, trial judge.Trial, mutants []*judge.Mutant, use func(judge.Session, judge.Sighting)) error {
	variables, err := s.variables()
	if err != nil {
		return nil //nolint:nilerr // the user's flags may have stripped the binary, and fresh processes need no symbols
	}
	return s.tests.do(ctx, Job{Key: s.Switched, Habits: &s.tests.habits, Do: func(seat *Seat) (none sandbox.Trace, err error) {
		program, err := s.setUp(seat, trial)
		if err != nil {
			return none, err
		}
		ours, theirs, err := sandbox.SocketPair()
		if err != nil {
			return none, err
		}
		defer ours.Close()
		log := filepath.Join(seat.Work, "reads")
		running, err := seat.start(Process{Args: append([]string{program.path}, s.tests.arguments(trial, log)...), Env: program.env, Dir: s.tests.Dir}, theirs)
		if err := errors.Join(err, theirs.Close()); err != nil {
			return none, err
		}
		p := &session{ctx: ctx, running: running, variables: variables, socket: ours, cells: cellsOf(mutants), linger: linger(s.tests.Flags.Timeout)}
		p.replies = bufio.NewReaderSize(p, 64<<10)
		trial.Limit.Brief = true
		if ready := p.await(trial); !p.ended {
			use(p, ready.Seen)
			p.end(hook.RequestQuit, judge.Trial{Limit: trial.Limit})
		}
		r, err := running.end(ctx, false)
		if timing.Add(ctx, "tests with many mutants in one process", r.Wall); err != nil {
			return none, err
		}
		// Whatever the sandbox could not allow it is left to a fresh process, so the job is not run again.
		return none, s.tests.note(seat, false, r, log)
	}})
}

// session is mutcone's side of package rerun.
type session struct {
	ctx       context.Context //nolint:containedctx // a session lasts for one call
	running   *running
	variables *state.Variables
	socket    *os.File
	replies   *bufio.Reader
	cells     []uint32
	linger    time.Duration
	ended     bool
	lasting   bool // it differs from the saved state in a way that cannot be undone
}

func (p *session) send(request byte, argument []byte) {
	if !p.ended {
		_, err := p.socket.Write(append(binary.LittleEndian.AppendUint32([]byte{request}, uint32(len(argument))), argument...))
		p.ended = err != nil
	}
}

// Read waits for the process's bytes, and looks at it meanwhile as at any other.
func (p *session) Read(into []byte) (n int, err error) {
	for {
		if err := p.socket.SetReadDeadline(time.Now().Add(p.running.pause())); err != nil {
			return 0, err
		}
		if n, err = p.socket.Read(into); !errors.Is(err, os.ErrDeadlineExceeded) || p.ctx.Err() != nil || !p.running.look() {
			return n, err
		}
	}
}

// watch holds what comes next to a trial's limits. What the process has used so far does not count against them.
func (p *session) watch(trial judge.Trial) {
	r, watch := p.running, judge.Watch{Limit: trial.Limit}
	counters := r.seat.board.watcher(loopHeader(trial.Mutant))
	var before *judge.Cost
	r.began, r.Watch = time.Now(), func(s judge.Sample) judge.Hang {
		before = cmp.Or(before, &judge.Cost{CPU: s.CPU, Output: s.Output})
		s.CPU, s.Output = s.CPU-before.CPU, s.Output-before.Output
		counters(&s)
		return watch.Observe(s)
	}
}

// await returns the outcome of the request that has just been sent.
func (p *session) await(trial judge.Trial) *judge.Outcome {
	o := &judge.Outcome{Changed: true}
	if p.watch(trial); p.ended {
		return o
	}
	reply, err := p.replies.ReadByte()
	if p.ended = err != nil; !p.ended {
		p.lasting = p.running.TakeEffects() || p.lasting || reply&hook.ReplyLasting != 0
		o.Passed, o.Changed = reply&hook.ReplyPassed != 0, p.lasting || reply&hook.ReplyChanged != 0
	}
	return p.fill(o, trial)
}

func (p *session) fill(o *judge.Outcome, trial judge.Trial) *judge.Outcome {
	board := &p.running.seat.board
	if o.Hang, o.Reached, o.Cost.Wall = p.running.hang, board.Visits != 0, time.Since(p.running.began); trial.Probe {
		o.Seen = board.take(p.cells)
	}
	return o
}

// Run implements judge.Session.
func (p *session) Run(trial judge.Trial) *judge.Outcome {
	p.running.seat.board.choose(trial)
	p.send(hook.RequestRun, []byte(strings.Join(trial.Only, " ")))
	return p.await(trial)
}

// Save implements judge.Session.
func (p *session) Save() bool {
	defer timing.Span(p.ctx, "saving the state of such a process")()
	p.send(hook.RequestDump, nil)
	if p.watch(judge.Trial{}); p.ended {
		return false
	}
	follows, err := p.replies.ReadByte()
	var memory state.Memory
	if err == nil && follows != 0 {
		memory, err = p.variables.Reachable(p.replies)
	}
	if p.ended = err != nil; p.ended || follows == 0 {
		return false
	}
	p.running.TakeEffects()
	p.lasting = false
	p.send(hook.RequestWatch, entriesOf(memory))
	return !p.ended
}

func entriesOf(m state.Memory) (entries []byte) {
	add := func(kind byte, r state.Range) {
		entries = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(entries, kind), r.Start), r.End-r.Start)
	}
	for _, start := range m.Objects {
		add(hook.MemoryObject, state.Range{Start: start, End: start})
	}
	for _, r := range m.Own {
		add(hook.MemoryOwn, r)
	}
	for _, r := range m.Joint {
		add(hook.MemoryJoint, r)
	}
	return entries
}

// Restore implements judge.Session.
func (p *session) Restore() bool {
	if !p.lasting {
		p.send(hook.RequestRestore, nil)
	}
	return !p.lasting && !p.ended
}

// Finish implements judge.Session.
func (p *session) Finish(limit judge.Limit) *judge.Outcome {
	return p.end(hook.RequestFinish, judge.Trial{Probe: true, Limit: limit})
}

// end waits for the process to exit, so that its TestMain can tidy up.
func (p *session) end(request byte, trial judge.Trial) *judge.Outcome {
	o := &judge.Outcome{Changed: true}
	p.running.seat.board.choose(trial)
	if p.send(request, nil); p.ended {
		return o
	}
	p.watch(trial)
	p.running.Linger, p.ended = p.linger, true
	o.Passed = p.running.wait(p.ctx) && p.running.Succeeded()
	return p.fill(o, trial)
}
