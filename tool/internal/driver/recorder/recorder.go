// Package recorder runs the tests whose records are missing or out of date, in a build in which every function logs that it runs.
package recorder

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Options says what to record, and how.
type Options struct {
	sandbox.Settings
	Repo     *git.Repo
	Planner  *plan.Planner
	Env      gocmd.Env
	Flags    gocmd.Flags
	Old      *pb.Recording // the records to keep if they still hold; may be nil
	Reports  string        // the folder of the stored reports
	Parallel int
}

// Result is a recording of the working tree, and how it came about.
type Result struct {
	Recording *pb.Recording
	Recorded  int      // how many tests got a new record
	Failed    []string // the ids of those among them that failed, sorted
	Broken    []error  // one for each package whose tests do not build
	Afresh    string   // why none of the old records could be kept, if that is so
}

type recorder struct {
	Options
	tree    *snapshot.Snapshot
	graph   *graph.Graph
	scratch *sandbox.Scratch

	mu       sync.Mutex
	result   Result
	packages map[string]*pb.RecordedPackage // by folder
}

func (r *recorder) path(rel string) string {
	return filepath.Join(r.Repo.Root, filepath.FromSlash(rel))
}

// Record brings a recording up to date. If ctx ends first, it returns the finished records together with the error.
func Record(ctx context.Context, o Options) (_ *Result, err error) {
	r := &recorder{Options: o, packages: map[string]*pb.RecordedPackage{}}
	made := &pb.Recording{FormatVersion: record.FormatVersion, Build: record.Build(o.Env, o.Flags), SawAllReads: testenv.Kernel(o.Env).Monitor}
	made.Commit, _ = o.Repo.Head(ctx) // there is none before the first commit
	if r.tree, err = o.Planner.Snapshot(ctx, snapshot.Worktree); err != nil {
		return nil, err
	}
	if r.graph, err = o.Planner.Graph(ctx, r.tree, made.Build, nil); err != nil {
		return nil, err
	}
	outdated, err := r.keepWhatHolds(ctx, made)
	if err != nil {
		return nil, err
	}
	if len(outdated) > 0 {
		if err = r.recordAll(ctx, outdated, made); err != nil && ctx.Err() == nil {
			return nil, err
		}
		now, err := o.Planner.Snapshot(context.WithoutCancel(ctx), snapshot.Worktree)
		if err != nil {
			return nil, err
		}
		if edits := snapshot.Diff(r.tree, now); len(edits) > 0 {
			return nil, fmt.Errorf("%s changed while the tests ran, so nothing was stored; record again", edits[0].Path)
		}
	}
	made.Files = record.List(r.tree)
	for _, dir := range slices.Sorted(maps.Keys(r.packages)) {
		made.Packages = append(made.Packages, r.packages[dir])
	}
	slices.Sort(r.result.Failed)
	r.result.Recording = made
	return &r.result, ctx.Err()
}

