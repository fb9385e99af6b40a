package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// Scratch holds the temporary files of one run, and lists those that must lie elsewhere.
// If the run is killed outright, the next one removes them all.
type Scratch struct {
	Dir    string
	unlock func()

	mu      sync.Mutex
	outside map[string]string // each path, and the file that lists it
	serial  int
}

const (
	scratchPrefix = "mutcone-run-"
	outsidePrefix = "outside-"
)

// NewScratch makes a folder in base, or if that is empty where go test would put its programs.
func NewScratch(base string) (*Scratch, error) {
	base = resolved(cmp.Or(base, os.Getenv("GOTMPDIR"), os.TempDir()))
	removeAbandoned(base)
	dir, err := os.MkdirTemp(base, scratchPrefix)
	if err != nil {
		return nil, err
	}
	s := &Scratch{Dir: dir, outside: map[string]string{}}
	if s.unlock, err = lockFolder(dir); err != nil {
		return nil, errors.Join(err, RemoveAll(dir))
	}
	return s, nil
}

// Close ends every process that a test left behind, and removes all the files.
func (s *Scratch) Close() error {
	defer s.unlock()
	return removeScratch(s.Dir)
}

func removeScratch(dir string) (err error) {
	if _, noBox := os.Stat(filepath.Join(dir, "box1")); noBox == nil {
		endStrays(dir)
	}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), outsidePrefix) {
			listed, _ := os.ReadFile(filepath.Join(dir, e.Name()))
			if path, whole := strings.CutSuffix(string(listed), "\x00"); whole { // half a path would name a folder above it
				err = errors.Join(err, RemoveAll(path))
			}
		}
	}
	return errors.Join(err, RemoveAll(dir))
}

func removeAbandoned(base string) {
	entries, _ := os.ReadDir(base) // only tidiness is at stake
	for _, e := range entries {
		suffix, ours := strings.CutPrefix(e.Name(), scratchPrefix)
		if _, err := strconv.ParseUint(suffix, 10, 64); ours && err == nil && e.IsDir() {
			if dir := filepath.Join(base, e.Name()); abandoned(dir) {
				_ = removeScratch(dir)
			}
		}
	}
}

// shortFolder makes a private folder in parent. Its name is short because a socket's path may have only 108 bytes.
func (s *Scratch) shortFolder(parent string) (string, error) {
	for tries := 0; ; tries++ {
		dir := filepath.Join(parent, "m"+strings.ToLower(rand.Text()[:min(2+tries/8, 20)]))
		if err := os.Mkdir(dir, 0o700); err == nil {
			return dir, s.adopt(dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// adopt lists a path that is to be removed with the rest.
func (s *Scratch) adopt(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.serial++
	s.outside[path] = filepath.Join(s.Dir, outsidePrefix+strconv.Itoa(s.serial))
	return os.WriteFile(s.outside[path], []byte(path+"\x00"), 0o600)
}

// discard removes an adopted path now.
func (s *Scratch) discard(path string) error {
	if err := RemoveAll(path); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.outside, path)
	return os.Remove(s.outside[path])
}

// owns reports whether a path lies in the run's temporary files.
func (s *Scratch) owns(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for dir := range s.outside {
		if folder.Holds(dir, path) {
			return true
		}
	}
	return folder.Holds(s.Dir, path)
}
