package sandbox

import (
	"bufio"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Reads is what tests read, by the log that go test uses for its own cache.
type Reads struct {
	// Files holds files and folders, present or not, sorted: slash-separated and relative in the tree, else absolute.
	Files   []string
	Opened  []string // those of Files that were opened, not just looked at
	Child   bool     // another program may have run, which keeps no log
	Env     []string // names, sorted
	Walked  []string // linked folders that a test may have tried to walk, which a link would cut short
	Entered []string // linked folders that a test went into, where it cannot write
}

// ReadLog reads and removes the file that -test.testlogfile wrote.
func (s *Sandbox) ReadLog(log string) (r Reads, err error) {
	f := &s.folder
	file, err := os.Open(log)
	if errors.Is(err, fs.ErrNotExist) { // TestMain did not get as far as the tests
		return r, nil
	} else if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(log)) }()
	cwd, env, files, opened := f.path(f.dir), map[string]bool{}, map[string]bool{}, map[string]bool{}
	accesses := map[access]bool{}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		op, name, _ := strings.Cut(lines.Text(), " ")
		switch op {
		case "getenv":
			env[name] = true
		case "chdir":
			cwd = name
		case "open", "stat":
			accesses[access{cwd, name, op == "open"}] = true
		}
	}
	for a := range accesses {
		found := s.resolve(a)
		if r.Child = r.Child || found.program; found.input != "" {
			if files[found.input] = true; a.opened {
				opened[found.input] = true
			}
		}
	}
	r.Files, r.Env = slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(env))
	r.Opened = slices.Sorted(maps.Keys(opened))
	for _, link := range f.links {
		if link == ".git" || path.Base(link) == ".mutcone" {
			continue
		}
		if files[link] || opened[path.Dir(link)] {
			r.Walked = append(r.Walked, link)
		} else if i, _ := slices.BinarySearch(r.Files, link+"/"); i < len(r.Files) && within(r.Files[i], link) {
			r.Entered = append(r.Entered, link)
		}
	}
	return r, lines.Err()
}

// An access is a line of the log that names a file.
type access struct {
	cwd, name string
	opened    bool
}

type resolved struct {
	input   string
	program bool
}

// resolve remembers its answers, since each mutant's run reads much the same files.
func (s *Sandbox) resolve(a access) resolved {
	const remembered = 1 << 14 // temporary files have new names in every run
	found, ok := s.resolved[a]
	if !ok {
		if len(s.resolved) == remembered {
			clear(s.resolved)
		}
		found = resolved{s.input(a.cwd, a.name, a.opened), a.opened && isProgram(a.cwd, a.name)}
		s.resolved[a] = found
	}
	return found
}

// input returns what a logged name stands for outside the sandbox, or "" if it is only part of the sandbox.
func (s *Sandbox) input(cwd, name string, opened bool) string {
	f, absolute := &s.folder, filepath.IsAbs(name)
	if !absolute {
		name = filepath.Join(cwd, name)
	}
	// Under go test, a relative path that leaves the tree starts from the real one.
	if rel, err := filepath.Rel(f.root, name); err == nil && (filepath.IsLocal(rel) || !absolute && holds(f.root, cwd)) {
		name = filepath.Join(f.source, rel)
	}
	scratch := filepath.Dir(filepath.Dir(s.Temp))
	switch rel, err := filepath.Rel(f.source, name); {
	case err == nil && filepath.IsLocal(rel) && !holds(scratch, name):
		return filepath.ToSlash(rel)
	case holds(scratch, name), IsDevice(name), !opened && (holds(name, scratch) || holds(name, f.source)):
		return ""
	}
	return filepath.Clean(name)
}

func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// IsDevice reports whether an absolute path is the kernel's rather than a stored file.
func IsDevice(path string) bool {
	return holds("/dev", path) && !holds("/dev/shm", path) || holds("/proc", path) || holds("/sys", path)
}

// isProgram recognises the start of a process, which the log shows as the opening of its file.
// If that is gone already, the null device that os/exec opens for it still tells.
func isProgram(cwd, name string) bool {
	if name == os.DevNull || slices.Contains([]string{".exe", ".bat", ".cmd"}, strings.ToLower(filepath.Ext(name))) {
		return true
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(cwd, name)
	}
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
