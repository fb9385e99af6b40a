package trial

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
)

// board is mutcone's side of the memory that it shares with a test process.
type board struct {
	*hook.Board
	path    string
	unmap   func() error
	indexed *Switched // whose packages Index holds
}

// open maps the file at path, unless it has done so already.
func (b *board) open(path string) error {
	if b.path == path {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := errors.Join(b.close(), file.Truncate(int64(hook.BoardSize))); err != nil {
		return err
	}
	if b.Board, b.unmap, err = hook.Map(file.Fd()); err == nil {
		b.path = path
	}
	return err
}

func (b *board) close() (err error) {
	if b.path != "" {
		err = b.unmap()
	}
	*b = board{}
	return err
}

// choose turns a trial's mutant on, or its probe.
func (b *board) choose(t judge.Trial) {
	b.Probing, b.Active, b.Variant, b.Work = 0, 0, 0, hook.Work{}
	if m := t.Mutant; m != nil {
		b.Active, b.Variant = hook.PackageKey(m.File.ImportPath)+hook.Key(m.Switch.Site), m.Switch.Variant
	}
	if t.Probe {
		b.Probing = 1
	}
}

// set readies the board for a new process.
func (b *board) set(s *Switched, t judge.Trial) {
	if b.choose(t); !t.Probe {
		return
	}
	clear(b.Cells[:s.cells])
	if t.Sample {
		b.Probing = hook.Sampling
		clear(b.Samples[:min(s.cells, hook.MaxSamples)])
		b.Credits.Runner, b.Credits.Tests, b.Credits.Parallel, b.Credits.Count = 0, 0, 0, 0
	}
	if b.indexed != s {
		if b.indexed != nil {
			clear(b.Index[:])
		}
		for pkg, base := range s.bases {
			*b.Find(pkg) = hook.Entry{Package: pkg, Base: uint64(base)}
		}
		b.indexed = s
	}
}

// watcher adds the counters to each sample of a running process. A loop that counts to a bound is sure to end,
// and is left out unless inHeader says that the mutant may have broken its counting.
func (b *board) watcher(inHeader func() bool) func(*judge.Sample) {
	var last [len(b.Rounds)]uint64
	return func(s *judge.Sample) {
		const long = 1000 // only then is it worth parsing the file
		s.Visits, s.Failed = atomic.LoadUint64(&b.Visits), b.Failed[0] != 0
		for i := range last {
			rounds := atomic.LoadUint64(&b.Rounds[i])
			if rounds > last[i] && rounds > max(s.Rounds, long) && (i < hook.Counters || inHeader()) {
				s.Rounds = rounds
			}
			last[i] = rounds
		}
		s.InHeader = s.Rounds > 0 && inHeader()
	}
}

// collect reads the board after the process has ended.
func (b *board) collect(s *Switched, t judge.Trial, o *judge.Outcome) {
	if o.Reached = b.Visits != 0; o.Hang == judge.AlreadyFailed {
		o.Hang, o.Failed = "", []string{string(bytes.TrimRight(b.Failed[:], "\x00"))}
	}
	for _, n := range b.Ticks {
		o.Cost.Ticks += n
	}
	if !t.Probe {
		return
	}
	if t.Sample {
		o.RanBy = b.credits(o)
	}
	o.Cost.Rounds = max(b.Longest, slices.Max(b.Rounds[:]))
	for i, c := range b.Cells[:s.cells] {
		o.Seen = see(o.Seen, uint32(i), c)
		if t.Sample && c.Bits != 0 && i < hook.MaxSamples && b.Samples[i].Count > 0 {
			if o.Samples == nil {
				o.Samples = map[uint32]hook.Sample{}
			}
			o.Samples[uint32(i)] = b.Samples[i]
		}
	}
}

func see(seen judge.Sighting, index uint32, c hook.Cell) judge.Sighting {
	if c.Open != 0 {
		c.Bits = ^uint32(0) // the original panicked where a mutant might not
	}
	if c.Bits == 0 {
		return seen
	}
	return append(seen, judge.SeenCell{Cell: index, Bits: c.Bits, Visits: c.Visits})
}

// take returns what some cells hold, and clears them for the next probe of the same process.
func (b *board) take(cells []uint32) (seen judge.Sighting) {
	for _, i := range cells {
		seen, b.Cells[i] = see(seen, i, b.Cells[i]), hook.Cell{}
	}
	return seen
}

func cellsOf(mutants []*judge.Mutant) (cells []uint32) {
	for _, m := range mutants {
		cells = append(cells, m.Cell)
	}
	slices.Sort(cells)
	return slices.Compact(cells)
}

// credits returns nil unless each test began once, and those that paused did so at once.
func (b *board) credits(o *judge.Outcome) map[uint32][]hook.Credit {
	c := &b.Credits
	if c.Tests == 0 || int(c.Tests) != len(o.Tests) || int(c.Parallel) != len(o.Paused) || c.Count > hook.MaxCredits {
		return nil
	}
	ranBy := map[uint32][]hook.Credit{}
	for _, credit := range c.Log[:c.Count] {
		ranBy[credit.Cell] = append(ranBy[credit.Cell], credit)
	}
	return ranBy
}
