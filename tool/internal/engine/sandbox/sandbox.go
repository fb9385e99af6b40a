// Package sandbox runs tests so that a mutant can harm nothing, while they see what go test would show them.
//
// Every process gets a private HOME and temp folder. On Linux, Landlock makes all else read-only, and a monitor
// hears of each system call that changes a file, sends a signal or names a socket. Tests start in the real checkout.
// One that tries to change it is stopped, and run again in a private copy. Other systems always use the copy.
package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// Settings are the user's ways to widen the sandbox.
type Settings struct {
	Writable []string `json:"writable,omitempty"` // absolute paths that tests may change
	Network  []string `json:"network,omitempty"`  // what mutants may reach beyond loopback; see parseNetwork
}

// Config describes one run's sandbox.
type Config struct {
	Settings
	Root    string // the checkout, absolute and free of symlinks
	Scratch *Scratch
	Caches  []string // the go command's folders, which it may change but a test may not
	GoTemp  string   // GOTMPDIR, if it is set
	Omit    []string // folders that a copy of the checkout leaves out
	Beside  []string // absolute paths outside the checkout that a build in a copy of it needs
	Kernel  Kernel   // what to use of the kernel; at most what Detect returns
	Observe bool     // the monitor, if there is one, also notes every file that is read; see Sightings
}

// Sandbox is what the boxes of one run share.
type Sandbox struct {
	Config
	realHome, temp, goTemp string // the real ones; the first and last may be empty
	repository             []string
	sharedTemps            []string
	network                network
	claims                 claims
	services               func() services
	objectCopies           sync.Map // see objects
	boxes                  atomic.Int32
}

// New checks the settings, and starts nothing.
func New(ctx context.Context, c Config) (*Sandbox, error) {
	s := &Sandbox{Config: c, temp: resolved(os.TempDir()), services: sync.OnceValue(findServices)}
	s.realHome, _ = os.UserHomeDir() // tests then have none either
	if c.GoTemp != "" {
		s.goTemp = resolved(c.GoTemp)
	}
	s.Writable, s.Caches, s.Omit = allResolved(c.Writable), allResolved(c.Caches), allResolved(c.Omit)
	own, common := gitDirs(filepath.Join(c.Root, ".git"))
	s.repository = allResolved([]string{c.Root, own, common})
	s.sharedTemps = allResolved([]string{s.temp, s.goTemp, "/tmp", "/var/tmp", "/dev/shm"})
	var err error
	if s.network, err = parseNetwork(ctx, c.Network); err != nil {
		return nil, fmt.Errorf("run.network: %w", err)
	}
	return s, nil
}

// resolved makes a path absolute and free of symlinks, as far as it exists.
func resolved(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working folder
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}

func allResolved(paths []string) (all []string) {
	for _, path := range paths {
		if path != "" {
			all = append(all, resolved(path))
		}
	}
	return all
}

func anyHolds(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return folder.Holds(dir, path) })
}

// moved returns where a path under from lies under to.
func moved(path, from, to string) string { return filepath.Join(to, path[len(from):]) }
