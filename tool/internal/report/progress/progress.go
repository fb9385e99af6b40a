// Package progress tells the user how a run is going: in one live line on a terminal, in plain lines elsewhere.
package progress

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/finding"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

const (
	liveEvery  = 100 * time.Millisecond
	plainEvery = 15 * time.Second
	eraseLine  = "\r\x1b[K"
)

// Screen is where progress goes.
type Screen struct {
	io.Writer
	Width func() int // nil unless it is a terminal
	Color bool
}

// Meter observes a run.
type Meter struct {
	screen Screen
	stop   chan struct{}
	done   sync.WaitGroup

	mu      sync.Mutex
	started time.Time
	planned int
	judged  int
	tally   gate.Tally
	oldCode []*pb.OldCode

	comparing bool // with the base, where a verdict is only a step
}

// Start shows progress until Stop.
func Start(screen Screen) *Meter {
	m := &Meter{screen: screen, stop: make(chan struct{}), started: time.Now()}
	every := plainEvery
	if m.live() {
		every = liveEvery
	}
	m.done.Go(func() {
		ticks := time.Tick(every)
		for {
			select {
			case <-m.stop:
				return
			case <-ticks:
				m.tick()
			}
		}
	})
	return m
}

// Stop takes the live line away.
func (m *Meter) Stop() {
	close(m.stop)
	m.done.Wait()
	if m.live() {
		fmt.Fprint(m.screen, eraseLine)
	}
}

// Compare says that the changed lines are done, and that the mutants to come are those of a comparison with the base.
func (m *Meter) Compare(tests int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.comparing, m.planned, m.judged = true, 0, 0
	if !m.live() {
		m.println("Comparing " + gate.Plural(tests, "changed test") + " with the base.")
	}
}

// Planned notes how many more mutants await a verdict.
func (m *Meter) Planned(mutants int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	noun := "mutant"
	if m.planned > 0 {
		noun = "more mutant"
	}
	if m.planned += mutants; !m.live() && !m.comparing && mutants > 0 {
		m.println("Testing " + gate.Plural(mutants, noun) + ".")
	}
}

// Judged counts a verdict. A terminal shows a survivor at once, so that the user can start on it.
func (m *Meter) Judged(file *pb.File, mutant *pb.Mutant, verdict *pb.Verdict) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.judged++
	m.tally[verdict.Status]++
	if m.live() && !m.comparing && verdict.Status == pb.Status_SURVIVED {
		m.println(render.Brief(file, merge.WithVerdict(mutant, verdict), render.Options{Color: m.screen.Color}))
	}
}

// RankBy gives the old code of a diff run, so that provisional findings are ranked as the final ones will be.
func (m *Meter) RankBy(oldCode []*pb.OldCode) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.oldCode = oldCode
}

// Provisional lets the user start on the survivors while the tests of other packages are built.
func (m *Meter) Provisional(files []*pb.File) {
	const most = 10
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.comparing {
		return
	}
	findings := slices.DeleteFunc(finding.All(m.oldCode, files...), func(f *finding.Finding) bool { return f.Kind.IsMinor() })
	if len(findings) == 0 {
		return
	}
	m.println("Provisional findings, which the tests of other packages may yet settle:")
	for _, f := range findings[:min(len(findings), most)] {
		m.println("  " + render.Brief(f.File, f.Lead, render.Options{Color: m.screen.Color}))
	}
}

// Warn prints a message, which may hold a test's output.
func (m *Meter) Warn(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.println(render.PlainLines("mutcone: " + strings.TrimRight(message, "\n")))
}

func (m *Meter) live() bool { return m.screen.Width != nil }

func (m *Meter) println(line string) {
	if m.live() {
		line = eraseLine + line
	}
	fmt.Fprintln(m.screen, line)
}

func (m *Meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	line := m.status()
	if !m.live() {
		m.println(line)
		return
	}
	// A line that wrapped could not be erased.
	fmt.Fprint(m.screen, eraseLine, line[:min(len(line), max(m.screen.Width()-1, 0))])
}

func (m *Meter) status() string {
	elapsed := time.Since(m.started).Round(time.Second)
	if m.comparing {
		return fmt.Sprintf("%d/%d mutants: comparing with the base, %s", m.judged, m.planned, elapsed)
	}
	if m.judged == 0 {
		return fmt.Sprintf("Building the tests and running them without a mutant, %s", elapsed)
	}
	// The time left is not shown. It depends on tests that have not been built yet, and on how many mutants will need them.
	return fmt.Sprintf("%d/%d mutants: %d detected, %d missed, %s", m.judged, m.planned, m.tally.Detected(), m.tally.Missed(), elapsed)
}
