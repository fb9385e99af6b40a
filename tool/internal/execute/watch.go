package execute

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/mutcone/mutcone/tool/internal/sandbox"
	"github.com/mutcone/mutcone/tool/internal/transcript"
)

// cost is what a process used, or may use.
type cost struct {
	ticks     uint64
	cpu, wall time.Duration
	memory    int64
	output    int64
}

func (c cost) plus(d cost) cost {
	return cost{c.ticks + d.ticks, c.cpu + d.cpu, c.wall + d.wall, max(c.memory, d.memory), c.output + d.output}
}

// allowance is how far beyond the cost of its tests a mutant may go before it counts as hung.
func (c cost) allowance() cost {
	return cost{
		ticks:  50*c.ticks + 3_000_000,
		cpu:    20*c.cpu + time.Second,
		wall:   10*c.wall + 10*time.Second,
		memory: 4*c.memory + 512<<20,
		output: 50*c.output + 64<<20,
	}
}

// The kinds of hang.
const (
	endlessLoop   = "endless loop"
	endlessWork   = "endless computation"
	endlessOutput = "endless output"
	runawayMemory = "runaway memory"
	deadlock      = "deadlock"
	endlessWait   = "endless wait"
)

// watch waits until the process is done, or returns why it must be stopped.
func (w *worker) watch(ctx context.Context, p *sandbox.Process, limit cost, out *transcript.Transcript, yield func()) string {
	const interval = 4 * time.Millisecond
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var waited time.Duration
	var asleep, stuck int // samples in a row
	for n, last := 1, time.Now(); ; n++ {
		select {
		case <-p.Done:
			return ""
		case <-ctx.Done():
			return ""
		case <-ticker.C:
		}
		if n%8 == 0 && n <= 48 {
			ticker.Reset(interval * time.Duration(1+n/8)) // a long run needs less attention
		}
		switch {
		case exceeds(atomic.LoadUint64(&w.board.Ticks), limit.ticks):
			return endlessLoop
		case exceeds(out.Size.Load(), limit.output):
			return endlessOutput
		case n < 3:
			continue // most runs end before a closer look would pay
		}
		now, s := time.Now(), p.Sample()
		if !s.Runnable || limit.cpu == 0 {
			waited += now.Sub(last) // time spent queueing on a busy machine proves nothing
		}
		last, asleep, stuck = now, streak(asleep, s.Asleep), streak(stuck, s.Dormant == sandbox.Forever || exceeds(s.Dormant, limit.wall))
		switch {
		case exceeds(s.Memory, limit.memory):
			return runawayMemory
		case exceeds(s.CPU, limit.cpu):
			return endlessWork
		case stuck >= 3:
			return deadlock
		case exceeds(waited, limit.wall):
			return endlessWait
		case asleep >= 3:
			yield()
		}
	}
}

func exceeds[T ~int64 | ~uint64](used, limit T) bool { return limit != 0 && used > limit }

func streak(n int, continues bool) int {
	if continues {
		return n + 1
	}
	return 0
}
