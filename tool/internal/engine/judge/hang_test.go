package judge

import (
	"math"
	"testing"
	"time"
)

// watchFor samples a process every 10 ms for ten minutes, and returns why and when it is stopped.
func watchFor(limit Limit, at func(time.Duration) Sample) (Hang, time.Duration) {
	w := Watch{Limit: limit}
	for now := 10 * time.Millisecond; now <= 10*time.Minute; now += 10 * time.Millisecond {
		s := at(now)
		s.Wall = now
		if hang := w.Observe(s); hang != "" {
			return hang, now
		}
	}
	return "", 0
}

func TestWatch(t *testing.T) {
	const ms, second, mib = time.Millisecond, time.Second, 1 << 20
	usual := &Cost{CPU: second, Wall: 2 * second, Memory: 10 * mib, Output: mib, Rounds: 1000}
	full, brief := Limit{Usual: usual}, Limit{Usual: usual, Brief: true}
	spins := func(now time.Duration) Sample { return Sample{Cost: Cost{CPU: now}, Runnable: true} }
	// loops goes round so often in each millisecond.
	loops := func(rate uint64, change func(*Sample)) func(time.Duration) Sample {
		return func(now time.Duration) Sample {
			s := spins(now)
			s.Rounds = rate * uint64(now/ms)
			change(&s)
			return s
		}
	}
	withMutant := func(s *Sample) { s.Visits = s.Rounds }
	afterMutant := func(s *Sample) { s.Visits = 0 }
	sleeps := func(from, d time.Duration) func(time.Duration) Sample {
		return func(now time.Duration) Sample {
			if now < from {
				return Sample{Runnable: true}
			}
			return Sample{Dormant: d}
		}
	}
	grows := func(builds bool) func(time.Duration) Sample {
		return func(now time.Duration) Sample {
			return Sample{Cost: Cost{Memory: int64(now/ms) * mib / 10}, Builds: builds && now == 10*ms, Runnable: true}
		}
	}
	prints := func(now time.Duration) Sample { return Sample{Cost: Cost{Output: int64(now/ms) * mib / 10}} }
	for name, c := range map[string]struct {
		limit Limit
		at    func(time.Duration) Sample
		hang  Hang
		when  time.Duration
	}{
		"computes":                      {full, spins, EndlessComputation, 35010 * ms},
		"computes on many CPUs":         {full, func(now time.Duration) Sample { return spins(16 * now) }, EndlessComputation, 35010 * ms},
		"computes on a busy machine":    {full, func(now time.Duration) Sample { return spins(now / 10) }, EndlessComputation, 330010 * ms},
		"queues for a CPU":              {full, func(time.Duration) Sample { return spins(0) }, "", 0},
		"waits":                         {full, func(time.Duration) Sample { return Sample{} }, EndlessWait, 35010 * ms},
		"loops through the mutant":      {full, loops(1<<16, withMutant), EndlessLoop, 1030 * ms},
		"loops slowly through it":       {full, loops(100, withMutant), EndlessLoop, 4010 * ms},
		"loops very slowly through it":  {full, loops(1, withMutant), EndlessLoop, 20010 * ms},
		"has the mutant in its header":  {full, loops(1<<16, func(s *Sample) { s.InHeader = true }), EndlessLoop, 1030 * ms},
		"loops after the mutant":        {full, loops(1<<16, afterMutant), EndlessLoop, 35010 * ms},
		"loops slowly after the mutant": {full, loops(100, afterMutant), EndlessComputation, 35010 * ms},
		"ran the mutant once":           {full, loops(1<<16, func(s *Sample) { s.Visits = 1 }), EndlessLoop, 35010 * ms},
		"grows":                         {full, grows(false), RunawayMemory, 5530 * ms},
		"grows in a build":              {full, grows(true), RunawayMemory, 15770 * ms},
		"computes in a build":           {full, loops(0, func(s *Sample) { s.Builds = true }), EndlessComputation, 153010 * ms},
		"prints":                        {full, prints, EndlessOutput, 2610 * ms},
		"has no timer":                  {full, sleeps(0, math.MaxInt64/2), Deadlock, 30 * ms},
		"has a distant timer":           {full, sleeps(second, 36*second), Deadlock, 1020 * ms},
		"has a timer within the limit":  {full, sleeps(0, 35*second), EndlessWait, 35010 * ms},
		"has only its own timeout left": {Limit{Timeout: 20 * second}, sleeps(5*second, 15*second), Deadlock, 5020 * ms},
		"has a timer before that":       {Limit{Timeout: 20 * second}, sleeps(0, 15*second), EndlessWait, 80010 * ms},
		"has no limit":                  {Limit{}, sleeps(0, time.Hour), "", 0},
		"wakes between samples":         {full, func(now time.Duration) Sample { return Sample{Dormant: time.Hour - now} }, EndlessWait, 35010 * ms},
		"briefly computes":              {brief, spins, overBriefLimit, 5310 * ms},
		"briefly waits":                 {brief, func(time.Duration) Sample { return Sample{} }, overBriefLimit, 10310 * ms},
		"briefly loops":                 {brief, loops(1<<10, afterMutant), overBriefLimit, 1040 * ms},
		"briefly grows":                 {brief, grows(false), overBriefLimit, 1050 * ms},
		"briefly grows in a build":      {brief, grows(true), RunawayMemory, 15770 * ms},
		"briefly prints":                {brief, prints, overBriefLimit, 90 * ms},
	} {
		if hang, when := watchFor(c.limit, c.at); hang != c.hang || when != c.when {
			t.Errorf("a process that %s: %q after %v, want %q after %v", name, hang, when, c.hang, c.when)
		}
	}
}
