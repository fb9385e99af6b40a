//go:build go1.21

package rerun

import (
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// largestHeap is the size above which a dump would cost more than fresh processes do.
const largestHeap = 32 << 20

// state is what the tests could leave for each other, as it was when mutcone asked for it to be watched.
type state struct {
	own, joint []piece
	objects    []*byte // keeps them from being freed
	files      []openFile
	settings
	resources
}

var saved *state

// A piece is some memory and its contents. It holds the address as a number, since it may span many objects.
type piece struct {
	start    uintptr
	contents []byte
}

func at(address uintptr) *byte { return *(**byte)(unsafe.Pointer(&address)) }

func (p piece) now() []byte { return unsafe.Slice(at(p.start), len(p.contents)) }

func differ(pieces []piece) bool {
	for _, p := range pieces {
		if string(p.now()) != string(p.contents) {
			return true
		}
	}
	return false
}

// settings lie in no variable of a watched package, and can be restored.
type settings struct{ environment, folder string }

func readSettings() settings {
	folder, _ := syscall.Getwd() // it is empty if the folder is gone
	return settings{strings.Join(syscall.Environ(), "\x00"), folder}
}

// resources cannot be restored.
type resources struct {
	goroutines, threads int
	callsToC            int64
	children            bool
}

func readResources() resources {
	const anyChild = 0
	_, _, errno := syscall.RawSyscall6(syscall.SYS_WAITID, anyChild, 0, 0, syscall.WEXITED|syscall.WNOHANG|syscall.WNOWAIT, 0, 0)
	return resources{runtime.NumGoroutine(), runtime.GOMAXPROCS(0), runtime.NumCgoCall(), errno != syscall.ECHILD}
}

// collect also waits a little for finalizers, which close the files that tests have dropped.
func collect() {
	done := make(chan struct{})
	runtime.SetFinalizer(new(*byte), func(**byte) { close(done) })
	runtime.GC()
	limit := time.NewTimer(10 * time.Millisecond)
	defer limit.Stop()
	select {
	case <-done:
	case <-limit.C:
	}
}

func dump() {
	saved = nil
	// It takes two collections to empty every sync.Pool, after which no further one changes anything.
	collect()
	collect()
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > largestHeap {
		reply(0)
		return
	}
	reply(1)
	debug.WriteHeapDump(hook.SessionDescriptor)
}

func watch(entries []byte) {
	s := &state{files: openFiles(), settings: readSettings(), resources: readResources()}
	for ; len(entries) > 0; entries = entries[17:] {
		start, size := number(entries[1:9]), number(entries[9:17])
		p := piece{start, append([]byte(nil), unsafe.Slice(at(start), size)...)}
		switch entries[0] {
		case hook.MemoryOwn:
			s.own = append(s.own, p)
		case hook.MemoryJoint:
			s.joint = append(s.joint, p)
		default:
			s.objects = append(s.objects, at(start))
		}
	}
	saved = s
}

// compare returns the bits of a reply that speak of the state. It takes the lowest descriptor that was free before the run.
func compare(wasFree int) (bits byte) {
	if saved == nil {
		return hook.ReplyChanged | hook.ReplyLasting
	}
	// A test's goroutine reports its end a moment before it is gone, and on a busy machine that moment can be long.
	for tries := 0; runtime.NumGoroutine() > saved.goroutines && tries < 60; tries++ {
		if runtime.Gosched(); tries > 20 {
			time.Sleep(100 * time.Microsecond)
		}
	}
	switch descriptor := freeDescriptor(); {
	case saved.children || readResources() != saved.resources || differ(saved.joint) ||
		descriptor < min(wasFree, syscall.Stderr+1) || anyUsed(saved.files) || anyLocked(wasFree, descriptor):
		return hook.ReplyChanged | hook.ReplyLasting
	case descriptor > wasFree:
		bits = hook.ReplyChanged // a file was left open
	}
	if readSettings() != saved.settings || differ(saved.own) {
		bits |= hook.ReplyChanged
	}
	return bits
}

// restore writes pointers behind the collector's back. That is safe, since saved.objects holds all that they point to.
func restore() {
	for _, p := range saved.own {
		if string(p.now()) != string(p.contents) {
			copy(p.now(), p.contents)
		}
	}
	if readSettings() != saved.settings {
		syscall.Clearenv()
		for _, entry := range strings.Split(saved.environment, "\x00") {
			name, value, _ := strings.Cut(entry, "=")
			_ = syscall.Setenv(name, value) // the check below finds any failure
		}
		if syscall.Chdir(saved.folder) != nil || readSettings() != saved.settings {
			syscall.Exit(2)
		}
	}
}
