package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/report/accept"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/progress"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [packages | files[:lines]] [-- go test flags]",
		Short: "Plant faults in the code, and report those that no test detects",
		Long: `Plant faults in the code, and report those that no test detects.

Each fault is called a mutant. The score is the percentage of mutants that the tests detect. Missed mutants
do not fail the command unless you set a gate, which is one of the --threshold flags. A failed gate exits 3.`,
		Example: `  mutcone run                            every package at or below this folder
  mutcone run --diff main                only the lines that this branch changed
  mutcone run --diff main --threshold-diff-total 90
  mutcone run --survivors                only the mutants that the last run missed
  mutcone run parser/lex.go:40-75
  mutcone run ./parser --run '^Parse' -- -short`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			patterns, testFlags := args, []string(nil)
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				patterns, testFlags = args[:dash], args[dash:]
			}
			if !p.config.Run.Watch {
				return p.run(cmd.Context(), cmd, patterns, testFlags)
			}
			return watch(cmd, p, func(ctx context.Context) error {
				p, err := openProject(cmd) // The settings may be what has changed.
				if err != nil {
					return err
				}
				p.config.Run.Diff = cmp.Or(p.config.Run.Diff, "HEAD")
				return p.run(ctx, cmd, patterns, testFlags)
			})
		},
	}
	cmd.Flags().SortFlags = false
	config.Bind(cmd, "run", "plan.static", "output", "format", "all", "accepted", "threshold")
	return cmd
}

func (p *project) run(outer context.Context, cmd *cobra.Command, args, testFlags []string) error {
	ctx, cancel, budget, err := p.withBudget(gocmd.RememberEnv(outer))
	if err != nil {
		return err
	}
	defer cancel()
	var report *pb.Report
	r, stopped := p.startRun(ctx, args, testFlags, budget)
	if stopped == nil {
		cmd.PrintErr(plan.RecordingNote(r.options.Cone))
		meter := progress.Start(screenOf(cmd.ErrOrStderr()))
		if r.diff != nil {
			meter.RankBy(r.diff.Scope.OldCode)
		}
		report, stopped = r.test(ctx, meter)
		meter.Stop()
	}
	switch {
	case errors.Is(stopped, gotool.ErrUsage):
		return usageError(stopped)
	case report == nil && ranOut(ctx):
		return p.present(cmd, p.nothingTested(), nil)
	case report == nil:
		return stopped
	case report.Estimate:
		return errors.Join(stopped, p.present(cmd, report, nil))
	}
	// The result is printed even if it cannot be stored.
	var verdict error
	unsaved := r.save(report)
	if outer.Err() == nil || !p.config.Run.Watch {
		verdict = p.present(cmd, report, r.cachedIn(report))
	}
	if err := errors.Join(stopped, unsaved); err != nil {
		return err
	}
	if verdict == nil && r.options.FailFast {
		return failFast(r.accepted.Apply(report, "", nil))
	}
	return verdict
}

func (r *goRun) save(report *pb.Report) error {
	// An unfinished retest would take the place of the list that the next one needs.
	if r.config.Run.NoStore || r.retest != nil && (report.Incomplete || report.Sample != nil) {
		return nil
	}
	return r.reports().Save(report, r.checkout)
}

// cachedIn returns how many of a report's verdicts came from the cache, or nil if that is not known.
func (r *goRun) cachedIn(report *pb.Report) *int {
	if report.Sample != nil {
		return nil
	}
	return &r.cached
}

// goRun is one run with the go command.
type goRun struct {
	*project
	options  gotool.Options
	checkout store.Checkout
	accepted accept.List
	earlier  []*pb.Report
	commit   string
	settings []byte          // see settingsDigest
	diff     *diffRun        // nil for any other run
	retest   *retest         // likewise
	built    map[string]bool // the files that the go command listed
	cached   int             // how many of the report's verdicts came from earlier reports
}

