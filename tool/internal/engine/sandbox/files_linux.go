package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// An effect is what a system call does to the file that it names.
type effect int

const (
	creates  effect = 1 << iota // if it does not exist
	alters                      // if it exists
	relabels                    // if it exists, in a way that Landlock does not stop
	follows                     // through a final symlink
)

// A name is a file as the caller names it.
type name struct {
	base       string // a link in /proc to where the path starts
	path       string // empty for base itself
	unreadable bool
}

// at reads a name from the arguments with these indexes.
func (r *request) at(folder, path int) name {
	text, ok := "", true
	if path != none && r.args[path] != 0 {
		text, ok = r.text(r.args[path])
	}
	n := r.name(text)
	if n.unreadable = !ok; folder != none && !filepath.IsAbs(text) && int32(r.args[folder]) != unix.AT_FDCWD {
		n.base = r.proc("fd/" + strconv.Itoa(int(int32(r.args[folder]))))
	}
	return n
}

// aliases are the paths that would mean the monitor's own files if the monitor followed them.
var aliases = map[string]string{
	"/proc/self": "", "/proc/thread-self": "", "/dev/fd": "fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2",
}

func (r *request) name(path string) name {
	if !filepath.IsAbs(path) {
		return name{base: r.proc("cwd"), path: path}
	}
	for alias, meaning := range aliases {
		if folder.Holds(alias, path) {
			path = r.proc(meaning) + path[len(alias):]
			break
		}
	}
	return name{base: r.proc("root"), path: path}
}

// locate returns the real path of a name, or "" if no file could be there.
func locate(n name, follow bool) (real string, exists bool) {
	path, flags := n.base, 0
	if n.path != "" {
		if path += "/" + n.path; !follow {
			flags = unix.O_NOFOLLOW
		}
	}
	const mostLinks = 40 // as in the kernel
	for range mostLinks {
		if real = realPath(path, flags); real != "" {
			return real, true
		}
		parent, last := filepath.Split(strings.TrimRight(path, "/"))
		if parent = realPath(parent, unix.O_DIRECTORY); parent == "" || n.path == "" {
			break
		}
		target, err := os.Readlink(parent + "/" + last)
		if err != nil {
			return filepath.Join(parent, last), false
		}
		if path = target; !filepath.IsAbs(target) { // a link to a file that does not exist yet
			path = parent + "/" + target
		}
	}
	return "", false
}

// realPath has the kernel resolve a path.
func realPath(path string, flags int) string {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	real, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	return real
}

func (r *request) change(n name, how effect) unix.Errno {
	if n.unreadable {
		r.effects.lasting = true
		if how&relabels == 0 && r.box.Kernel.hasLandlock() {
			return 0 // Landlock will decide
		}
		return unix.EACCES
	}
	r.see(n, false) // whether it succeeds depends on what is there
	path, exists := locate(n, how&follows != 0)
	switch {
	case !filepath.IsAbs(path), strings.HasSuffix(path, " (deleted)") && n.path == "", strings.HasPrefix(path, "/memfd:"):
		return 0 // the call will fail, or it names no file
	case exists && how&(alters|relabels) == 0 && !r.clashes(path), !exists && how&creates == 0:
		return 0 // the call will fail
	}
	if base, err := os.Readlink(n.base); err == nil && r.box.home.separate(filepath.Join(base, n.path)) {
		r.home = true
		path, exists = locate(n, how&follows != 0)
	}
	permitted := func() bool {
		return how&relabels != 0 || unix.Access(path, unix.W_OK) == nil || unix.Access(filepath.Dir(path), unix.W_OK) == nil
	}
	before := len(r.created)
	if !r.mayChange(change{path, exists, exists && how&(alters|follows) == alters, r.byGo, permitted}) || len(r.created) > before && r.box.Scratch.adopt(path) != nil {
		return unix.EACCES
	}
	if !exists && strings.HasPrefix(filepath.Base(path), "go-build") {
		r.trace.BuiltAsIs = r.trace.BuiltAsIs || r.buildsAsIs()
	}
	return 0
}

// byGo reports whether the caller is the go command, or a tool that it started, such as git. A program that was built
// during the run may hold a mutant, so neither it nor what it starts counts.
func (r *request) byGo() bool {
	for pid := int(r.thread); pid > 1 && pid != os.Getpid(); pid, _ = lineage(pid) {
		program, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
		if err != nil || r.box.Scratch.owns(program) {
			return false
		}
		if filepath.Base(program) == "go" {
			return true
		}
	}
	return false
}

// buildsAsIs reports whether the caller is a go command that builds the checkout without an overlay.
func (r *request) buildsAsIs() bool {
	line, _ := os.ReadFile(r.proc("cmdline"))
	env, _ := os.ReadFile(r.proc("environ"))
	dir, _ := os.Readlink(r.proc("cwd"))
	words := strings.Split(string(line), "\x00")
	return filepath.Base(words[0]) == "go" && len(words) > 1 && slices.Contains([]string{"build", "run", "install", "test"}, words[1]) &&
		(folder.Holds(r.box.Root, dir) || folder.Holds(r.box.tree.root, dir)) && !anyHolds(r.box.temps, dir) && !bytes.Contains(env, []byte("-overlay="))
}

func (r *request) open(n name, flags uint64) unix.Errno {
	how := alters | follows
	switch {
	case flags&writing == 0, flags&unix.O_PATH != 0:
		return 0
	case flags&unix.O_CREAT != 0 && flags&unix.O_EXCL != 0:
		how = creates
	case flags&unix.O_CREAT != 0:
		how |= creates
	}
	return r.change(n, how)
}

func (r *request) open2() unix.Errno {
	var flags [8]byte // the first field of struct open_how
	if r.read(r.args[2], flags[:]) < len(flags) {
		return r.change(name{unreadable: true}, alters)
	}
	return r.open(r.at(0, 1), binary.NativeEndian.Uint64(flags[:]))
}

func (r *request) rename(from, to name) unix.Errno {
	return cmp.Or(r.change(from, alters), r.change(to, creates|alters))
}

// link counts as a change of its source, which could then be written through the new name.
func (r *request) link(from, to name, flags uint64) unix.Errno {
	how := alters
	if flags&unix.AT_SYMLINK_FOLLOW != 0 {
		how |= follows
	}
	if r.change(from, how) != 0 {
		return unix.EXDEV // programs that see this make a copy instead
	}
	return r.change(to, creates)
}
