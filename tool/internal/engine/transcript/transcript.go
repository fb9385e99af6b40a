// Package transcript reads what Go tests print.
package transcript

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
)

// Transcript is a writer that keeps what matters, in bounded memory.
type Transcript struct {
	Size        atomic.Int64
	Listed      []string          // lines that are only a test's name
	Started     []string          // top-level tests, in order, if the run was verbose
	Skips       map[string]string // tests and subtests, each with the last thing that it logged, if the run was verbose
	Paused      []string          // top-level tests that called t.Parallel, if the run was verbose
	Deadlocked  bool
	TimedOut    bool
	BuildFailed bool
	LongSocket  bool // a socket's path may have been too long

	head    []byte // enough to show why a test failed
	line    []byte
	failed  []string          // top-level tests, in order
	running []string          // top-level tests that have started and are neither paused nor done
	speaker string            // whose lines follow
	logged  map[string]string // the last line of each test that has not ended
}

const (
	headSize   = 4 << 10
	lineSize   = 4 << 10
	reasonSize = 200
	maxTests   = 100_000
)

var (
	// A test's output need not end its line, so a failure can start anywhere in one. Indented, it is a subtest's or a child process's.
	failLine = regexp.MustCompile(`^(?:\S.*)?--- FAIL: ((?:Test|Example|Fuzz)[^\s/]*)\S* \(\d+\.\d+s\)$`)
	nameLine = regexp.MustCompile(`^(?:Test|Example|Fuzz)[\pL\pN_]*$`)
)

func (t *Transcript) Write(p []byte) (int, error) {
	t.Size.Add(int64(len(p)))
	for part := range bytes.Lines(p) {
		t.line = append(t.line, part[:min(len(part), lineSize-len(t.line))]...)
		if part[len(part)-1] == '\n' {
			if line := bytes.TrimRight(t.line, "\r\n"); !t.readProgress(line) {
				t.head = append(t.head, t.line[:min(len(t.line), headSize-len(t.head))]...)
				t.read(line)
			}
			t.line = t.line[:0]
		}
	}
	return len(p), nil
}

// readProgress takes the lines that only a verbose run prints. They would crowd a failure out of the head.
func (t *Transcript) readProgress(line []byte) bool {
	text := bytes.TrimLeft(line, " ")
	if i := bytes.LastIndex(text, []byte("--- ")); i > 0 && len(text) == len(line) {
		text = text[i:]
	}
	if !bytes.HasPrefix(text, []byte("=== ")) && !bytes.HasPrefix(text, []byte("--- PASS: ")) && !bytes.HasPrefix(text, []byte("--- SKIP: ")) {
		return false
	}
	words := strings.Fields(string(text))
	if len(words) < 3 {
		return false
	}
	name := words[2]
	top := !strings.Contains(name, "/") && line[0] != ' ' && nameLine.MatchString(name)
	switch t.speaker = name; words[1] {
	case "RUN":
		if top && len(t.Started) < maxTests {
			t.Started = append(t.Started, name)
		}
		fallthrough
	case "CONT":
		if top && len(t.running) < maxTests {
			t.running = append(t.running, name)
		}
	case "SKIP:":
		remember(&t.Skips, name, t.logged[name])
		fallthrough
	case "PASS:":
		delete(t.logged, name)
		fallthrough
	case "PAUSE":
		if top {
			if words[1] == "PAUSE" && len(t.Paused) < maxTests {
				t.Paused = append(t.Paused, name)
			}
			t.running = slices.DeleteFunc(t.running, func(running string) bool { return running == name })
		}
	}
	return true
}

func remember(in *map[string]string, name, text string) {
	if *in == nil {
		*in = map[string]string{}
	}
	if len(*in) < maxTests {
		(*in)[name] = text
	}
}

func (t *Transcript) read(line []byte) {
	t.LongSocket = t.LongSocket || bytes.Contains(line, []byte("bind: invalid argument")) || bytes.Contains(line, []byte("path too long"))
	switch {
	case bytes.Contains(line, []byte("--- FAIL: ")):
		if m := failLine.FindSubmatch(line); m != nil && len(t.failed) < maxTests {
			t.failed = append(t.failed, string(m[1]))
		}
	case bytes.HasPrefix(line, []byte("fatal error: all goroutines are asleep")):
		t.Deadlocked = true
	case bytes.HasPrefix(line, []byte("panic: test timed out")):
		t.TimedOut = true
	case bytes.HasPrefix(line, []byte("FAIL\t")) && bytes.HasSuffix(line, []byte(" failed]")):
		t.BuildFailed = true
	case t.speaker != "" && bytes.HasPrefix(line, []byte("    ")):
		if _, after, ok := bytes.Cut(line, []byte(".go:")); ok { // as in "    a_test.go:12: no database"
			_, message, _ := bytes.Cut(after, []byte(": "))
			remember(&t.logged, t.speaker, strings.ToValidUTF8(string(message[:min(len(message), reasonSize)]), ""))
		}
	case len(t.Listed) < maxTests && nameLine.Match(line):
		t.Listed = append(t.Listed, string(line))
	}
}

// Culprits returns the tests that failed, or else the one that had been running longest when the process died.
func (t *Transcript) Culprits() []string {
	if t.failed == nil && len(t.running) > 0 {
		return t.running[:1]
	}
	return t.failed
}

func (t *Transcript) String() string { return strings.TrimSpace(string(t.head) + string(t.line)) }
