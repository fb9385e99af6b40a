package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Needs are the harmless ways in which a box can be set up differently for one process.
type Needs struct {
	Copy       bool     // it runs in a private copy of the checkout
	Program    bool     // it runs a private copy of its program, since it links to that or writes beside it
	SharedTemp bool     // it may make new entries in /tmp and the like, which are removed afterwards
	RealTemp   bool     // TMPDIR is the real one, since a longer path is too long for a socket
	Claims     []string // ports and names that no other process of the run may use meanwhile
	Unmutated  bool     // it does only what go test would, so it may reach any address
	Endpoints  []string // what the same tests reached without a mutant; see endpoint.key
}

func (n Needs) with(more Needs) Needs {
	n.Copy, n.RealTemp = n.Copy || more.Copy, n.RealTemp || more.RealTemp
	n.Program = n.Program || more.Program
	n.SharedTemp = n.SharedTemp || more.SharedTemp || n.RealTemp
	n.Claims, n.Endpoints = union(n.Claims, more.Claims), union(n.Endpoints, more.Endpoints)
	return n
}

func union(a, b []string) []string {
	if len(b) == 0 {
		return a
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// A Trace is what the monitor saw a process and its descendants do.
type Trace struct {
	// Void says that the outcome means nothing: the process must run again with what it Wants.
	Void  bool
	Wants Needs

	Refused []Refusal // the first few
	Remote  []string  // the first few addresses beyond loopback that it reached
	Service bool      // it used, or tried to use, something that was running before it
	// BuiltAsIs says that it ran a go command in the checkout with no overlay, which so built no switches.
	BuiltAsIs bool

	Seen *Sightings // nil unless the sandbox observes, and has a monitor
}

// A Refusal is something that the sandbox did not let a process do.
type Refusal struct {
	Action   string // "change", "reach" or "signal"
	Object   string
	Checkout bool // Object is a real file of the repository, named from a private copy
}

// Explain names what was refused and the settings that would allow it. It is empty if nothing was.
func Explain(refused []Refusal) string {
	var sentences []string
	for _, r := range refused {
		text := fmt.Sprintf("the sandbox did not let the tests %s %s", r.Action, r.Object)
		if setting := map[string]string{"change": "run.writable", "reach": "run.network"}[r.Action]; setting != "" {
			text += " (to allow that, add it to " + setting + ")"
		}
		sentences = append(sentences, text)
	}
	return strings.Join(sentences, "; ")
}

// Habits remembers what one package's tests need. It is safe for concurrent use.
type Habits struct {
	mu    sync.Mutex
	needs Needs
}

// Needs adds what the tests are known to need to what one process does.
func (h *Habits) Needs(own Needs) Needs {
	h.mu.Lock()
	defer h.mu.Unlock()
	return own.with(h.needs)
}

// Learn takes note of a process's trace. What only a mutant wants is no habit, but a clash over a port will recur.
func (h *Habits) Learn(t Trace, unmutated bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if unmutated {
		h.needs = h.needs.with(t.Wants)
	} else {
		h.needs = h.needs.with(Needs{Claims: t.Wants.Claims})
	}
}

// Widen returns the needs with which to run a void process again.
func (t Trace) Widen(n Needs) Needs { return n.with(t.Wants) }
