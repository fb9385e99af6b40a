package sandbox

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// A Command is a program to run in a box.
type Command struct {
	Args   []string // the first is the program
	Dir    string   // slash-separated and relative to the checkout
	Env    []string // as it would be outside the box
	Output io.Writer
	// Session, if not nil, is inherited as hook.SessionDescriptor.
	Session *os.File
}

// Process is a running command and its descendants.
type Process struct {
	Exited <-chan struct{} // closed when the command has exited
	Quiet  <-chan struct{} // closed when, besides, no descendant has its output open
	Void   <-chan struct{} // closed when it must run again with other needs

	box    *Box
	cmd    *exec.Cmd
	output *os.File
	group  *group
	policy *policy
}

// Forever is the dormancy of a program that has no timer.
const Forever = time.Duration(math.MaxInt64)

// A Sample is the state of a process and its descendants, as far as the system tells.
type Sample struct {
	CPU      time.Duration
	Memory   int64 // of the largest
	Runnable bool  // a thread wants a CPU, whether or not it has one
	Asleep   bool  // known not to be runnable
	Builds   bool  // a descendant is, or may be, the go command
	// Dormant, for a Go program that only a timer can wake, is how long it went to sleep for.
	Dormant time.Duration
}

// Start starts a command. The caller must End the process.
func (b *Box) Start(c Command) (*Process, error) {
	t, err := b.thread()
	if err != nil {
		return nil, fmt.Errorf("setting up the sandbox: %w", err)
	}
	program, programDir := c.Args[0], ""
	if filepath.IsAbs(program) && b.needs.Program {
		if program, err = b.copyProgram(program); err != nil {
			return nil, err
		}
	} else if filepath.IsAbs(program) {
		programDir = filepath.Dir(program)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer w.Close()
	cmd := exec.Command(program, c.Args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Path(c.Dir), w, w
	cmd.Env = b.environment(c.Env, cmd.Dir)
	exited, quiet := make(chan struct{}), make(chan struct{})
	p := &Process{Exited: exited, Quiet: quiet, box: b, cmd: cmd, output: r}
	p.policy = &policy{box: b, needs: b.needs, programDir: programDir, void: make(chan struct{}), changed: map[string]bool{}}
	if p.Void = p.policy.void; b.Observe && b.Kernel.Monitor {
		p.policy.trace.Seen, p.policy.callers = &Sightings{Files: map[string]Use{}, Programs: map[int][]string{}}, map[caller]bool{}
	}
	p.policy.mu.Lock() // the monitor waits until the process is known
	b.current.Store(p)
	t.do(func() { p.group, err = startGroup(cmd, b.shared, c.Session) })
	if err != nil {
		b.current.Store(nil)
	}
	if p.policy.mu.Unlock(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	go func() {
		_ = cmd.Wait() // the exit status is in ProcessState
		close(exited)
	}()
	go func() {
		var buffer [4 << 10]byte
		_, _ = io.CopyBuffer(c.Output, struct{ io.Reader }{r}, buffer[:]) // End cuts it short
		<-exited
		close(quiet)
	}()
	return p, nil
}

func (b *Box) copyProgram(from string) (string, error) {
	dir := filepath.Join(b.Work, "program")
	to := filepath.Join(dir, filepath.Base(from))
	// A process that started meanwhile would hold the file open for writing, and so keep it from being run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return to, errors.Join(emptyFolder(dir, 0o700), copyFile(from, to), os.Chmod(to, 0o755))
}

func (b *Box) thread() (_ *thread, err error) {
	i := 0
	if b.needs.SharedTemp {
		i = 1
	}
	if b.threads[i] == nil {
		b.threads[i], err = newThread(b, b.needs.SharedTemp)
	}
	return b.threads[i], err
}

// Sample takes a fraction of a millisecond.
func (p *Process) Sample() Sample { return p.group.sample() }

// Succeeded is for a command that has Exited.
func (p *Process) Succeeded() bool { return p.cmd.ProcessState.Success() }

// An Exit is how a process ended.
type Exit struct {
	Success bool
	CPU     time.Duration
	Memory  int64 // the peak
	Trace
}

// End kills whatever is left of the process and its descendants.
func (p *Process) End() (_ Exit, err error) {
	b := p.box
	p.group.end()
	_ = p.cmd.Process.Kill() // in case it has moved to another group
	<-p.Exited
	if isShared(b.shared) {
		endStrays(b.dir)
		err = b.renewShared()
	}
	select {
	case <-p.Quiet:
	case <-time.After(100 * time.Millisecond): // it is held by a process that could not be found
	}
	_ = p.output.Close() // only reading from it can fail
	<-p.Quiet

	p.policy.mu.Lock()
	defer p.policy.mu.Unlock()
	b.current.Store(nil)
	maps.Copy(b.tree.changed, p.policy.changed)
	b.home.fresh = b.home.fresh && !p.policy.home
	for _, path := range p.policy.created {
		err = errors.Join(err, b.Scratch.discard(path))
	}
	state := p.cmd.ProcessState
	return Exit{Success: state.Success(), CPU: state.UserTime() + state.SystemTime(), Memory: PeakMemory(state), Trace: p.policy.trace}, err
}
