package execute

import (
	"maps"
	"slices"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// Inputs is what a suite's tests read, by the log that go test uses for its own cache. See sandbox.Reads.
type Inputs struct {
	Files, Opened, Env []string
	Child              bool
}

// Inputs returns what the tests have read so far, in all the runs that were observed.
func (s *Suite) Inputs() Inputs {
	in := &s.inputs
	in.mu.Lock()
	defer in.mu.Unlock()
	return Inputs{slices.Sorted(maps.Keys(in.files)), slices.Sorted(maps.Keys(in.opened)), slices.Sorted(maps.Keys(in.env)), in.child}
}

type inputs struct {
	mu                 sync.Mutex
	files, opened, env set
	child              bool
}

func (in *inputs) add(r sandbox.Reads) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.files.add(r.Files)
	in.opened.add(r.Opened)
	in.env.add(r.Env)
	in.child = in.child || r.Child
}

type set map[string]struct{}

func (s *set) add(names []string) {
	if *s == nil {
		*s = set{}
	}
	for _, name := range names {
		(*s)[name] = struct{}{}
	}
}
