package sandbox

import (
	"bufio"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// Reads is what tests read, by the log that go test uses for its own cache.
type Reads struct {
	// Files holds files and folders, present or not, sorted: slash-separated and relative in the tree, else absolute.
	Files  []string
	Opened []string // those of Files that were opened, not just looked at
	Child  bool     // another program may have run, which keeps no log
	Env    []string // names, sorted
}

// MaxReads is how many files are worth listing. Reads has one more than this if the log names more.
const MaxReads = 20_000

// ReadLog reads and removes the file that -test.testlogfile wrote for a process that started in dir.
func (b *Box) ReadLog(log, dir string) (r Reads, err error) {
	file, err := os.Open(log)
	if errors.Is(err, fs.ErrNotExist) { // TestMain did not get as far as the tests
		return r, nil
	} else if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(log)) }()
	cwd, env, files, opened := b.Path(dir), map[string]bool{}, map[string]bool{}, map[string]bool{}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 16<<20)
	for len(files) <= MaxReads && lines.Scan() {
		op, name, _ := strings.Cut(lines.Text(), " ")
		switch op {
		case "getenv":
			env[name] = true
		case "chdir":
			cwd = name
		case "open", "stat":
			found := b.resolve(access{cwd, name, op == "open"})
			if r.Child = r.Child || found.program; found.input != "" {
				if files[found.input] = true; op == "open" {
					opened[found.input] = true
				}
			}
		}
	}
	r.Files, r.Env = slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(env))
	r.Opened = slices.Sorted(maps.Keys(opened))
	return r, lines.Err()
}

// An access is a line of the log that names a file.
type access struct {
	cwd, name string
	opened    bool
}

type meaning struct {
	input   string
	program bool
}

// resolve remembers its answers, since each mutant's run reads much the same files.
func (b *Box) resolve(a access) meaning {
	const remembered = 1 << 14 // temporary files have new names in every run
	found, ok := b.meanings[a]
	if !ok {
		if len(b.meanings) == remembered {
			clear(b.meanings)
		}
		found = meaning{b.input(a), a.opened && isProgram(a.cwd, a.name)}
		b.meanings[a] = found
	}
	return found
}

// input returns what a logged name stands for outside the box, or "" if it is only part of the box.
func (b *Box) input(a access) string {
	name := filepath.Clean(a.name)
	if !filepath.IsAbs(name) {
		name = filepath.Join(a.cwd, name)
	}
	switch {
	case folder.Holds(b.tree.top, name):
		name = moved(name, b.tree.top, filepath.VolumeName(b.Root)+string(filepath.Separator))
	case folder.Holds(b.home.dir, name):
		name = moved(name, b.home.dir, b.realHome)
	}
	switch {
	case b.Scratch.owns(name), IsDevice(name):
		return ""
	case folder.Holds(b.Root, name):
		rel, _ := filepath.Rel(b.Root, name)
		return filepath.ToSlash(rel)
	case !a.opened && (folder.Holds(name, b.Scratch.Dir) || folder.Holds(name, b.Root)):
		return ""
	}
	return name
}

// IsDevice reports whether an absolute path is the kernel's rather than a stored file.
func IsDevice(path string) bool {
	return folder.Holds("/dev", path) && !folder.Holds("/dev/shm", path) || folder.Holds("/proc", path) || folder.Holds("/sys", path)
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
