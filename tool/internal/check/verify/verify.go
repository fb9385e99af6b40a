// Package verify checks stored verdicts against plain go test.
package verify

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/plain"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Options says which of a report's mutants to check.
type Options struct {
	Root, Dir string
	Patterns  []string // none means all
	Sample    int      // 0 means all
	Parallel  int
	// Checked hears of each check as it ends. Calls do not overlap.
	Checked func(c *Check, done, total int)
}

// Check is one mutant's stored verdict beside what go test said.
type Check struct {
	File   *pb.File
	Mutant *pb.Mutant
	Plain  *pb.Verdict
	// Unsteady says that go test both passed and failed with this mutant, so that either verdict is right.
	Unsteady bool
	targets  []plain.Target
}

// Agrees reports whether both detected the mutant, or neither did.
func (c *Check) Agrees() bool {
	return c.Plain.Status != pb.Status_ERROR && merge.Detected(c.Plain) == merge.Detected(c.Mutant.Verdict)
}

// Report checks a report's mutants, and returns the checks in the report's order.
func Report(ctx context.Context, report *pb.Report, o Options) (_ []*Check, err error) {
	checks, err := choose(ctx, report, o)
	if err != nil {
		return nil, err
	}
	scratch, err := sandbox.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(scratch)) }()
	judge := plain.New(o.Root, scratch, o.Parallel)
	defer judge.Close()

	var mu sync.Mutex
	done := 0
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(max(o.Parallel, 1))
	for _, c := range checks {
		g.Go(func() error {
			if err := c.run(ctx, judge); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			o.Checked(c, done, len(checks))
			return nil
		})
	}
	return checks, g.Wait()
}

// run repeats a disagreement with the machine to itself, since tests that share a port can fail each other.
// Quick tests are repeated often, since a mutant may fail them only by chance.
func (c *Check) run(ctx context.Context, judge *plain.Judge) (err error) {
	const fewest, most, patience = 3, 30, 15 * time.Second
	for i, start := 0, time.Now(); i <= fewest || i <= most && time.Since(start) < patience; i++ {
		if c.Plain, err = judge.Verdict(ctx, c.File, c.Mutant, c.targets, i > 0); err != nil || c.Plain.Status == pb.Status_ERROR {
			return err
		}
		if c.Agrees() {
			c.Unsteady = i > 0
			break
		}
	}
	return nil
}

func choose(ctx context.Context, report *pb.Report, o Options) ([]*Check, error) {
	subjects, err := loadSubjects(ctx, report, o)
	if err != nil {
		return nil, err
	}
	unreliable := map[string][]string{}
	for _, p := range report.Problems {
		if p.Kind == pb.Problem_FAILING || p.Kind == pb.Problem_FLAKY {
			unreliable[p.Test.Package] = append(unreliable[p.Test.Package], p.Test.Name)
		}
	}
	var checks []*Check
	for _, file := range report.Files {
		subject := subjects[path.Dir(file.Path)]
		if subject == nil && len(o.Patterns) > 0 {
			continue
		}
		if now, _ := os.ReadFile(filepath.Join(o.Root, file.Path)); subject == nil || !bytes.Equal(now, file.Source) {
			return nil, fmt.Errorf("%s has changed since the report was made; use mutcone run first", file.Path)
		}
		var targets []plain.Target
		for _, t := range subject.Testers {
			targets = append(targets, plain.Target{Tester: t, Skip: unreliable[t.ImportPath]})
		}
		for _, m := range file.Mutants {
			if status := m.Verdict.GetStatus(); merge.Detected(m.Verdict) || status == pb.Status_SURVIVED || status == pb.Status_NOT_COVERED {
				checks = append(checks, &Check{File: file, Mutant: m, targets: targets})
			}
		}
	}
	if len(checks) == 0 {
		return nil, errors.New("the stored report has no verdict to check here; use mutcone run first")
	}
	return sample(checks, o.Sample), nil
}

// loadSubjects returns the report's packages by folder, with the tests that its settings let kill.
func loadSubjects(ctx context.Context, report *pb.Report, o Options) (map[string]*load.Package, error) {
	env, err := gocmd.ReadEnv(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	q := load.Query{Root: o.Root, Dir: o.Dir, Patterns: o.Patterns, Only: []string{}, Tests: report.Settings.GetTests()}
	if q.Flags, err = gocmd.ParseFlags(env.GOFLAGS, report.Settings.GetGoTestFlags()); err != nil {
		return nil, err
	}
	for _, file := range report.Files {
		q.Only = append(q.Only, path.Dir(file.Path))
	}
	graph, err := load.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	subjects := map[string]*load.Package{}
	for _, p := range graph.Subjects {
		subjects[p.Rel] = p
	}
	return subjects, nil
}

// sample takes as many survivors as detected mutants, and a tenth that are not covered, as far as
// there are enough of each. Ids are hashes, so the lowest are a fair and repeatable draw.
func sample(checks []*Check, n int) []*Check {
	if n <= 0 || n >= len(checks) {
		return checks
	}
	drawn := slices.SortedFunc(slices.Values(checks), func(a, b *Check) int { return cmp.Compare(a.Mutant.Id, b.Mutant.Id) })
	turn, next := map[*Check]int{}, map[pb.Status]int{}
	for _, c := range drawn {
		kind, step := c.Mutant.Verdict.Status, 2
		switch {
		case merge.Detected(c.Mutant.Verdict):
			kind = pb.Status_KILLED
		case kind == pb.Status_NOT_COVERED:
			step = 9
		}
		next[kind] += step
		turn[c] = next[kind]
	}
	slices.SortStableFunc(drawn, func(a, b *Check) int { return cmp.Compare(turn[a], turn[b]) })
	for _, c := range drawn[n:] {
		delete(turn, c)
	}
	return slices.DeleteFunc(checks, func(c *Check) bool { return turn[c] == 0 })
}