// startRun works out what to test. Only a diff run needs git.
func (p *project) startRun(ctx context.Context, args, testFlags []string, budget *gotool.Budget) (r *goRun, err error) {
	r = &goRun{project: p, built: map[string]bool{}}
	var located sync.WaitGroup
	defer located.Wait()
	located.Go(func() { roots.Locate(ctx, p.root) }) // Its answer is remembered, and is not needed at once.
	if r.checkout, err = p.checkout(); err != nil {
		return nil, err
	}
	if r.options, err = p.runOptions(args, testFlags); err != nil {
		return nil, usageError(err)
	}
	if r.accepted, err = p.acceptedList(); err != nil { // A fault in it is better found before the work than after.
		return nil, err
	}
	r.options.Keep, r.options.Reach, r.options.Budget = r.checkout.Keep, p.reachIn(r.options.GoTestFlags), budget
	r.options.Accepted = func(id string) bool { return r.accepted[id].ID != "" }
	if err := p.checkIncludes(ctx); err != nil {
		return nil, err
	}
	platform, err := p.platform(ctx, r.options.GoTestFlags)
	if err != nil {
		return nil, err
	}
	r.settings = p.settingsDigest(platform.GOOS, platform.GOARCH, fmt.Sprint(platform.CgoEnabled), platform.BuildTags, r.options.GoTestFlags)

	repo, noGit := git.Open(ctx, p.dir)
	if noGit == nil {
		r.commit, noGit = repo.Head(ctx)
	}
	switch c, o := p.config.Run, &r.options; {
	case c.Survivors:
		r.retest, err = r.startRetest(ctx)
	case o.Scope != nil:
		o.Cone, err = o.Reach(ctx, o.Scope)
	case c.Diff != "" && (len(o.Mutants) == 0 || !p.config.FromFile("run.diff")):
		if noGit != nil {
			return nil, noGit
		}
		var change *change
		if change, err = p.readChange(ctx, repo, c.Diff, platform); err == nil {
			p.offerRecording(ctx, change.planner, o.GoTestFlags)
			r.diff, err = p.startDiff(ctx, change, o, r.settings)
		}
	case budget != nil && noGit == nil && r.commit != "":
		err = editedFirst(ctx, repo, budget)
	}
	if err != nil {
		return nil, err
	}
	if !r.options.Estimate {
		r.earlier, err = p.earlierReports()
	}
	return r, err
}

// test returns the finished verdicts together with an error, if it was stopped.
func (r *goRun) test(ctx context.Context, meter *progress.Meter) (*pb.Report, error) {
	o := r.options
	o.Loaded = func(path string) { r.built[path] = true }
	if o.Observer = meter; !o.Estimate {
		o.History = &gotool.History{
			Earlier: r.earlier, Dir: r.reportsDir(), Recalled: func(n int) { r.cached = n },
			Checkpoint: func(report *pb.Report) {
				report, _ = merge.WithoutReachedProbes(report)
				r.describe(report)
				_ = r.save(report) // If it matters, it will happen again at the end.
			},
		}
	}
	whole := o.Scope == nil && !r.chosen() && !o.Estimate && (len(o.Patterns) == 0 || slices.Equal(o.Patterns, []string{"./..."}))
	unedited := whole && r.uneditedCommit(ctx) != ""
	report, stopped := gotool.Run(ctx, o)
	if report == nil {
		return nil, stopped
	}
	r.describe(report)
	for _, file := range report.Files {
		report.Notes = append(report.Notes, mutate.MistypedComments(file.Path, file.Source)...)
	}
	var err error
	if r.diff != nil {
		err = r.finishDiff(ctx, report, meter)
	} else if len(o.Mutants) > 0 || o.Scope != nil {
		r.cached = max(0, r.cached-dropReachedProbes(report))
	} else if stopped == nil && report.Sample == nil {
		err = r.finishFull(ctx, report, unedited)
	}
	report.Notes = account.Notes(report.Notes)
	return report, cmp.Or(stopped, err)
}

func (r *goRun) finishDiff(ctx context.Context, report *pb.Report, meter *progress.Meter) error {
	report.Notes = append(report.Notes, r.diff.Scope.Notes...)
	probes := r.diff.settle(report, r.built)
	cached, err := r.diff.compareTests(ctx, report, r.earlier, meter)
	r.cached = max(0, r.cached-probes) + cached
	return err
}

// finishFull names the modules that the run left out, and marks a report that can serve as a base.
func (r *goRun) finishFull(ctx context.Context, report *pb.Report, unedited bool) error {
	modules, err := modulesLeftOut(ctx, r.options, r.built)
	if err != nil {
		return err
	}
	for _, dir := range modules {
		report.Notes = append(report.Notes, &pb.Note{Path: dir, Text: "this module was left out, since ... does not enter another module; run mutcone in its folder, or add it to go.work"})
	}
	if dir, err := filepath.Rel(r.root, r.dir); err == nil && unedited && r.uneditedCommit(ctx) == r.commit {
		report.Baseline = &pb.Baseline{Dir: filepath.ToSlash(dir), Except: modules, Settings: r.settings}
	}
	return nil
}

