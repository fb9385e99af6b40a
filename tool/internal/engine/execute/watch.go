package execute

import (
	"context"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/transcript"
)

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
func (w *worker) watch(ctx context.Context, p *sandbox.Process, t trial, out *transcript.Transcript, yield func()) string {
	const interval = 4 * time.Millisecond
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var waited time.Duration
	var asleep, stuck int // samples in a row
	limit, builds, progress := t.limit, false, progress{usual: t.usual, last: new(hook.Ticks)}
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
		var s sandbox.Sample
		if n >= 3 { // most runs end before a closer look would pay
			s = p.Sample()
		}
		now, used := time.Now(), cost{cpu: s.CPU}
		used.counters, used.ticks = w.board.ticks()
		ticks, cpu := progress.since(used)
		if s.Builds && !builds {
			builds, limit = true, limit.withBuild()
		}
		if !s.Runnable || limit.cpu == 0 {
			waited += now.Sub(last) // time spent queueing on a busy machine proves nothing
		}
		last, asleep, stuck = now, streak(asleep, s.Asleep), streak(stuck, s.Dormant == sandbox.Forever || exceeds(s.Dormant, limit.wall))
		switch {
		case exceeds(s.Memory, limit.memory),
			exceeds(s.Memory, limit.memory/4) && exceeds(cpu, limit.cpu): // where fresh pages are slow
			return runawayMemory
		case exceeds(out.Size.Load(), limit.output):
			return endlessOutput
		case exceeds(ticks, limit.ticks), exceeds(ticks, limit.slowTicks) && exceeds(cpu, limit.slowCPU):
			return endlessLoop
		case exceeds(cpu, limit.cpu):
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

func streak(n int, continues bool) int {
	if continues {
		return n + 1
	}
	return 0
}
