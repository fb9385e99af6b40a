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
	Count  uint32
	Log    [MaxCredits]Credit
}

// A Credit is the first visit of a test to a site.
type Credit struct{ Cell, Test uint32 }

// Test starts a top-level test.
func Test() {
	if !probing || board.Probing != Sampling {
		return
	}
	if c, pid := &board.Credits, uint32(syscall.Getpid()); atomic.CompareAndSwapUint32(&c.Runner, 0, pid) || c.Runner == pid {
		atomic.AddUint32(&c.Tests, 1)
	}
}

func (c *Credits) add(index uint32, cell *Cell) {
	if test := c.Tests; cell.Credited != test+1 {
		cell.Credited = test + 1
		if i := atomic.AddUint32(&c.Count, 1) - 1; i < MaxCredits {
			c.Log[i] = Credit{index, test}
		}
	}
}
