package execute

import "time"

// cost is what a process used.
type cost struct {
	ticks     uint64
	cpu, wall time.Duration
	memory    int64
	output    int64
}

func (c cost) plus(d cost) cost {
	return cost{c.ticks + d.ticks, c.cpu + d.cpu, c.wall + d.wall, max(c.memory, d.memory), c.output + d.output}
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

func exceeds[T ~int64 | ~uint64](used, limit T) bool { return limit != 0 && used > limit }
