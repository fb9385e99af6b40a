//go:build go1.21

package hook

import (
	"sync/atomic"
	"syscall"
)

// MaxCredits is how many pairs of a test and a site one probe can log.
const MaxCredits = 1 << 22

// Credits says which of a probe's top-level tests ran which sites. Tests are numbered from 1 as they begin, and 0 is the time before.
type Credits struct {
	Runner uint32 // the process that runs the tests, as opposed to a child that is the same binary
	Tests  uint32 // how many have begun
	// Parallel counts those of them whose first statement is t.Parallel().
	Parallel uint32
	Count    uint32
	Log      [MaxCredits]Credit
}

// A Credit holds the bits that one test saw at a site. Threads that race may lose some, or make two entries.
type Credit struct{ Cell, Test, Bits uint32 }

// Test starts a top-level test.
func Test() { begin(0) }

// ParallelTest starts one whose first statement is t.Parallel().
func ParallelTest() { begin(1) }

func begin(parallel uint32) {
	if !probing || board.Probing != Sampling {
		return
	}
	if c, pid := &board.Credits, uint32(syscall.Getpid()); atomic.CompareAndSwapUint32(&c.Runner, 0, pid) || c.Runner == pid {
		atomic.AddUint32(&c.Tests, 1)
		atomic.AddUint32(&c.Parallel, parallel)
	}
}

func (c *Credits) add(index uint32, cell *Cell, bits uint32) {
	if last := cell.Credited; last != 0 && c.Log[last-1].Test == c.Tests {
		if entry := &c.Log[last-1]; entry.Bits&bits != bits {
			entry.Bits |= bits
		}
	} else if i := atomic.AddUint32(&c.Count, 1) - 1; i < MaxCredits {
		c.Log[i] = Credit{index, c.Tests, bits}
		cell.Credited = i + 1
	}
}

// Current is the top-level test that began last, where the tests say so.
var Current interface {
	Failed() bool
	Name() string
}

// noteFailure spares mutcone the wait for a test that reports an error, and then goes on to hang.
func noteFailure() {
	if t := Current; board.Failed[0] == 0 && t.Failed() && len(t.Name()) < len(board.Failed) {
		copy(board.Failed[:], t.Name())
	}
}