// failFast gives the exit of a run with --fail-fast whose gates hold.
func failFast(report *pb.Report) error {
	switch tally := gate.Count(report.Files...); {
	case tally.Missed() > 0:
		return exitError{exitCheck, errors.New("--fail-fast: the tests missed a mutant")}
	case tally[pb.Status_ERROR] > 0 || report.Incomplete:
		return errors.New("--fail-fast: the run ended before every mutant was decided; run it without --fail-fast to see the rest")
	}
	return nil
}

// earlierReports also brings out, before any work is done, what would keep the new report from being stored.
func (p *project) earlierReports() ([]*pb.Report, error) {
	if err := store.MakeDir(p.reportsDir()); err != nil {
		return nil, fmt.Errorf("%w; name a folder that you can write to with -o", err)
	}
	earlier, err := p.reports().All()
	if p.config.Run.NoCache {
		return nil, err
	}
	return earlier, err
}

func (p *project) runOptions(args, testFlags []string) (o gotool.Options, err error) {
	c := p.config.Run
	o = gotool.Options{
		Root: p.root, Dir: p.dir,
		Function: c.Function, Mutants: c.Mutants, Mutators: c.Mutators, AllVariants: c.Variants == "all", IgnoreCalls: c.IgnoreCalls,
		Tests: c.Tests, Parallel: c.Parallel, Estimate: c.Estimate, FailFast: c.FailFast,
		SkipTests: c.SkipTests, Writable: p.writable(), Network: c.Network,
	}
	if o.Patterns, o.Scope, err = p.splitLines(args); err != nil {
		return o, err
	}
	typedDiff := c.Diff != "" && !p.config.FromFile("run.diff") && !c.Watch
	switch {
	case c.Survivors && (len(args) > 0 || len(c.Mutants) > 0 || c.Shard != ""):
		return o, errors.New("--survivors takes its mutants from the last run, so it goes with no package, file, --mutant or --shard")
	case o.Scope != nil && typedDiff:
		return o, errors.New("a run takes either given lines or --diff; to narrow a diff to a file, use --include")
	}
	if len(c.Mutants) > 0 {
		// An id is found whichever run it came from.
		o.Mutators, o.AllVariants = []string{"all"}, true
	}
	o.GoTestFlags = p.goTestFlags(testFlags)
	if c.Shard != "" {
		o.Shard = &pb.Shard{}
		_, err := fmt.Sscanf(c.Shard, "%d/%d", &o.Shard.Index, &o.Shard.Count)
		if err != nil || o.Shard.Index >= o.Shard.Count || fmt.Sprint(o.Shard.Index, "/", o.Shard.Count) != c.Shard {
			return o, fmt.Errorf("%s: %q is not I/N with I from 0 to N-1, such as 0/4", p.config.Name("run.shard"), c.Shard)
		}
	}
	return o, nil
}

// goTestFlags puts the flags that the settings stand for ahead of those on the command line.
func (p *project) goTestFlags(typed []string) (flags []string) {
	c := p.config.Run
	if len(c.Tags) > 0 {
		flags = append(flags, "-tags="+strings.Join(strings.Fields(strings.Join(c.Tags, " ")), ","))
	}
	if c.Race {
		flags = append(flags, "-race")
	}
	return slices.Concat(flags, c.TestFlags, typed)
}

// chosen reports whether the run takes only some of each file's mutants.
// The mutators in mutcone.yaml are what a full run means in this repository.
func (r *goRun) chosen() bool {
	o := r.options
	return o.Function != "" || len(o.Mutants) > 0 || r.retest != nil || len(o.Mutators) > 0 && !r.config.FromFile("run.mutators")
}

// describe adds to a report what kind of run made it.
func (r *goRun) describe(report *pb.Report) {
	o := r.options
	report.Commit, report.Estimate = r.commit, o.Estimate
	report.Settings = &pb.Settings{GoTestFlags: o.GoTestFlags, Tests: o.Tests, AllVariants: o.AllVariants}
	typed := func(key string, values []string) []string {
		if r.config.FromFile(key) {
			return nil
		}
		return values
	}
	report.Settings.SkipTests, report.Settings.Network = typed("run.skip_tests", o.SkipTests), typed("run.network", o.Network)
	report.Settings.Writable = typed("run.writable", o.Writable)
	if r.retest != nil {
		r.retest.finish(report)
	}
	if r.diff != nil {
		report.Diff = account.DiffOf(r.diff.Scope)
	}
	report.Narrowed = r.chosen() || o.Scope != nil || report.Sample != nil
	for _, file := range report.Files {
		file.Partial = file.Partial || r.chosen()
	}
}
