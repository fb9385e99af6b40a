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
	Files   []string // files and folders in the tree, present or not; slash-separated, relative and sorted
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
			if !filepath.IsAbs(name) {
				name = filepath.Join(cwd, name)
			}
			for _, root := range []string{f.root, f.source} {
				if rel, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(rel) {
					rel = filepath.ToSlash(rel)
					files[rel], opened[rel] = true, opened[rel] || op == "open"
					break
				}
			}
		}
	}
	r.Files, r.Env = slices.Sorted(maps.Keys(files)), slices.Sorted(maps.Keys(env))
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
