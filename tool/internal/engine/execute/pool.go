// Package execute runs instrumented test binaries and gives each mutant a verdict. It never calls
// git or the go command.
package execute

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// Config sets up a Pool.
type Config struct {
	Workers int    // how many test processes may use a CPU at once
	Root    string // the tree that tests run in, through private copies; absolute and free of symlinks
	Scratch string // an empty folder, which the caller removes with sandbox.RemoveAll
	// Reproducible keeps timing out of the choice of killer, so that equal inputs give equal results.
	// Otherwise tests that take over half a second are tried last.
	Reproducible bool
	// Observe logs what every run reads, and not only the first: a mutant can lead a test to another file.
	Observe bool
}

// Pool shares the machine among the test processes of any number of suites.
type Pool struct {
	Config
	seats int64               // how many processes may exist at once: those that sleep hand their CPU on
	room  *semaphore.Weighted // one for each process, or all of them for a process that must be alone
	cpus  *semaphore.Weighted
	// ready admits one worker more than cpus, which tidies its folder while the others run.
	ready *semaphore.Weighted

	mu      sync.Mutex
	idle    []*worker
	created int
}

// NewPool starts no process. Close the pool when done.
func NewPool(c Config) *Pool {
	c.Workers = max(c.Workers, 1)
	seats := int64(c.Workers)
	if seats > 1 {
		seats *= 4
	}
	return &Pool{
		Config: c, seats: seats, room: semaphore.NewWeighted(seats),
		cpus: semaphore.NewWeighted(int64(c.Workers)), ready: semaphore.NewWeighted(int64(c.Workers) + 1),
	}
}

// Close ends every process that a test left behind.
func (p *Pool) Close() error {
	var errs []error
	for _, w := range p.idle {
		errs = append(errs, w.close())
	}
	p.idle = nil
	sandbox.EndStrays(p.Scratch)
	return errors.Join(errs...)
}

// run runs one trial of a suite as soon as there is room.
func (p *Pool) run(ctx context.Context, s *Suite, t trial) (*outcome, error) {
	weight := int64(1)
	if t.alone {
		weight = p.seats
	}
	if err := p.room.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	defer p.room.Release(weight)
	unready, err := hold(ctx, p.ready)
	if err != nil {
		return nil, err
	}
	defer unready()
	w, err := p.take(s)
	if err != nil {
		return nil, err
	}
	defer p.put(w)
	t.observe = t.observe || p.Observe
	if err := w.prepare(s); err != nil {
		return nil, fmt.Errorf("preparing a folder for the tests of %s: %w", s.Package, err)
	}
	release, err := hold(ctx, p.cpus)
	if err != nil {
		return nil, err
	}
	o, err := w.run(ctx, s, t, func() { release(); unready() })
	if release(); err == nil && t.observe {
		o.reads, err = w.box.ReadLog(w.log)
		s.inputs.add(o.reads)
	}
	return o, err
}

// hold takes one place. Calling release again does nothing.
func hold(ctx context.Context, places *semaphore.Weighted) (release func(), err error) {
	return sync.OnceFunc(func() { places.Release(1) }), places.Acquire(ctx, 1)
}

// take prefers a worker whose folder is set up for the suite already, and then a new one.
func (p *Pool) take(s *Suite) (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(w *worker) bool { return w.suite == s })
	if i < 0 && int64(p.created) < p.seats {
		p.created++
		return newWorker(p.Root, filepath.Join(p.Scratch, strconv.Itoa(p.created)))
	}
	if len(p.idle) == 0 {
		return nil, errors.New("no worker could be started")
	}
	i = max(i, 0)
	w := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return w, nil
}

func (p *Pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

// each calls f for every item, with enough calls under way to keep the pool busy.
func each[T any](ctx context.Context, p *Pool, items []T, f func(context.Context, T) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(int(p.seats))
	for _, item := range items {
		g.Go(func() error { return f(ctx, item) })
	}
	return g.Wait()
}
