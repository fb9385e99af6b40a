package sandbox

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// A policy decides what one process and its descendants may do, and keeps their trace. It makes no system call.
type policy struct {
	box        *Box
	needs      Needs
	programDir string
	void       chan struct{} // closed once the outcome means nothing

	mu      sync.Mutex
	trace   Trace
	effects effects
	changed map[string]bool // in the copy of the checkout
	home    bool            // the private HOME was changed
	created []string        // in shared temp folders
	bound   bool            // it has opened a port
	callers map[caller]bool // whether each is the go command's, as far as they have been seen
}

// devices are harmless to write to, and tests do.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"}

// A change is an attempt to create, write, remove or relabel a file.
type change struct {
	path    string // absolute and free of symlinks
	exists  bool
	removes bool        // or renames
	byGo    func() bool // whether it is the doing of the go command
	// permitted says whether the file's modes allow it. If not, it is not the sandbox that refuses it.
	permitted func() bool
}

func (p *policy) mayChange(c change) bool {
	b := p.box
	p.effects.note(c, b.temps)
	switch {
	case c.removes && slices.Contains(b.private, c.path): // Landlock's rules are tied to these
		return false
	case folder.Holds(b.tree.top, c.path):
		p.changed[c.path] = true
		return true
	case folder.Holds(b.home.dir, c.path):
		p.home = true
		return true
	case anyHolds(b.private, c.path), anyHolds(b.Writable, c.path), anyHolds(devices, c.path), anyHolds(p.created, c.path):
		return true
	case anyHolds(b.Caches, c.path):
		return c.byGo() || p.refuse(Refusal{Action: "change", Object: c.path})
	case folder.Holds(p.programDir, c.path) && !p.needs.Program:
		return p.want(Needs{Program: true})
	case p.needs.RealTemp && p.isNewInTemp(c): // the temp folder may lie in the checkout
		return p.create(c.path)
	case anyHolds(b.repository, c.path) && !p.needs.Copy:
		return p.want(Needs{Copy: true})
	case anyHolds(b.repository, c.path):
		return p.refuse(Refusal{Action: "change", Object: c.path, Checkout: true})
	case p.clashes(c.path):
		return false
	case p.isNewInTemp(c) && !p.needs.SharedTemp:
		return p.want(Needs{SharedTemp: true})
	case p.isNewInTemp(c):
		return p.create(c.path)
	}
	return c.permitted() && p.refuse(Refusal{Action: "change", Object: c.path})
}

func (p *policy) isNewInTemp(c change) bool {
	return !c.exists && slices.Contains(p.box.sharedTemps, filepath.Dir(c.path))
}

func (p *policy) create(path string) bool {
	if !p.claim(path) {
		return false
	}
	p.created = append(p.created, path)
	return true
}

// clashes reports whether a path lies in what another box has made in a shared temp folder, and if so voids the process.
func (p *policy) clashes(path string) bool {
	for _, temp := range p.box.sharedTemps {
		if folder.Holds(temp, path) && path != temp {
			first, _, _ := strings.Cut(path[len(temp)+1:], string(filepath.Separator))
			entry := filepath.Join(temp, first)
			if owner := p.box.claims.owner(entry); owner != nil && owner != p.box {
				return !p.want(Needs{SharedTemp: true, Claims: []string{entry}})
			}
		}
	}
	return false
}

// mayBind lets one box at a time have a fixed port, so that no test fails or skips because another worker holds it.
func (p *policy) mayBind(e endpoint) bool {
	p.box.services() // it must look before the first test listens
	p.bound, p.effects.lasting = true, true
	return e.path == "" && e.ip.Port() == 0 || p.claim(e.key())
}

// nameServices answer the C library's questions about users and hosts, which git and shells ask at every start.
var nameServices = []string{"/run/nscd", "/var/run/nscd", "/run/systemd/userdb", "/var/lib/sss/pipes"}

// mayReach takes exists to be true for any address but the path of a missing socket.
func (p *policy) mayReach(e endpoint, exists bool) bool {
	b := p.box
	p.effects.lasting = true
	switch owner := b.claims.owner(e.key()); {
	case anyHolds(b.private, e.path), anyHolds(p.created, e.path), anyHolds(nameServices, e.path):
		return true
	case owner != nil && (e.isLoopback() || e.path != ""):
		return p.claim(e.key())
	case e.isLoopback():
		p.trace.Service = p.trace.Service || !p.bound || !b.services().mayBeHandedOut(e.ip.Port())
		return true
	}
	p.trace.Service = true
	switch {
	case !exists, b.network.allows(e), anyHolds(b.Writable, e.path):
		return true
	case p.needs.Unmutated:
		p.trace.Wants.Endpoints = union(p.trace.Wants.Endpoints, []string{e.key()})
		p.trace.Remote = note(p.trace.Remote, e.String())
		return true
	}
	return slices.Contains(p.needs.Endpoints, e.key()) || p.refuse(Refusal{Action: "reach", Object: e.String()})
}

func (p *policy) claim(name string) bool {
	return p.box.claims.try(p.box, name) == nil || p.want(Needs{Claims: []string{name}})
}

// want voids the process. Like refuse, it returns false, which is the answer to the system call.
func (p *policy) want(n Needs) bool {
	if p.trace.Wants = p.trace.Wants.with(n); !p.trace.Void {
		p.trace.Void = true
		close(p.void)
	}
	return false
}

func (p *policy) refuse(r Refusal) bool {
	p.trace.Refused = note(p.trace.Refused, r)
	return false
}

// note keeps as many different items as a message can show.
func note[T comparable](items []T, item T) []T {
	const shown = 3
	if len(items) == shown || slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
