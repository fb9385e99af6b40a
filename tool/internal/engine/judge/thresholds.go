package judge

import "time"

// Every number that the judge uses is here. Measured times only choose among ways that lead to the same verdict,
// and set the limit for a mutant that does not end.

// How much evidence a kill takes.
const (
	// falseKillChance bounds how often a test that fails by chance, at any rate, kills a mutant that it cannot notice.
	// It is half of the promised 1 in 1,000, which leaves room for a second such test.
	falseKillChance = 0.0005
	// fewestFailures makes every failure repeat, since that is what shows a test up as flaky at no further cost.
	fewestFailures = 2
	// mostFailures is where further failures stop saving runs without the mutant.
	mostFailures = 6
	// racingFailures is for a test that runs code which compares clock readings. The switches slow such code, and can
	// make it lose a race often that it seldom loses in a plain build.
	racingFailures = 8
	// suspectControls is how often the suite is run without a mutant after a failure that did not repeat.
	// No verdict rests on it; it is there so that the report can name a test that is badly flaky.
	suspectControls = 4
	// cureRuns is how often a test must pass with the machine to itself, for its failure to be put down to the crowd.
	cureRuns = 2
	// flakyTries is how many chances a flaky test gets: to pass with a mutant, which shows that it does not notice it,
	// to crash again in a run that names it, or to show that -test.v is not what makes it fail.
	flakyTries = 10
)

// When a mutant counts as hung.
const (
	// grace is how much longer than usual the tests may take. The extra second covers the delay in noticing their end.
	grace = 31 * time.Second
	// usualFactor allows for the usual cost varying from run to run.
	usualFactor = 2
	// A loop runs away once it has gone round this often without being left, beyond roundsFactor times the longest
	// loop without a mutant. That takes about half a second, and is far more than a test's own input asks for.
	runawayRounds = 1 << 26
	roundsFactor  = 10
	// A loop that grows a string or prints has slow rounds. It runs away after this many, once it has also used this much CPU.
	slowRounds = 10_000
	slowCPU    = 2 * time.Second
	// Memory and output have limits to protect the machine: this factor times the usual amount, plus a fixed amount.
	sizeFactor  = 4
	extraMemory = 512 << 20
	extraOutput = 256 << 20
	// A go command that a test starts may have to compile whole packages.
	buildCPU    = 2 * time.Minute
	buildMemory = 1 << 30
	// killDelay is how long after its -timeout go test kills a binary, as one that hangs before its tests start.
	killDelay = time.Minute
	// stuckSamples is how many looks in a row must find every thread parked, since threads are not read at one instant.
	stuckSamples = 3
	// manyTicks is where the switches may be what makes a computation slow, so that a plain build decides.
	manyTicks = 1 << 28
)

// A mutant's first run is not verbose, since that is slow. One that passes these limits is run again verbosely, with the
// limits above, so that its report can name the test. These therefore decide nothing.
const (
	briefFactor = 5
	briefTime   = 300 * time.Millisecond
	briefRounds = 1 << 20
	briefMemory = 64 << 20
	briefOutput = 4 << 20
)

// The order of work.
const (
	// auditInterval is how much test time may pass before the verdicts so far are made final.
	// An interruption loses those that are not.
	auditInterval = 40 * time.Second
	// groupSize is how many tests share a probe when looking for the few that run a survivor's code.
	groupSize = 8
)

// Shared processes.
const (
	// Starting two of them and saving their states costs as much as a few mutants do in fresh processes.
	fewestCandidates = 4
	usualCandidates  = 32
	// mostCandidates keeps the verdicts coming, and bounds what one spoilt process costs the survivors.
	mostCandidates = 256
	// spareProcesses is how many a walk may start in vain. It earns one more for every two failures that it finds.
	spareProcesses = 3
	// recheckEvery is for how many verdicts one is checked in a fresh process.
	recheckEvery = 32
)
