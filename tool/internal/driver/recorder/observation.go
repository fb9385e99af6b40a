package recorder

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// An observation is what one process and its children did.
type observation struct {
	passed                  bool
	listed, started, failed []string // top-level tests
	skips                   map[string]string
	output                  string
	cost                    time.Duration

	stretches     []stretch // the start, and then the tests in order
	read, folders []string  // in the repository
	opened        []string  // those of read that its own code opened as files
	variables     []string
	builds        bool
	doubt         string // it applies to every test of the process
}

// A stretch is what a process did from the beginning of one test to that of the next.
type stretch struct {
	test  graph.Function // 0 for the start of the process
	ran   []graph.Function
	doubt string
}

// readEvents takes the log of the hook, and returns the ids of the processes that wrote to it.
func (o *observation) readEvents(events []hook.Event, doubts map[uint64]string) (attached []int) {
	o.stretches = []stretch{{}}
	for _, e := range events {
		switch current := &o.stretches[len(o.stretches)-1]; e.Kind {
		case hook.Began:
			o.stretches = append(o.stretches, stretch{test: graph.Function(e.Value)})
		case hook.Ran:
			current.ran = append(current.ran, graph.Function(e.Value))
		case hook.Chance:
			current.doubt = cmp.Or(current.doubt, doubts[e.Value])
		case hook.Attached:
			attached = append(attached, int(e.Value))
		}
	}
	return attached
}

// harmlessVerbs are those for which the go command runs none of the repository's code, and reads it only to compile it.
var harmlessVerbs = []string{"build", "install", "env", "version"}

// readSightings takes what the kernel showed. Where it shows nothing, go test's own log stands in.
func (o *observation) readSightings(seen *sandbox.Sightings, logged sandbox.Reads, attached []int) {
	if seen == nil {
		if o.read = slices.DeleteFunc(logged.Files, filepath.IsAbs); logged.Child {
			o.doubt = "it starts a program"
		}
		return
	}
	for name, use := range seen.Files {
		name = strings.ToValidUTF8(name, "?")
		switch {
		case use&sandbox.Listed != 0:
			o.folders = append(o.folders, name)
		case use&sandbox.Opened != 0:
			o.opened = append(o.opened, name)
		}
		o.read = append(o.read, name)
	}
	var unseen []string
	for pid, programs := range seen.Programs {
		if slices.Contains(attached, pid) { // the others are those that it ran before exec
			programs = programs[:len(programs)-1]
		}
		unseen = append(unseen, programs...)
	}
	if o.builds = len(seen.GoVerbs) > 0; len(unseen) > 0 {
		o.doubt = "it starts " + strings.ToValidUTF8(filepath.Base(slices.Min(unseen)), "?") + ", which mutcone cannot see into"
	}
	for _, verb := range seen.GoVerbs {
		// One that builds a program and never runs it checks something that a recording does not show.
		if !slices.Contains(harmlessVerbs, verb) || (verb == "build" || verb == "install") && len(attached) < 2 {
			o.doubt = cmp.Or(o.doubt, "it runs go "+strings.ToValidUTF8(verb, "?"))
		}
	}
}

// outcome returns the doubt that a test's result casts on its record.
func (o *observation) outcome(test string) string {
	switch {
	case slices.Contains(o.failed, test), !o.passed && (len(o.failed) == 0 || len(o.started) == 1):
		return failed
	case !slices.Contains(o.started, test):
		return "it did not run"
	}
	for name := range o.skips {
		if name == test || strings.HasPrefix(name, test+"/") {
			return "it was skipped, in whole or in part"
		}
	}
	return ""
}

const failed = "it failed"

func join(stretches ...stretch) (all stretch) {
	for _, s := range stretches {
		all.ran, all.doubt = append(all.ran, s.ran...), cmp.Or(all.doubt, s.doubt)
	}
	return all
}

// stretchOf returns what a test did in a process that ran several, and what the others did before it.
// A parallel test goes on once the last of the Test functions has begun.
func (o *observation) stretchOf(test string, parallel bool) (own stretch, earlier []stretch) {
	tests, at := o.stretches[1:], slices.Index(o.started, test)
	if at < 0 || len(tests) != len(o.started) { // one test has called another, or the process crashed
		return join(tests...), nil
	}
	if !parallel {
		return tests[at], tests[:at]
	}
	last := at
	for last+1 < len(tests) && strings.HasPrefix(o.started[last+1], "Test") {
		last++
	}
	return join(tests[at], tests[last]), tests[:last]
}
