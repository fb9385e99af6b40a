package execute

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// board is mutcone's side of the memory that it shares with a test process.
type board struct {
	*hook.Board
	file  *os.File
	unmap func() error
	suite *Suite // whose packages Index holds
}

func newBoard(path string) (*board, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	b := &board{file: file}
	if err = file.Truncate(int64(hook.BoardSize)); err == nil {
		b.Board, b.unmap, err = hook.Map(file.Fd())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return b, nil
}

func (b *board) close() error { return errors.Join(b.unmap(), b.file.Close()) }

// set readies the board for a trial.
func (b *board) set(s *Suite, t trial) {
	b.Probing, b.Active, b.Variant, b.Ran, b.Ticks = 0, 0, 0, 0, hook.Ticks{}
	if t.mutant != nil {
		b.Active, b.Variant = t.mutant.key, t.mutant.Switch.Variant
	}
	if !t.probe {
		return
	}
	b.Probing = 1
	clear(b.Cells[:s.cells])
	if b.suite != s {
		if b.suite != nil {
			clear(b.Index[:])
		}
		for pkg, base := range s.bases {
			*b.Find(pkg) = hook.Entry{Package: pkg, Base: uint64(base)}
		}
		b.suite = s
	}
}

// ticks copies the counters, which the process may be raising, and adds them up.
func (b *board) ticks() (counters *hook.Ticks, total uint64) {
	counters = new(hook.Ticks)
	for i := range counters {
		counters[i] = atomic.LoadUint64(&b.Ticks[i])
		total += counters[i]
	}
	return counters, total
}

// A sighting is what one probe saw: the bits of each cell that it reached, in order.
type sighting []seenCell

type seenCell struct{ cell, bits uint32 }

func (b *board) collect(s *Suite) (seen sighting) {
	for i, c := range b.Cells[:s.cells] {
		if c.Open != 0 {
			c.Bits = ^uint32(0) // the original panicked where a mutant might not
		}
		if c.Bits != 0 {
			seen = append(seen, seenCell{uint32(i), c.Bits})
		}
	}
	return seen
}

func (s sighting) bits(m *mutant) uint32 {
	if i, ok := slices.BinarySearchFunc(s, m.cell, func(c seenCell, cell uint32) int { return cmp.Compare(c.cell, cell) }); ok {
		return s[i].bits
	}
	return 0
}

func (s sighting) reaches(m *mutant) bool { return s.bits(m) != 0 }

// infects reports whether the mutant may have made a difference.
func (s sighting) infects(m *mutant) bool {
	return s.bits(m)&cmp.Or(m.Switch.InfectionBits, hook.Reached) != 0
}
