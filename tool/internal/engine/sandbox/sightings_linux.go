package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A look is a system call that learns something about a file by its name. The numbers are those of its arguments.
type look struct {
	folder, path int
	opens        bool
}

// looks leaves out chdir and execve, which a child makes while the thread that started it cannot be stopped; see startMonitor.
var looks = map[uint32]look{
	unix.SYS_OPENAT: {0, 1, true}, unix.SYS_OPENAT2: {0, 1, true},
	unix.SYS_STATX: {0, 1, false}, unix.SYS_FACCESSAT: {0, 1, false}, unix.SYS_FACCESSAT2: {0, 1, false}, unix.SYS_READLINKAT: {0, 1, false},
}

// observing is watches, with every look going to the monitor too.
var observing = sync.OnceValue(func() map[uint32]watch {
	all := maps.Clone(watches)
	for call, l := range looks {
		guard := watches[call].answer
		all[call] = watch{answer: func(r *request) unix.Errno {
			if r.see(r.at(l.folder, l.path), l.opens); guard == nil {
				return 0
			}
			return guard(r)
		}}
	}
	return all
})

func (s *Sandbox) watches() map[uint32]watch {
	if s.Observe {
		return observing()
	}
	return watches
}

// see notes a name both as it was given and as links resolve it, since a change to either shows.
func (r *request) see(n name, opens bool) {
	if r.trace.Seen == nil {
		return
	}
	byGo := r.seeCaller()
	if n.path == "" || byGo && !opens { // the planner knows better than the go command which of those matter
		return
	}
	real, exists := locate(n, true)
	var use Use
	if opens && exists {
		if info, err := os.Stat(real); err == nil && info.IsDir() {
			use = Listed
		} else if !byGo {
			use = Opened
		}
	}
	if byGo && use == Listed {
		return
	}
	if filepath.IsAbs(real) {
		r.seeFile(real, use)
	}
	if base, err := os.Readlink(n.base); err == nil && filepath.IsAbs(base) {
		r.seeFile(filepath.Join(base, n.path), use)
	}
}

// seeCaller notes the program that makes a call, and reports whether it is the go command or one of its tools.
func (r *request) seeCaller() bool {
	program, _ := os.Readlink(r.proc("exe"))
	byGo, known := r.callers[caller{r.thread, program}]
	if known {
		return byGo
	}
	byGo = r.byGo()
	r.callers[caller{r.thread, program}] = byGo
	switch {
	case !byGo:
		status := fields(r.proc("status"))
		if i := slices.Index(status, "Tgid:"); i >= 0 {
			r.trace.Seen.seeProgram(int(number(status[i+1])), program)
		}
	case filepath.Base(program) == "go":
		line, _ := os.ReadFile(r.proc("cmdline"))
		if words := strings.Split(string(line), "\x00"); len(words) > 1 && !strings.HasPrefix(words[1], "**") { // that is its telemetry
			r.trace.Seen.GoVerbs = union(r.trace.Seen.GoVerbs, words[1:2])
		}
	}
	return byGo
}
