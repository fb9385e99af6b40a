package judge

import "time"

// A Hang says why a process had to be stopped. Its text is the reason in a report.
type Hang string

// The kinds of hang.
const (
	EndlessLoop        Hang = "endless loop"
	EndlessComputation Hang = "endless computation"
	EndlessOutput      Hang = "endless output"
	RunawayMemory      Hang = "runaway memory"
	Deadlock           Hang = "deadlock"
	EndlessWait        Hang = "endless wait"
	// AlreadyFailed is no hang: a test has reported an error, and it no longer matters whether it would end.
	AlreadyFailed Hang = "failed"
	// overBriefLimit is no evidence of anything.
	overBriefLimit Hang = "slow"
)

// isCertain reports whether the hang is of a kind that a sound but flaky test does not cause.
func (h Hang) isCertain() bool { return h == EndlessLoop || h == EndlessOutput || h == RunawayMemory }

// A Limit says when a process must be stopped.
type Limit struct {
	Usual   *Cost         // of the same tests without a mutant; nil if that is not known yet
	Timeout time.Duration // the binary's own -timeout, or 0
	Brief   bool          // stop it as soon as it is unusual
}

// A Sample is the state of a running process and its descendants.
type Sample struct {
	Cost                   // so far; Rounds is of the longest loop that is still going round
	Visits   uint64        // to the mutant's site
	InHeader bool          // the mutant is in the header of a for statement
	Failed   bool          // a test that is still running has reported an error
	Runnable bool          // a thread wants a CPU, whether or not it has one
	Builds   bool          // a descendant is the go command
	Dormant  time.Duration // if only a timer can wake it, how long it went to sleep for
}

// A Watch decides from one sample after another whether a process hangs.
type Watch struct {
	Limit
	last    Sample
	waited  time.Duration
	builds  bool
	parked  int           // samples in a row that found the same sleep
	sleptAt time.Duration // when the first of them was taken
}

// Observe returns "" while the process may go on.
func (w *Watch) Observe(s Sample) Hang {
	if !s.Runnable {
		w.waited += s.Wall - w.last.Wall // time spent queueing on a busy machine proves nothing
	}
	if s.Dormant == 0 || s.Dormant != w.last.Dormant {
		w.parked, w.sleptAt = 0, s.Wall
	}
	w.parked++
	w.builds = w.builds || s.Builds
	mutantLoops := s.InHeader || s.Visits > w.last.Visits
	w.last = s

	switch {
	case w.isDeadlocked(s):
		return Deadlock
	case w.Timeout > 0 && s.Wall > w.Timeout+killDelay:
		return EndlessWait
	case w.Usual == nil:
		return ""
	case s.Failed && w.isUnusual(s):
		return AlreadyFailed
	case w.Brief && w.isUnusual(s):
		return overBriefLimit
	}
	return w.runsAway(s, mutantLoops)
}

// isDeadlocked reports whether the process will sleep past its limit, or until its own -timeout ends it.
func (w *Watch) isDeadlocked(s Sample) bool {
	return s.Dormant > 0 && w.parked >= stuckSamples &&
		(w.Timeout > 0 && s.Dormant+time.Millisecond >= w.Timeout-w.sleptAt || w.Usual != nil && s.Dormant > usualFactor*w.Usual.Wall+grace)
}

func (w *Watch) isUnusual(s Sample) bool {
	usual := w.Usual
	return !w.builds && (s.CPU > briefFactor*usual.CPU+briefTime || s.Memory > sizeFactor*usual.Memory+briefMemory) ||
		w.waited > briefFactor*usual.Wall+briefTime || s.Output > sizeFactor*usual.Output+briefOutput ||
		s.Rounds > roundsFactor*usual.Rounds+briefRounds
}

func (w *Watch) runsAway(s Sample, mutantLoops bool) Hang {
	usual := w.Usual
	cpu, memory, rounds := usualFactor*usual.CPU, sizeFactor*usual.Memory+extraMemory, roundsFactor*usual.Rounds
	if w.builds {
		cpu, memory = cpu+buildCPU, memory+buildMemory
	}
	switch patience := usualFactor*usual.Wall + grace; {
	case s.Memory > memory:
		return RunawayMemory
	case s.Output > sizeFactor*usual.Output+extraOutput:
		return EndlessOutput
	// A mutant that is not part of the loop may only have made it long, as by removing a short cut ahead of it.
	case mutantLoops && (s.Rounds > rounds+runawayRounds || s.Rounds > rounds+slowRounds && s.CPU > cpu+slowCPU):
		return EndlessLoop
	case s.CPU > cpu+grace && s.Wall > patience && s.Rounds > rounds+runawayRounds:
		return EndlessLoop
	case s.CPU > cpu+grace && s.Wall > patience:
		return EndlessComputation
	case w.waited > patience:
		return EndlessWait
	}
	return ""
}
