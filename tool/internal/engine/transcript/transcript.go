// Package transcript reads what Go tests print.
package transcript

import (
	"bytes"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// Transcript is a writer that keeps what matters, in bounded memory.
type Transcript struct {
	Size        atomic.Int64
	Listed      []string // lines that are only a test's name
	Subtests    []string // those directly under a test, if the run was verbose
	Deadlocked  bool
	TimedOut    bool
	BuildFailed bool
	Took        time.Duration // what go test said on its ok line

	head    []byte // enough to show why a test failed
	line    []byte
	failed  []string // top-level tests, in order
	running string   // the last test to start and not end, if the run was verbose
}

const (
	headSize = 4 << 10
	lineSize = 4 << 10
	maxTests = 100_000
)

// A test's output need not end its line, so a failure can start anywhere in one. Indented, it is a subtest's or a child process's.
var (
	failLine = regexp.MustCompile(`^(?:\S.*)?--- FAIL: ((?:Test|Example|Fuzz)[^\s/]*)\S* \(\d+\.\d+s\)$`)
	runLine  = regexp.MustCompile(`^=== (RUN|CONT) +([^\s/]+)(?:/([^\s/]+)$)?`)
	nameLine = regexp.MustCompile(`^(?:Test|Example|Fuzz)[\pL\pN_]*$`)
)

func (t *Transcript) Write(p []byte) (int, error) {
	t.Size.Add(int64(len(p)))
	t.head = append(t.head, p[:min(len(p), headSize-len(t.head))]...)
	for part := range bytes.Lines(p) {
		t.line = append(t.line, part[:min(len(part), lineSize-len(t.line))]...)
		if part[len(part)-1] == '\n' {
			t.read(bytes.TrimRight(t.line, "\r\n"))
			t.line = t.line[:0]
		}
	}
	return len(p), nil
}

func (t *Transcript) read(line []byte) {
	switch {
	case bytes.Contains(line, []byte("--- FAIL: ")):
		if m := failLine.FindSubmatch(line); m != nil && len(t.failed) < maxTests {
			t.failed = append(t.failed, string(m[1]))
		}
	case bytes.HasPrefix(line, []byte("=== ")):
		if m := runLine.FindSubmatch(line); m != nil {
			if t.running = string(m[2]); string(m[1]) == "RUN" && m[3] != nil && len(t.Subtests) < maxTests {
				t.Subtests = append(t.Subtests, string(m[3]))
			}
		}
	case bytes.HasPrefix(line, []byte("fatal error: all goroutines are asleep")):
		t.Deadlocked = true
	case bytes.HasPrefix(line, []byte("panic: test timed out")):
		t.TimedOut = true
	case bytes.HasPrefix(line, []byte("FAIL\t")) && bytes.HasSuffix(line, []byte(" failed]")):
		t.BuildFailed = true
	case bytes.HasPrefix(line, []byte("ok  \t")):
		t.Took, _ = time.ParseDuration(string(line[bytes.LastIndexByte(line, '\t')+1:])) // zero if no test ran
	case string(line) == "PASS":
		t.running = ""
	case len(t.Listed) < maxTests && nameLine.Match(line):
		t.Listed = append(t.Listed, string(line))
	}
}

// Culprits returns the tests that failed, or else the one that was running when the process died.
func (t *Transcript) Culprits() []string {
	if t.failed == nil && t.running != "" {
		return []string{t.running}
	}
	return t.failed
}

func (t *Transcript) String() string { return strings.TrimSpace(string(t.head)) }
