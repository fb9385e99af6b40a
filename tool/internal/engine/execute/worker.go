package execute

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/transcript"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// A trial is one process.
type trial struct {
	args    []string
	mutant  *mutant // nil runs the code unchanged
	probe   bool
	observe bool // log the files and variables that the tests read
	alone   bool // no other trial may run meanwhile
	usual   cost // of its tests, without a mutant
	limit   limit
}

func (t trial) phase(o *outcome) string {
	switch {
	case t.probe:
		return "probe"
	case t.mutant == nil:
		return "control"
	case o.passed:
		return "mutant passes"
	case o.hang == "":
		return "mutant fails"
	}
	return "mutant hangs"
}

// An outcome is how a trial ended.
type outcome struct {
	passed bool
	hang   string // why it was stopped, if it was
	alone  bool   // it had the machine to itself
	ran    bool   // the mutant's code was reached
	cost   cost
	output *transcript.Transcript
	seen   sighting // for a probe
	reads  sandbox.Reads
}

// A worker runs one process at a time, with a sandbox and a board of its own.
type worker struct {
	box   *sandbox.Sandbox
	board *board
	log   string
	suite *Suite // what env is for
	env   []string
}

func newWorker(root, dir string) (*worker, error) {
	box, err := sandbox.New(root, dir)
	if err != nil {
		return nil, err
	}
	board, err := newBoard(filepath.Join(dir, sandbox.SharedFile))
	if err != nil {
		box.Close()
		return nil, err
	}
	return &worker{box: box, board: board, log: filepath.Join(dir, "reads")}, nil
}

func (w *worker) close() error {
	w.box.Close()
	return w.board.close()
}

func (w *worker) prepare(s *Suite) error {
	if err := w.box.Reset(s.Dir, s.copied); err != nil || w.suite == s {
		return err
	}
	env, err := s.Env(w.box.Path("."), w.box.Temp)
	if err != nil {
		return err
	}
	race := "GORACE=atexit_sleep_ms=0" // the default sleeps a second after every run
	for _, v := range env {
		if options, ok := strings.CutPrefix(v, "GORACE="); ok {
			race += " " + options
		}
	}
	w.suite, w.env = s, append(env[:len(env):len(env)], race, hook.BoardVariable+"="+w.board.file.Name())
	return nil
}

// run follows prepare. It calls yield if the process goes to sleep.
func (w *worker) run(ctx context.Context, s *Suite, t trial, yield func()) (*outcome, error) {
	w.board.set(s, t)
	o, args := &outcome{alone: t.alone, output: &transcript.Transcript{}}, t.args
	if t.observe {
		args = append([]string{"-test.testlogfile=" + w.log}, args...)
	}
	cmd := exec.Command(s.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.box.Path(s.Dir), w.env, o.output, o.output
	began := time.Now()
	p, err := w.box.Start(cmd, w.board.file)
	if err != nil {
		return nil, fmt.Errorf("starting the tests of %s: %w", s.Package, err)
	}
	hang := w.watch(ctx, p, t, o.output, yield)
	used := p.End()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	o.passed, o.ran = cmd.ProcessState.Success(), w.board.Ran != 0
	if !o.passed {
		if o.hang = hang; o.output.Deadlocked {
			o.hang = deadlock
		}
	}
	o.cost = cost{cpu: used.CPU, wall: time.Since(began), memory: used.Memory, output: o.output.Size.Load()}
	timing.Add(ctx, t.phase(o), o.cost.wall)
	if t.probe {
		o.seen = w.board.collect(s)
		o.cost.counters, o.cost.ticks = w.board.ticks()
	}
	return o, nil
}
