package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/progress"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [packages] [-- go test flags]",
		Short: "Plant faults in the code, and report those that no test detects",
		Example: `  mutcone run                            every package at or below this folder
  mutcone run --diff main                only the lines that this branch changed
  mutcone run --diff main --threshold-diff-total 90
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
			return p.run(cmd, patterns, testFlags)
		},
	}
	cmd.Flags().SortFlags = false
	config.Bind(cmd, "run", "output", "format", "threshold")
	return cmd
}

func (p *project) run(cmd *cobra.Command, patterns, testFlags []string) error {
	checkout, err := p.checkout()
	if err != nil {
		return err
	}
	options, err := p.runOptions(patterns, testFlags)
	if err != nil {
		return usageError(err)
	}
	options.Keep, options.Reach = checkout.Keep, p.reach()
	commit, err := p.findChange(cmd.Context(), &options)
	if err != nil {
		return err
	}
	cached := 0
	if !options.Estimate {
		earlier, err := p.earlierReports()
		if err != nil {
			return err
		}
		options.History = &gotool.History{
			Earlier: earlier, Dir: p.reportsDir(), Recalled: func(n int) { cached = n },
			Checkpoint: func(report *pb.Report) {
				p.describe(report, options, commit)
				_ = p.reports().Save(report, checkout) // If it matters, it will happen again at the end.
			},
		}
	}

	meter := progress.Start(screenOf(cmd.ErrOrStderr()))
	options.Observer = meter
	report, stopped := gotool.Run(cmd.Context(), options)
	meter.Stop()
	if errors.Is(stopped, gotool.ErrUsage) {
		return usageError(stopped)
	}
	if report == nil {
		return stopped
	}
	p.describe(report, options, commit)
	if report.Estimate {
		return p.present(cmd, report, nil)
	}
	// The result is printed even if it cannot be stored.
	unsaved := p.reports().Save(report, checkout)
	verdict := p.present(cmd, report, &cached)
	if err := errors.Join(stopped, unsaved); err != nil {
		return err
	}
	if verdict == nil && options.FailFast {
		return failFast(report)
	}
	return verdict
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

func (p *project) runOptions(patterns, testFlags []string) (gotool.Options, error) {
	c := p.config.Run
	o := gotool.Options{
		Root: p.root, Dir: p.dir, Patterns: patterns,
		Function: c.Function, Mutants: c.Mutants, Mutators: c.Mutators, AllVariants: c.Variants == "all", IgnoreCalls: c.IgnoreCalls,
		Tests: c.Tests, Parallel: c.Parallel, Estimate: c.Estimate, FailFast: c.FailFast,
		SkipTests: c.SkipTests, Writable: p.writable(), Network: c.Network,
		CoverageProfile: p.config.Path("run.coverage_profile", c.CoverageProfile, p.root, p.dir),
	}
	if len(c.Mutants) > 0 {
		// An id is found whichever run it came from.
		o.Mutators, o.AllVariants = []string{"all"}, true
	}
	if len(c.Tags) > 0 {
		o.GoTestFlags = append(o.GoTestFlags, "-tags="+strings.Join(strings.Fields(strings.Join(c.Tags, " ")), ","))
	}
	if c.Race {
		o.GoTestFlags = append(o.GoTestFlags, "-race")
	}
	o.GoTestFlags = slices.Concat(o.GoTestFlags, c.TestFlags, testFlags)
	if c.Shard != "" {
		o.Shard = &pb.Shard{}
		_, err := fmt.Sscanf(c.Shard, "%d/%d", &o.Shard.Index, &o.Shard.Count)
		if err != nil || o.Shard.Index >= o.Shard.Count || fmt.Sprint(o.Shard.Index, "/", o.Shard.Count) != c.Shard {
			return o, fmt.Errorf("%s: %q is not I/N with I from 0 to N-1, such as 0/4", p.config.Name("run.shard"), c.Shard)
		}
	}
	return o, nil
}

// describe adds to a report what kind of run made it.
func (p *project) describe(report *pb.Report, o gotool.Options, commit string) {
	report.Commit, report.Estimate = commit, o.Estimate
	report.Settings = &pb.Settings{GoTestFlags: o.GoTestFlags, Tests: o.Tests, AllVariants: o.AllVariants}
	if s := o.Scope; s != nil {
		report.Diff = &pb.Diff{Ref: s.Ref, MergeBase: s.MergeBase, ChangedFiles: s.ChangedFiles}
	}
	// The mutators in mutcone.yaml are what a full run means in this repository.
	chosen := o.Function != "" || len(o.Mutants) > 0 || len(o.Mutators) > 0 && !p.config.FromFile("run.mutators")
	report.Narrowed = chosen || o.Scope != nil
	for _, file := range report.Files {
		file.Partial = file.Partial || chosen
	}
}
