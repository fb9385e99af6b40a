package sandbox

import (
	"os"
	"path/filepath"
)

// effects is what a process has done outside its own memory, as far as the monitor can tell that it may last.
type effects struct {
	lasting bool
	made    []string // new entries of the private temp folders, which leave nothing behind once they are removed
}

func (e *effects) note(c change, temps []string) {
	for _, temp := range temps {
		if filepath.Dir(c.path) == temp && !c.exists {
			e.made = append(e.made, c.path)
		}
	}
	e.lasting = e.lasting || !anyHolds(e.made, c.path) && !anyHolds(devices, c.path)
}

// TakeEffects reports whether, since the last call, the process has changed a file that is still there, or used a socket or a signal.
// It needs the monitor.
func (p *Process) TakeEffects() bool {
	p.policy.mu.Lock()
	defer p.policy.mu.Unlock()
	e := p.policy.effects
	for _, path := range e.made {
		_, missing := os.Lstat(path)
		e.lasting = e.lasting || missing == nil
	}
	p.policy.effects = effects{}
	return e.lasting || p.policy.trace.Void
}
