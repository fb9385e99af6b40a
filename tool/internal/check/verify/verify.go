// Package verify checks stored verdicts against plain go test, in a patched copy of the checkout.
//
// It is meant to catch the engine's mistakes, so it shares only the sandbox with it: no switch, no probe, no rule
// of the judge, and not its idea of which tests depend on what.
package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Options says which of a report's mutants to check.
type Options struct {
	sandbox.Settings
	Root, Dir string
	Reports   string   // the folder of the stored reports
	Patterns  []string // none means all
	Sample    int      // 0 means all
	Parallel  int
	// Checked hears of each check as it ends. Calls do not overlap.
	Checked func(c *Check, done, total int)
	Warn    func(message string)
}

// Check is one mutant's stored verdict beside what go test said.
type Check struct {
	File   *pb.File
	Mutant *pb.Mutant
	Plain  *pb.Verdict // KILLED or SURVIVED, or ERROR if go test could not tell
	// Unsteady says that go test both passed and failed with this mutant, and never failed without it.
	// Either verdict is then right.
	Unsteady bool
}

// Agrees reports whether both detected the mutant, or neither did.
func (c *Check) Agrees() bool {
	return c.Plain.Status != pb.Status_ERROR && merge.Detected(c.Plain) == merge.Detected(c.Mutant.Verdict)
}

// Report checks a report's mutants, and returns the checks in the report's order.
func Report(ctx context.Context, report *pb.Report, o Options) (_ []*Check, err error) {
	goEnv, err := gocmd.ReadEnv(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	scratch, err := sandbox.NewScratch(goEnv.GOTMPDIR)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	q := load.Query{Root: o.Root, Dir: o.Dir, Temp: scratch.Dir}
	if q.Flags, err = gocmd.ParseFlags(goEnv.GOFLAGS, report.Settings.GetGoTestFlags()); err != nil {
		return nil, err
	}
	checks, err := choose(ctx, report, q, o.Patterns)
	if err != nil {
		return nil, err
	}
	checks = sample(checks, o.Sample)
	commands, outside, err := load.Commands(ctx, q)
	if err != nil {
		return nil, err
	}
	env, err := testenv.New(ctx, testenv.Config{
		Settings: o.Settings, Root: o.Root, Outside: outside, Reports: o.Reports, Go: goEnv, Flags: q.Flags, Parallel: o.Parallel, Scratch: scratch,
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, env.Pool.Close()) }()
	if gap := env.Kernel.Gap(); gap != "" {
		o.Warn(gap)
	}
	all, err := findSuites(ctx, env, commands, q, report, o.Warn)
	if err != nil {
		return nil, err
	}
	return checks, runAll(ctx, checks, all, o)
}

func runAll(ctx context.Context, checks []*Check, all *suites, o Options) error {
	var mu sync.Mutex
	done := 0
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(max(o.Parallel, 1)) // each further copy of the checkout is built from cold
	for _, c := range checks {
		g.Go(func() error {
			if err := c.run(ctx, all); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			o.Checked(c, done, len(checks))
			return nil
		})
	}
	return g.Wait()
}

// fewestRepeats is how often a disagreement is run again at least.
const fewestRepeats = 5

// repeatsAgain gives quick tests more repeats, since a mutant that fails nine runs in ten mostly fails six in a row.
func repeatsAgain(done int, took time.Duration) bool {
	return done < fewestRepeats || done < 30 && took < 10*time.Second
}

// run repeats a disagreement with the machine to itself. If go test then changes its mind, controls tell a mutant
// that fails by chance from a test that does.
func (c *Check) run(ctx context.Context, all *suites) (err error) {
	patch := map[string][]byte{c.File.Path: mutate.Apply(c.File.Source, c.Mutant)}
	var failed *suite
	if c.Plain, failed, err = all.verdict(ctx, c.File, patch, false); err != nil || c.Agrees() || c.Plain.Status == pb.Status_ERROR {
		return err
	}
	repeats, began := 0, time.Now()
	for ; !c.Unsteady && repeatsAgain(repeats, time.Since(began)); repeats++ {
		again, culprit, err := all.verdict(ctx, c.File, patch, true)
		if err != nil {
			return err
		}
		if c.Unsteady = again.Status != c.Plain.Status; culprit != nil {
			failed = culprit
		}
	}
	controls := fewestRepeats
	if c.Unsteady { // A flaky test gets as many chances to fail without the mutant as it had with it.
		controls = max(controls, repeats)
	}
	for i := 0; i < controls && failed != nil; i++ {
		if r, err := failed.test(ctx, nil, true); err != nil {
			return err
		} else if !r.Success {
			c.Unsteady = false
			c.Plain = &pb.Verdict{Status: pb.Status_ERROR, Reason: "its tests sometimes fail without any mutant:\n" + r.Output.String()}
			break
		}
	}
	return nil
}

func choose(ctx context.Context, report *pb.Report, q load.Query, patterns []string) (checks []*Check, err error) {
	wanted, err := folders(ctx, q, patterns)
	if err != nil {
		return nil, err
	}
	for _, file := range report.Files {
		if wanted != nil && !wanted[path.Dir(file.Path)] {
			continue
		}
		if now, _ := os.ReadFile(filepath.Join(q.Root, file.Path)); !bytes.Equal(now, file.Source) {
			return nil, fmt.Errorf("%s has changed since the report was made; use mutcone run first", file.Path)
		}
		for _, m := range file.Mutants {
			if status := m.Verdict.GetStatus(); merge.Detected(m.Verdict) || status == pb.Status_SURVIVED || status == pb.Status_NOT_COVERED {
				checks = append(checks, &Check{File: file, Mutant: m})
			}
		}
	}
	if len(checks) == 0 {
		return nil, errors.New("the stored report has no verdict to check here; use mutcone run first")
	}
	return checks, nil
}

// folders returns those of the packages that patterns match, or nil if there is no pattern.
func folders(ctx context.Context, q load.Query, patterns []string) (map[string]bool, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	q.Patterns, q.Tests = patterns, "own"
	graph, err := load.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for _, p := range graph.Subjects {
		found[p.Rel] = true
	}
	return found, nil
}
