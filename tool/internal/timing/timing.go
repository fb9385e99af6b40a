// Package timing adds up where a run's time goes. Timings travel beside the stages, never in their results.
package timing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"
)

// Log holds a total for each phase.
type Log struct {
	started time.Time
	mu      sync.Mutex
	phases  []phase
}

type phase struct {
	name  string
	count int
	total time.Duration
}

type key struct{}

// Start returns a context under which Add and Span count.
func Start(ctx context.Context) (context.Context, *Log) {
	log := &Log{started: time.Now()}
	return context.WithValue(ctx, key{}, log), log
}

// Add counts one piece of work.
func Add(ctx context.Context, name string, took time.Duration) {
	log, ok := ctx.Value(key{}).(*Log)
	if !ok {
		return
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	i := slices.IndexFunc(log.phases, func(p phase) bool { return p.name == name })
	if i < 0 {
		i, log.phases = len(log.phases), append(log.phases, phase{name: name})
	}
	log.phases[i].count++
	log.phases[i].total += took
}

// Span counts the time until its result is called.
func Span(ctx context.Context, name string) (end func()) {
	began := time.Now()
	return func() { Add(ctx, name, time.Since(began)) }
}

// Print writes a line for each phase, the longest first, and then the time from Start.
func (l *Log) Print(w io.Writer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	slices.SortStableFunc(l.phases, func(a, b phase) int { return cmp.Compare(b.total, a.total) })
	for _, p := range l.phases {
		fmt.Fprintf(w, "timing: %8.3f s %6d x %s\n", p.total.Seconds(), p.count, p.name)
	}
	fmt.Fprintf(w, "timing: %8.3f s from start to end; the rows above add up work that ran side by side\n", time.Since(l.started).Seconds())
}
