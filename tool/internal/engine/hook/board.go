//go:build go1.21

// Package hook is what instrumented code calls. It is compiled into users' tests, so it imports
// little, never allocates, and keeps to Go 1.21; the build line lifts older modules to that version.
package hook

import (
	"sync/atomic"
	"unsafe"
)

// Key names a site: the high bits hash its package, the low SiteBits number it.
type Key uint64

// The limits of one test binary.
const (
	SiteBits    = 22
	MaxSites    = 1 << SiteBits
	MaxPackages = 1 << 13
)

// A test process finds its board through the variable, or else the descriptor, which
// outlasts a test that starts its children with an empty environment.
const (
	BoardVariable   = "_MUTCONE_BOARD"
	BoardDescriptor = 63
)

// Reached is the probe bit that every visit to a site sets.
const Reached = 1 << 31

// Board is memory shared by mutcone, a test process and its children, so it outlives a crash.
type Board struct {
	Probing uint32 // nonzero: record every site in Cells; Sampling: and fill in Samples and Credits
	Variant uint32 // which of the active site's mutants is on
	Active  Key
	Work
	Index   [2 * MaxPackages]Entry
	Cells   [MaxSites]Cell
	Samples [MaxSamples]Sample // for the first cells
	Credits Credits
}

// Work counts what a process has done. Places may share a counter, and threads may lose each other's updates.
type Work struct {
	Visits  uint64               // to the active site
	Ticks   [Counters]uint64     // calls and loop rounds
	Rounds  [2 * Counters]uint64 // of each loop since it was last entered; the second half is for loops that count to a bound
	Longest uint64               // in a probe, the most rounds of any loop that has been entered again
	Failed  [200]byte            // the name of a test that had failed, and was still running, at a visit to the active site
}

// Counters keeps the head of a Board within one page.
const Counters = 160

// BoardSize is the size of the file behind a Board.
const BoardSize = int(unsafe.Sizeof(Board{}))

// Entry says where a package's cells begin.
type Entry struct {
	Package Key
	Base    uint64
}

// ManyVisits is where a probe stops counting a site's visits.
const ManyVisits = 1 << 14

// bothOutcomes are the bits after which it no longer matters whether an evaluation panics, since every mutant has differed.
const bothOutcomes = IsFalse | IsTrue

// Cell is what a probe saw at one site.
type Cell struct {
	Bits     uint32
	Visits   uint32
	Credited uint32 // one more than the place of its last entry in Credits
	Open     int32  // evaluations that began and never ended, as in a panic
}

// PackageKey returns the key of a package's site 0.
func PackageKey(importPath string) Key {
	h := Key(14695981039346656037) // FNV-1a
	for _, b := range []byte(importPath) {
		h = (h ^ Key(b)) * 1099511628211
	}
	return (h ^ h>>32 | 1<<41) << SiteBits
}

// Find returns the package's entry, or the free one where it belongs.
func (b *Board) Find(pkg Key) *Entry {
	for i := pkg >> SiteBits; ; i++ {
		if e := &b.Index[i%Key(len(b.Index))]; e.Package == pkg || e.Package == 0 {
			return e
		}
	}
}

var (
	board      *Board
	probing    bool
	mask, want = Key(0), Key(1) // without a board, no key is hot
	work       = new(Work)
)

func init() {
	if board = attach(); board == nil {
		return
	}
	work = &board.Work
	Load()
}

// Load takes from the board which mutant is on. No instrumented code may be running.
func Load() {
	if probing = board.Probing != 0; probing {
		mask, want = 0, 0
	} else {
		mask, want = ^Key(0), board.Active
	}
}

// hot is all that an idle site costs.
func hot(k Key) bool { return k&mask == want }

// visit notes a hot site's bits and returns the variant to run, or 0 for the original.
func visit(k Key, bits uint32, open int32) uint32 {
	if !probing {
		if board.Visits++; Current != nil && (board.Visits < 1<<12 || board.Visits%(1<<10) == 0) {
			noteFailure()
		}
		return board.Variant
	}
	cell, known := cellOf(k)
	if !known {
		return 0
	}
	c := &board.Cells[cell]
	// A busy cell is only read, since threads that write to one place slow each other down.
	if open != 0 && c.Bits&bothOutcomes != bothOutcomes {
		atomic.AddInt32(&c.Open, open)
	}
	bits |= Reached
	for old := c.Bits; old&bits != bits; old = atomic.LoadUint32(&c.Bits) {
		atomic.CompareAndSwapUint32(&c.Bits, old, old|bits)
	}
	if c.Visits < ManyVisits {
		atomic.AddUint32(&c.Visits, 1)
	}
	if board.Probing == Sampling {
		board.Credits.add(uint32(cell), c, bits)
	}
	return 0
}

func cellOf(k Key) (cell uint64, known bool) {
	e := board.Find(k &^ (MaxSites - 1))
	return e.Base + uint64(k&(MaxSites-1)), e.Package != 0
}

// Tick starts a function, or the body of a loop that is sure to end.
//
//go:norace
func Tick(counter int) { work.Ticks[counter]++ }

// Begin comes just before a loop.
//
//go:norace
func Begin(loop int) {
	if probing && work.Rounds[loop] > work.Longest {
		work.Longest = work.Rounds[loop]
	}
	work.Rounds[loop] = 0
}

// Round starts a loop's body.
//
//go:norace
func Round(loop int) {
	work.Rounds[loop]++
	work.Ticks[loop%Counters]++
}
