//go:build go1.21

package hook

// SessionDescriptor is the socket over which mutcone has one process run tests many times. See package rerun.
const SessionDescriptor = 62

// A request is one of these bytes, the length of its argument as four little-endian bytes, and the argument.
const (
	// RequestRun runs the tests whose names are in the argument, with a space between each two. The reply is one byte.
	RequestRun = iota
	// RequestDump is answered by a byte that is not zero if a heap dump follows.
	RequestDump
	// RequestWatch saves the process's state, and has no reply. The argument has an entry for each piece of memory:
	// its kind as one byte, and its start and its size as eight bytes each.
	RequestWatch
	// RequestRestore brings the saved state back, and has no reply.
	RequestRestore
	// RequestFinish lets the process go on to its fuzz tests and examples, and end.
	RequestFinish
	// RequestQuit lets it end without them.
	RequestQuit
)

// The bits of the reply to RequestRun. The process sends a byte when it is ready for the first request, too.
const (
	ReplyPassed  = 1 << iota
	ReplyChanged // the state is no longer the one that was saved
	ReplyLasting // and it cannot be restored
)

// The kinds of memory in RequestWatch.
const (
	MemoryOwn    = iota // only the tests use it, so it can be restored
	MemoryJoint         // the runtime or a goroutine may rely on it too
	MemoryObject        // the start of an object, which must not be freed while the saved state points to it
)
