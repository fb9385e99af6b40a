package judge

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// A Runner runs one package's tests. It must be safe for concurrent use.
type Runner interface {
	// Run returns an error only if the tests could not be run at all.
	Run(context.Context, Trial) (*Outcome, error)
}

// A Mutant is a catalogue's mutant, with its place in one test binary.
type Mutant struct {
	*pb.Mutant
	File *pb.File
	Cell uint32 // where a probe records its site; unused without a Switch
}

// A Trial is one test process.
type Trial struct {
	Mutant  *Mutant  // nil runs the code unchanged; otherwise the tests stop at the first failure
	Only    []string // top-level tests; nil means all
	Skip    []string
	List    bool // print the tests' names, and run none
	Probe   bool // record which sites are reached
	Sample  bool // in a probe, also record what is compared, and which test runs what
	Verbose bool
	// Exclusive keeps every other trial of the run from running meanwhile.
	Exclusive bool
	Limit     Limit
}

// An Outcome is how a trial ended.
type Outcome struct {
	Passed  bool
	Hang    Hang     // why it was stopped, if it was
	Failed  []string // the tests that failed, or in a verbose trial the one that was running when the process ended
	Reached bool     // the mutant's code ran
	Crowded bool     // other trials may have run meanwhile
	// Rejected holds the compiler's message, if the mutant does not compile.
	Rejected string
	// Blind says that the tests built and ran some of the code without its switches.
	Blind   bool
	Refused string // what the sandbox did not allow, and the remedy
	Output  string // the start of what it printed
	Cost    Cost

	Tests   []string               // for a verbose trial or a list, in order
	Paused  []string               // for a verbose trial: those that called t.Parallel, and so ran after the others
	Skips   map[string]string      // for a verbose trial, each skipped test or subtest with its reason
	Seen    Sighting               // for a probe
	Samples map[uint32]hook.Sample // by cell
	// RanBy holds for each cell the tests that visited it, in order, as positions in Tests from 1, or 0 for the time before them.
	// It is nil if the probe could not tell them apart. What Paused tests do counts as the doing of the last test that began.
	RanBy map[uint32][]hook.Credit

	Changed bool // in a session: the process has ended, or its state is not the saved one
}

// Cost is what a trial used.
type Cost struct {
	CPU, Wall      time.Duration
	Memory, Output int64
	Ticks          uint64 // calls and loop rounds in mutated packages
	Rounds         uint64 // of the loop that went round most often without leaving it; only a probe knows
}

// A Sighting is what one probe saw: the bits of each site that it reached, sorted by cell.
type Sighting []SeenCell

// A SeenCell is one site's part of a Sighting.
type SeenCell struct{ Cell, Bits, Visits uint32 }

func (s Sighting) of(m *Mutant) SeenCell { return s.at(m.Cell) }

func (s Sighting) at(cell uint32) SeenCell {
	if i, ok := slices.BinarySearchFunc(s, cell, func(c SeenCell, cell uint32) int { return cmp.Compare(c.Cell, cell) }); ok {
		return s[i]
	}
	return SeenCell{}
}

// sameOutcomes reports whether two probes saw the same bits at the same sites.
func (s Sighting) sameOutcomes(other Sighting) bool {
	return slices.EqualFunc(s, other, func(a, b SeenCell) bool { return a.Cell == b.Cell && a.Bits == b.Bits })
}

func (s Sighting) reaches(m *Mutant) bool { return s.of(m).Bits != 0 }

// infects reports whether the mutant may have given another value than the original did.
func (s Sighting) infects(m *Mutant) bool { return m.isInfectedBy(s.of(m).Bits) }

func (m *Mutant) isInfectedBy(bits uint32) bool {
	return bits&cmp.Or(m.Switch.InfectionBits, hook.Reached) != 0
}