// keepWhatHolds takes over the old records that hold for the working tree, and returns the tests that need a new one.
func (r *recorder) keepWhatHolds(ctx context.Context, made *pb.Recording) (map[*graph.Package][]graph.Target, error) {
	wanted, err := filter(r.Flags)
	if err != nil {
		return nil, err
	}
	old := r.Old
	if old == nil {
		old = &pb.Recording{}
	} else if r.result.Afresh = record.Mismatch(old.Build, made.Build); r.result.Afresh == "" && old.SawAllReads != made.SawAllReads {
		r.result.Afresh = "it was made on a system that shows the reading of files in another way"
	}
	view, err := record.NewView(ctx, old, r.Repo, r.graph, r.tree, r.tree)
	if err != nil && ctx.Err() == nil {
		r.result.Afresh = "the code that it was made from cannot be read: " + err.Error()
	}
	if r.result.Afresh != "" {
		view, _ = record.NewView(ctx, &pb.Recording{}, r.Repo, r.graph, r.tree, r.tree) // an empty one reads nothing
	} else {
		made.LibraryMethods = old.LibraryMethods
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	outdated := map[*graph.Package][]graph.Target{}
	for _, p := range r.graph.Packages {
		holds := map[string]bool{}
		var records *pb.RecordedPackage
		for _, name := range p.Targets() {
			if records, _ = view.Find(p.Dir, name); view.Outdated(p.Dir, name) == "" {
				holds[name] = true
			} else if symbol.TargetKind(name) != symbol.Bench && wanted(name) {
				outdated[p] = append(outdated[p], graph.Target{Package: p, Name: name})
			}
		}
		if len(holds) > 0 {
			r.packages[p.Dir] = record.Unpack(records, func(name string) bool { return holds[name] }).Pack(p.Dir)
		}
	}
	return outdated, nil
}

// cutSubtests splits a pattern of -run or -skip before its first slash.
func cutSubtests(pattern string) (tests, subtests string) {
	if at := strings.IndexByte(pattern, '/'); at >= 0 {
		return pattern[:at], pattern[at:]
	}
	return pattern, ""
}

// filter says which top-level tests the user's -run and -skip leave.
func filter(flags gocmd.Flags) (func(name string) bool, error) {
	pattern, _ := cutSubtests(flags.Run)
	skipped, someSubtests := cutSubtests(flags.Skip)
	run, runErr := regexp.Compile(pattern)
	skip, skipErr := regexp.Compile(skipped)
	if err := errors.Join(runErr, skipErr); err != nil {
		return nil, fmt.Errorf("go test's -run or -skip: %w", err)
	}
	return func(name string) bool {
		return run.MatchString(name) && (skipped == "" || someSubtests != "" || !skip.MatchString(name))
	}, nil
}

// binariesAtOnce bounds the disk space that test binaries take.
const binariesAtOnce = 24

func (r *recorder) recordAll(ctx context.Context, outdated map[*graph.Package][]graph.Target, made *pb.Recording) (err error) {
	if r.scratch, err = sandbox.NewScratch(r.Env.GOTMPDIR); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.scratch.Close()) }()
	packages := slices.DeleteFunc(slices.Clone(r.graph.Packages), func(p *graph.Package) bool { return outdated[p] == nil })
	runsGo := r.graph.RunningGo()
	listed, err := r.list(ctx, packages, slices.ContainsFunc(packages, func(p *graph.Package) bool { return runsGo[p.ImportPath] }))
	if err != nil {
		return err
	}
	instrumented, err := r.instrumentAll(listed.own)
	if err != nil {
		return err
	}
	withLibraries, err := r.Planner.Graph(ctx, r.tree, made.Build, func(importPath string) []string { return listed.libraries[importPath] })
	if err != nil {
		return err
	}
	code := &code{profiler: withLibraries.Profiler(), untracked: r.untracked}
	for p := range listed.own {
		code.profiler.Index(p.Dir)
	}
	defer func() { made.LibraryMethods = record.Set(made.LibraryMethods, code.profiler.LibraryMethods()) }()
	env, err := testenv.New(ctx, testenv.Config{
		Settings: r.Settings, Root: r.Repo.Root, Outside: r.graph.Roots().Outside(), Reports: r.Reports,
		Go: r.Env, Flags: r.Flags, Parallel: r.Parallel, Scratch: r.scratch, Observe: true,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.Pool.Close()) }()

	for _, m := range listed.modules {
		for some := range slices.Chunk(m.packages, binariesAtOnce) {
			dir := filepath.Join(r.scratch.Dir, "bin")
			paths, broken := r.link(ctx, m, instrumented, dir, some)
			group, ctx := errgroup.WithContext(ctx)
			for i, p := range some {
				if broken[i] != nil && ctx.Err() == nil {
					r.result.Broken = append(r.result.Broken, fmt.Errorf("the tests of %s do not build: %w", p.ImportPath, broken[i]))
					continue
				}
				b := &binary{
					pool: env.Pool, dir: p.Dir, flags: r.Flags, path: paths[i], doubts: instrumented.doubts,
					// A program that a test builds without the overlay only keeps the test in plans, so nothing need force the overlay on it.
					env: env.WithOverlay(m.Go, instrumented.files, false),
				}
				group.Go(func() error { return r.recordPackage(ctx, b, outdated[p], code) })
			}
			if err := errors.Join(group.Wait(), os.RemoveAll(dir)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *recorder) recordPackage(ctx context.Context, b *binary, outdated []graph.Target, code *code) error {
	defer timing.Span(ctx, "record")()
	r.mu.Lock()
	kept := record.Unpack(r.packages[b.dir], func(string) bool { return true })
	r.mu.Unlock()
	s := &suite{Package: kept, outdated: outdated, run: b.run, code: code, parallel: b.pool.Seats()}
	if err := s.update(ctx); err != nil {
		return fmt.Errorf("running the tests of %s: %w", outdated[0].Package.ImportPath, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.packages[b.dir] = s.Pack(b.dir)
	r.result.Recorded += len(outdated)
	for _, t := range outdated {
		if s.Tests[t.Name].Doubt == failed {
			r.result.Failed = append(r.result.Failed, t.ID())
		}
	}
	return nil
}

// untracked returns one of the files that is on disk and not in the snapshot, so that no plan can tell when it changes.
func (r *recorder) untracked(opened []string) string {
	for _, name := range slices.Sorted(slices.Values(opened)) {
		known := false
		for at := range roots.Ancestors(name) { // it may lie behind a link, or in a submodule
			_, found := r.tree.Find(at)
			known = known || found
		}
		if _, err := os.Lstat(r.path(name)); !known && err == nil {
			return name
		}
	}
	return ""
}
