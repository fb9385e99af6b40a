// Package trial runs test processes in the sandbox, for the judge. It never calls git or the go command itself.
package trial

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// sleepersPerCPU is how many processes may exist for each that uses a CPU. One that sleeps hands its CPU on.
const sleepersPerCPU = 4

// Pool shares the machine among the test processes of any number of packages.
type Pool struct {
	sandbox *sandbox.Sandbox
	cores   int
	seats   int64               // how many processes may exist at once
	room    *semaphore.Weighted // one for each process, or all of them for an exclusive one
	cpus    *semaphore.Weighted
	// ready admits one worker more than cpus, which tidies its box while the others run.
	ready *semaphore.Weighted

	mu   sync.Mutex
	idle []*Worker
}

// NewPool starts no process. No more than most processes exist at once, unless that is 0; with one CPU, only one does.
// Close the pool when done.
func NewPool(s *sandbox.Sandbox, cpus, most int) *Pool {
	n := int64(max(cpus, 1))
	p := &Pool{sandbox: s, cores: int(n), seats: n, cpus: semaphore.NewWeighted(n), ready: semaphore.NewWeighted(n + 1)}
	if n > 1 {
		p.seats *= sleepersPerCPU
	}
	if most > 0 {
		p.seats = min(p.seats, int64(most))
	}
	p.room = semaphore.NewWeighted(p.seats)
	return p
}

// Seats says how many trials it takes to keep the pool busy.
func (p *Pool) Seats() int { return int(p.seats) }

// Close leaves the files to the sandbox's Scratch.
func (p *Pool) Close() (err error) {
	for _, w := range p.idle {
		w.Close()
		err = errors.Join(err, w.board.close())
	}
	p.idle = nil
	return err
}

// A Worker is a box, and what has been set up in it.
type Worker struct {
	*sandbox.Box
	board board
	key   any // of the last job
	// Built is for a job's own use: it says what the box's Work folder holds.
	Built any
}

// take prefers a worker that has just run a like job, and then one that has a copy of the checkout if and only if
// the job needs one. It makes a new one only if none is idle.
func (p *Pool) take(key any, needsCopy bool) (*Worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		box, err := p.sandbox.NewBox()
		return &Worker{Box: box, key: key}, err
	}
	i := slices.IndexFunc(p.idle, func(w *Worker) bool { return w.key == key && (w.HasCopy() || !needsCopy) })
	if i < 0 {
		i = max(slices.IndexFunc(p.idle, func(w *Worker) bool { return w.HasCopy() == needsCopy }), 0)
	}
	w := p.idle[i]
	w.key, p.idle = key, slices.Delete(p.idle, i, i+1)
	return w, nil
}

func (p *Pool) put(w *Worker) {
	w.Release()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// hold takes one place. Calling release again does nothing.
func hold(ctx context.Context, places *semaphore.Weighted) (release func(), err error) {
	return sync.OnceFunc(func() { places.Release(1) }), places.Acquire(ctx, 1)
}

// A Job is work for one box.
type Job struct {
	Key       any // jobs with equal keys can reuse each other's set-up
	Exclusive bool
	Needs     sandbox.Needs
	Habits    *sandbox.Habits // of the same tests
	// Do runs the job's processes, and returns the trace of the last. It is called again if that is void.
	Do func(*Seat) (sandbox.Trace, error)
}

// A Seat is a prepared worker with a CPU.
type Seat struct {
	*Worker
	needs sandbox.Needs
	yield func() // hands the CPU on
}

// Do runs a job as soon as there is room, and again with a wider sandbox for as long as it asks for one.
func (p *Pool) Do(ctx context.Context, job Job) error {
	weight := int64(1)
	if job.Exclusive {
		weight = p.seats
	}
	if err := p.room.Acquire(ctx, weight); err != nil {
		return err
	}
	defer p.room.Release(weight)
	for needs := job.Needs; ; {
		needs = job.Habits.Needs(needs)
		trace, err := p.attempt(ctx, job, needs)
		if job.Habits.Learn(trace, needs.Unmutated); err != nil || !trace.Void {
			return err
		}
		needs = trace.Widen(needs)
	}
}

func (p *Pool) attempt(ctx context.Context, job Job, needs sandbox.Needs) (none sandbox.Trace, err error) {
	unready, err := hold(ctx, p.ready)
	if err != nil {
		return none, err
	}
	defer unready()
	w, err := p.take(job.Key, needs.Copy)
	if err != nil {
		return none, err
	}
	defer p.put(w)
	if err := w.Prepare(ctx, needs); err != nil {
		return none, err
	}
	release, err := hold(ctx, p.cpus)
	if err != nil {
		return none, err
	}
	defer release()
	return job.Do(&Seat{w, needs, func() { release(); unready() }})
}
