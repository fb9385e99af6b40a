//go:build go1.21

package rerun

import (
	"flag"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

var (
	connected, serving, served bool

	tests    = map[string]func(*testing.T){}
	patterns = map[string]*regexp.Regexp{}
	failed   atomic.Bool // in the present run
)

func init() {
	var st syscall.Stat_t
	if connected = syscall.Fstat(hook.SessionDescriptor, &st) == nil && st.Mode&syscall.S_IFMT == syscall.S_IFSOCK && hook.Probing(); connected {
		syscall.CloseOnExec(hook.SessionDescriptor) // a child may be the same binary
	}
}

// Register makes a top-level test known.
func Register(name string, test func(*testing.T)) {
	if connected {
		tests[name] = test
	}
}

// Serve starts each top-level test, which must return at once if the result is true. The first call answers all of mutcone's requests.
func Serve(t *testing.T) (done bool) {
	if t != nil && !strings.Contains(t.Name(), "/") { // a subtest may call a top-level test
		hook.Current = t
	}
	if connected && !serving && !served {
		serving = true
		standard := [...]*os.File{os.Stdin, os.Stdout, os.Stderr}
		serve()
		runtime.KeepAlive(standard) // or a collection would close one that a test has replaced
		serving, served = false, true
	}
	return served
}

func serve() {
	for reply(0); ; {
		head := receive(5)
		switch argument := receive(number(head[1:])); head[0] {
		case hook.RequestRun:
			free := freeDescriptor()
			passed := run(strings.Fields(string(argument)))
			bits := compare(free)
			if passed {
				bits |= hook.ReplyPassed
			}
			reply(bits)
		case hook.RequestRestore:
			restore()
		case hook.RequestDump:
			dump()
		case hook.RequestWatch:
			watch(argument)
		case hook.RequestQuit:
			_ = flag.Set("test.run", "^$") // the flag exists, and takes any text
			fallthrough
		default:
			hook.Load()
			return
		}
	}
}

func run(names []string) (passed bool) {
	list := make([]testing.InternalTest, len(names))
	for i, name := range names {
		if tests[name] == nil {
			return false
		}
		list[i] = testing.InternalTest{Name: name, F: Guard(tests[name])}
	}
	hook.Load()
	failed.Store(false)
	return testing.RunTests(matches, list)
}

// matches applies a part of -run or -skip. Package testing holds a lock while it calls this.
func matches(pattern, name string) (_ bool, err error) {
	if patterns[pattern] == nil {
		if patterns[pattern], err = regexp.Compile(pattern); err != nil {
			return false, err
		}
	}
	return patterns[pattern].MatchString(name), nil
}

// Guard wraps a test or a subtest, so that its panic is a failure and does not end the process. As with -failfast,
// nothing starts after a failure.
func Guard(test func(*testing.T)) func(*testing.T) {
	if !serving {
		return test
	}
	return func(t *testing.T) {
		var caller [1]uintptr
		runtime.Callers(2, caller[:])
		if runtime.FuncForPC(caller[0]).Name() != "testing.tRunner" { // whatever calls it may expect the panic
			test(t)
			return
		}
		if failed.Load() {
			return
		}
		defer func() {
			if t.Failed() {
				failed.Store(true)
			}
		}()
		if !returns(test, t) {
			t.Fail()
		}
	}
}

// returns reports whether a test ends without a panic.
func returns(test func(*testing.T), t *testing.T) bool {
	defer func() { _ = recover() }()
	test(t)
	return true
}

func reply(b byte) {
	for {
		if _, err := syscall.Write(hook.SessionDescriptor, []byte{b}); err != syscall.EINTR {
			return // the next read finds any other error
		}
	}
}

func receive(size uintptr) []byte {
	data := make([]byte, size)
	for rest := data; len(rest) > 0; {
		n, err := syscall.Read(hook.SessionDescriptor, rest)
		if n > 0 {
			rest = rest[n:]
		} else if err != syscall.EINTR {
			os.Exit(2)
		}
	}
	return data
}

// number reads little-endian bytes, since encoding/binary would be one more package to link.
func number(data []byte) (n uintptr) {
	for i, b := range data {
		n |= uintptr(b) << (8 * i)
	}
	return n
}
