package execute

import (
	"cmp"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// cost is what a process used.
type cost struct {
	ticks     uint64
	cpu, wall time.Duration
	memory    int64
	output    int64
	counters  *hook.Ticks // where the ticks were; may be nil
}

func (c cost) plus(d cost) cost {
	counters := cmp.Or(c.counters, d.counters)
	if c.counters != nil && d.counters != nil {
		counters = new(*c.counters)
		for i, n := range d.counters {
			counters[i] += n
		}
	}
	return cost{c.ticks + d.ticks, c.cpu + d.cpu, c.wall + d.wall, max(c.memory, d.memory), c.output + d.output, counters}
}

// limit says when a process counts as hung. A zero field is no limit.
type limit struct {
	cost
	// Passing both of these ends a loop whose rounds are slow, or get slower, as when it grows a string.
	slowTicks uint64
	slowCPU   time.Duration
}

func clock(wall time.Duration) limit { return limit{cost: cost{wall: wall}} }

// allowance is how far beyond the cost of its tests a mutant may go.
func (c cost) allowance() limit {
	return limit{
		cost: cost{
			ticks:  50*c.ticks + 3_000_000,
			cpu:    20*c.cpu + time.Second,
			wall:   10*c.wall + 10*time.Second,
			memory: 4*c.memory + 512<<20,
			output: 50*c.output + 64<<20,
		},
		slowTicks: 50*c.ticks + 1000,
		slowCPU:   20*c.cpu + 200*time.Millisecond,
	}
}

// patience is the limit of a run that is only a short cut: passing it proves nothing.
func (c cost) patience() limit {
	l := c.allowance()
	l.ticks, l.cpu, l.wall = 20*c.ticks+100_000, 5*c.cpu+20*time.Millisecond, 5*c.wall+100*time.Millisecond
	return l
}

// withBuild makes room for a go command, which finds a cold cache in each new folder.
func (l limit) withBuild() limit {
	if l.memory != 0 {
		l.cost = l.plus(cost{cpu: 2 * time.Minute, memory: l.memory + 1<<30})
	}
	l.slowTicks = 0
	return l
}

// progress tells a test that has got slow from one that is stuck. It moves on while some call or loop
// advances that has not yet run as often as it does without a mutant.
type progress struct {
	usual cost
	last  *hook.Ticks
	at    cost // what had been used when it last moved on
}

// since returns the ticks and the CPU time that have brought no progress.
func (p *progress) since(now cost) (ticks uint64, cpu time.Duration) {
	if p.usual.counters != nil && now.cpu < 100*p.usual.cpu+30*time.Second {
		for i, n := range now.counters {
			if n > p.last[i] && n <= p.usual.counters[i] {
				p.at = now
				break
			}
		}
	}
	p.last = now.counters
	return now.ticks - min(now.ticks, p.at.ticks), now.cpu - p.at.cpu
}

func exceeds[T ~int64 | ~uint64](used, limit T) bool { return limit != 0 && used > limit }
