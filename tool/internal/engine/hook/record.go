//go:build go1.21

package hook

import (
	"reflect"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// A recording uses a Board as a log. Cells holds the events and Visits counts them. Probing numbers the tests as they begin,
// and Active is the id of the process that runs them, as opposed to its children.

// An Event is an entry of the log. Its Kind says what the rest of it is.
type Event struct {
	Kind  uint64
	Value uint64
}

// The kinds of Event.
const (
	Ran      = 1 + iota // a function ran; the value names it
	Began               // a top-level test began; likewise
	Chance              // code ran that depends on chance, the clock or scheduling; the value names the place
	Attached            // a process wrote its first event; the value is its id
)

// MaxEvents is the length of the log.
const MaxEvents = MaxSites / 2

// Log returns the room for events.
func (b *Board) Log() *[MaxEvents]Event { return (*[MaxEvents]Event)(unsafe.Pointer(&b.Cells)) }

var (
	round    = new(uint32) // without a board it stays 0, and nothing is logged
	attached uint32
)

func init() {
	if board != nil {
		round = &board.Probing
	}
}

// Mark starts a function. It logs the first call in each test; last is the function's own memory of that.
//
//go:norace
func Mark(last *uint32, function uint64) {
	if *last != *round {
		logOnce(last, Ran, function)
	}
}

//go:norace
//go:noinline
func logOnce(last *uint32, kind, value uint64) {
	now := *round
	if atomic.CompareAndSwapUint32(&attached, 0, 1) {
		log(Attached, uint64(syscall.Getpid()))
	}
	log(kind, value)
	*last = now
}

//go:norace
func log(kind, value uint64) {
	if i := atomic.AddUint64(&board.Visits, 1) - 1; i < MaxEvents {
		board.Log()[i] = Event{kind, value}
	}
}

// MarkTest starts a top-level test.
//
//go:norace
func MarkTest(last *uint32, function uint64) {
	if board == nil {
		return
	}
	pid := uint64(syscall.Getpid())
	if runner := (*uint64)(&board.Active); atomic.CompareAndSwapUint64(runner, 0, pid) || *runner == pid {
		log(Began, function)
		atomic.AddUint32(round, 1)
	}
	Mark(last, function)
}

// MarkLoop returns what a loop ranges over, and logs it if chance decides the order.
// It returns a struct, since the compiler crashes on a loop over a generic call that gives a pointer to an array.
//
//go:norace
func MarkLoop[T any](last *uint32, loop uint64, over T) struct{ Over T } {
	if *last != *round && reflect.TypeOf((*T)(nil)).Elem().Kind() == reflect.Map && reflect.ValueOf(over).Len() > 1 {
		logOnce(last, Chance, loop)
	}
	return struct{ Over T }{over}
}

// MarkChance comes before a statement that depends on chance, the clock or scheduling.
//
//go:norace
func MarkChance(last *uint32, place uint64) {
	if *last != *round {
		logOnce(last, Chance, place)
	}
}
