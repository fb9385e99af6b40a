// Package sandbox runs tests where they can do little harm: in a private copy of their folder, with
// their own temp folder and process group, and where the kernel allows, unable to write to the checkout.
package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// SharedFile is what a file passed to Start must be called, for EndStrays to know it.
const SharedFile = "board"

// Sandbox holds one process at a time.
type Sandbox struct {
	Temp   string
	folder folder
	starts chan func() // run on a thread that cannot write to the checkout

	resolved map[access]resolved
}

// New makes a sandbox in dir for the tree at root. Call Reset before each Start.
func New(root, dir string) (*Sandbox, error) {
	s := &Sandbox{Temp: filepath.Join(dir, "tmp"), starts: make(chan func()), resolved: map[access]resolved{}}
	s.folder = folder{source: root, root: filepath.Join(dir, "src", filepath.Base(root))}
	if err := os.MkdirAll(s.Temp, 0o700); err != nil {
		return nil, err
	}
	confined := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked, so the confined thread ends with this goroutine
		confined <- confine(root, dir)
		for start := range s.starts {
			start()
		}
	}()
	if err := <-confined; err != nil {
		s.Close()
		return nil, fmt.Errorf("protecting %s from the tests: %w", root, err)
	}
	return s, nil
}

// Close leaves the files to the caller.
func (s *Sandbox) Close() { close(s.starts) }

// Reset undoes whatever the last process did. It gives the package in dir a copy of its folder,
// and whole copies of the extra folders. Paths are slash-separated and relative to the root.
func (s *Sandbox) Reset(dir string, extra []string) error {
	return errors.Join(emptyFolder(s.Temp), s.folder.mirror(dir, extra))
}

// Path returns where a file of the tree is in the sandbox.
func (s *Sandbox) Path(rel string) string { return s.folder.path(rel) }

// Patch gives a copied file other content, until restore is called.
func (s *Sandbox) Patch(rel string, content []byte) (restore func(), err error) {
	path := s.Path(rel)
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	original, err := os.ReadFile(path)
	if err == nil && !info.Mode().IsRegular() { // writing through a link could reach the checkout
		err = os.Remove(path)
	}
	if err != nil {
		return nil, err
	}
	return func() {
		// If this fails, the next Reset sees a changed file and copies it again.
		if now, err := os.Lstat(path); err == nil && now.Mode().IsRegular() && os.WriteFile(path, original, 0o644) == nil {
			_ = os.Chtimes(path, info.ModTime(), info.ModTime())
		}
	}, os.WriteFile(path, content, 0o644)
}

// Process is a running command and its descendants.
type Process struct {
	Done  <-chan struct{} // closed when the command has exited
	cmd   *exec.Cmd
	group *group
}

// Forever is the dormancy of a program that has no timer.
const Forever = time.Duration(math.MaxInt64)

// A Sample is the state of a process and its descendants, as far as the system tells.
type Sample struct {
	CPU      time.Duration
	Memory   int64 // of the largest
	Runnable bool  // a thread wants a CPU, whether or not it has one
	Asleep   bool  // known not to be runnable
	Builds   bool  // a descendant that counts is, or may be, the go command
	// Dormant, for a Go program that only a timer can wake, is how long it went to sleep for.
	Dormant time.Duration
}

// Start starts a command whose Dir and Env are set. Its descendants inherit shared, which may be nil.
func (s *Sandbox) Start(cmd *exec.Cmd, shared *os.File) (*Process, error) {
	cmd.Env = slices.Concat(cmd.Env, []string{"PWD=" + cmd.Dir, "TMPDIR=" + s.Temp, "TMP=" + s.Temp, "TEMP=" + s.Temp})
	cmd.WaitDelay = 100 * time.Millisecond // a child may keep the output open
	done, started := make(chan struct{}), make(chan error)
	p := &Process{Done: done, cmd: cmd}
	s.starts <- func() {
		var err error
		p.group, err = startGroup(cmd, shared)
		started <- err
	}
	if err := <-started; err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the exit status is in ProcessState
		close(done)
	}()
	return p, nil
}

// Sample takes a fraction of a millisecond.
func (p *Process) Sample() Sample { return p.group.sample() }

// End kills whatever is left of the process and its group, and returns its CPU time and peak memory.
func (p *Process) End() Sample {
	p.group.end()
	_ = p.cmd.Process.Kill() // in case it has moved to another group
	<-p.Done
	state := p.cmd.ProcessState
	return Sample{CPU: state.UserTime() + state.SystemTime(), Memory: PeakMemory(state)}
}
