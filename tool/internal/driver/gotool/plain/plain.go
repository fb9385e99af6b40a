// Package plain judges mutants the slow and obvious way: it patches a copy of the repository and
// runs go test there. It uses none of the engine's instrumentation.
package plain

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/execute"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/transcript"
)

// Judge runs a limited number of go test commands at once.
type Judge struct {
	root, scratch string
	boxes         chan *sandbox.Sandbox // nil stands for one that is yet to be made
	crowd         sync.RWMutex          // held for writing by a run that must be alone

	mu        sync.Mutex
	made      int
	baselines map[string]func() (*Baseline, error)
}

// Target is a package's tests, or some of them.
type Target struct {
	*load.Tester
	Only []string // none means all
	Skip []string
}

// Baseline is how a target fares without a mutant.
type Baseline struct {
	Failing []string // "" if it fails outside any test
	Output  string   // of the failure
	wall    time.Duration
	memory  int64
}

// New uses scratch, which must exist, for its copies of root.
func New(root, scratch string, workers int) *Judge {
	j := &Judge{root: root, scratch: scratch, boxes: make(chan *sandbox.Sandbox, max(workers, 1)), baselines: map[string]func() (*Baseline, error){}}
	for range cap(j.boxes) {
		j.boxes <- nil
	}
	return j
}

// Close ends every process that a test left behind.
func (j *Judge) Close() {
	for range cap(j.boxes) {
		if box := <-j.boxes; box != nil {
			box.Close()
		}
	}
	if j.made > 0 {
		sandbox.EndStrays(j.scratch)
	}
}

// Baseline runs a target without a mutant, once, leaving out each test that fails until the rest pass.
func (j *Judge) Baseline(ctx context.Context, t Target) (*Baseline, error) {
	key := fmt.Sprint(t.Dir, t.Only, t.Skip)
	j.mu.Lock()
	if j.baselines[key] == nil {
		j.baselines[key] = sync.OnceValues(func() (*Baseline, error) { return j.baseline(ctx, t) })
	}
	get := j.baselines[key]
	j.mu.Unlock()
	return get()
}

func (j *Judge) baseline(ctx context.Context, t Target) (*Baseline, error) {
	b := &Baseline{}
	for {
		r, err := j.test(ctx, run{Target: t, skip: b.Failing, alone: true})
		switch {
		case err != nil:
			return nil, err
		case r.output.BuildFailed:
			return nil, fmt.Errorf("the tests of %s do not build in a copy of the repository:\n%s", t.ImportPath, r.output)
		case r.passed:
			b.wall, b.memory = r.output.Took, r.memory
			return b, nil
		}
		b.Output = cmp.Or(b.Output, r.output.String())
		failing := slices.DeleteFunc(slices.Clone(r.output.Culprits()), func(name string) bool { return slices.Contains(b.Failing, name) })
		if len(failing) == 0 {
			b.Failing = []string{""}
			return b, nil
		}
		b.Failing = append(b.Failing, failing...)
	}
}

// Verdict applies a mutant and runs each target until one fails. The status is KILLED, TIMEOUT or
// SURVIVED, or ERROR if the mutant does not compile. With alone, nothing else runs meanwhile.
func (j *Judge) Verdict(ctx context.Context, file *pb.File, m *pb.Mutant, targets []Target, alone bool) (*pb.Verdict, error) {
	for _, t := range targets {
		b, err := j.Baseline(ctx, t)
		if err != nil {
			return nil, err
		}
		if slices.Contains(b.Failing, "") {
			continue
		}
		r, err := j.test(ctx, run{Target: t, skip: b.Failing, alone: alone, baseline: b, path: file.Path, patched: mutate.Apply(file.Source, m)})
		if err != nil {
			return nil, err
		}
		killer := &pb.Test{Package: t.ImportPath, Name: cmp.Or(r.output.Culprits()...)}
		switch {
		case r.passed:
		case r.output.BuildFailed:
			return &pb.Verdict{Status: pb.Status_ERROR, Reason: r.output.String()}, nil
		case r.hang != "":
			return &pb.Verdict{Status: pb.Status_TIMEOUT, Killer: killer, Reason: r.hang}, nil
		default:
			return &pb.Verdict{Status: pb.Status_KILLED, Killer: killer}, nil
		}
	}
	return &pb.Verdict{Status: pb.Status_SURVIVED}, nil
}

type run struct {
	Target
	skip     []string
	alone    bool
	baseline *Baseline // nil without a mutant
	path     string
	patched  []byte
}

type result struct {
	passed bool
	hang   string
	memory int64
	output *transcript.Transcript
}

func (j *Judge) test(ctx context.Context, r run) (_ *result, err error) {
	lock := j.crowd.RLocker()
	if r.alone {
		lock = &j.crowd
	}
	lock.Lock()
	defer lock.Unlock()
	box := <-j.boxes
	defer func() { j.boxes <- box }()
	if box == nil {
		j.mu.Lock()
		j.made++
		dir := filepath.Join(j.scratch, "plain"+strconv.Itoa(j.made))
		j.mu.Unlock()
		if box, err = sandbox.New(j.root, dir); err != nil {
			return nil, err
		}
	}
	if err := box.Reset(".", []string{"."}); err != nil {
		return nil, fmt.Errorf("copying the repository: %w", err)
	}
	if r.baseline != nil {
		restore, err := box.Patch(r.path, r.patched)
		if err != nil {
			return nil, err
		}
		defer restore()
	}
	res := &result{output: &transcript.Transcript{}}
	cmd := r.Go.TestCommand(box.Path(r.Rel), r.args())
	cmd.Stdout, cmd.Stderr = res.output, res.output
	return res, res.supervise(ctx, box, cmd, r.baseline)
}

// args are for the test binary, and override the user's.
func (r run) args() (args []string) {
	if len(r.Only) > 0 {
		args = append(args, "-test.run="+execute.Exactly(r.Only))
	}
	if skip := slices.Concat(r.Skip, r.skip); len(skip) > 0 {
		args = append(args, "-test.skip="+strings.TrimSuffix(execute.Exactly(skip)+"|"+r.Go.Flags.Skip, "|"))
	}
	if r.baseline != nil {
		args = append(args, "-test.failfast", "-test.timeout="+r.baseline.timeout().String())
	}
	return args
}

func (b *Baseline) timeout() time.Duration { return (5*b.wall + 10*time.Second).Round(time.Second) }

func (res *result) supervise(ctx context.Context, box *sandbox.Sandbox, cmd *exec.Cmd, b *Baseline) error {
	began := time.Now()
	p, err := box.Start(cmd, nil)
	if err != nil {
		return err
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for running := true; running && res.hang == ""; {
		select {
		case <-p.Done:
			running = false
		case <-ctx.Done():
			running = false
		case <-ticker.C:
			const building = 2 * time.Minute // -timeout covers neither that, nor a hang in init
			if b != nil && p.Sample().Memory > 4*b.memory+1<<30 {
				res.hang = "runaway memory"
			} else if b != nil && time.Since(began) > b.timeout()+building {
				res.hang = "timed out"
			}
		}
	}
	res.memory = p.End().Memory
	res.passed = cmd.ProcessState.Success()
	if res.output.TimedOut || res.output.Deadlocked {
		res.hang = "timed out"
	}
	return ctx.Err()
}
