package main

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// A buildSystem runs the stages as its own actions.
type buildSystem struct {
	findRoot func(dir string) (string, error)
	program  func(*config.Config) string
	judge    func(context.Context, buildsystem.Program, buildsystem.Request) (files []string, err error)

	buildFiles []string                      // what a build file may be called, the preferred name first
	testFilter func(pattern string) []string // the arguments that keep a test run to a pattern such as ^(A|B)$
}

// attach makes cmd do scope, actions and aggregation. section holds the build system's own settings.
func (b buildSystem) attach(cmd *cobra.Command, section string) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = b.run
	config.Bind(cmd, section, "run.diff", "run.run", "run.mutant", "run.mutators", "run.variants", "run.exclude", "run.include",
		"run.ignore_calls", "run.tests", "run.test_changes", "run.allow_unbuilt", "run.skip_tests", "run.writable", "run.network",
		"threshold", "format", "output")
	return cmd
}

func (b buildSystem) run(cmd *cobra.Command, args []string) error {
	p, err := openProject(cmd)
	if err != nil {
		return err
	}
	request, err := b.request(cmd, p, args)
	if err != nil {
		return err
	}
	checkout, err := p.checkout()
	if err != nil {
		return err
	}
	ctx, run := cmd.Context(), p.config.Run
	settings := p.settingsDigest(cmd.Name(), request.Flags)
	var diff *buildDiff
	if run.Diff != "" {
		if diff, err = p.startBuildDiff(ctx, &request, settings); err != nil {
			return err
		}
	}
	commit := ""
	if diff == nil && len(request.Patterns) == 0 && run.Function == "" && len(run.Mutants) == 0 {
		commit = p.uneditedCommit(ctx)
	}

	files, err := b.judge(ctx, buildsystem.Program{Name: b.program(p.config), Dir: p.dir, Stderr: cmd.ErrOrStderr()}, request)
	if err != nil {
		return err
	}
	merge := action.MergeOf(files)
	merge.Selection, merge.System = request.Selection, cmd.Name()
	report, built, err := merge.Report()
	switch {
	case err != nil:
		return err
	case diff != nil:
		if err := diff.finish(ctx, report, built); err != nil {
			return err
		}
	case len(report.Files) == 0:
		return fmt.Errorf("found no mutant in %s; check the patterns and the flags that narrow them", strings.Join(request.Targets(), " "))
	case commit != "" && commit == p.uneditedCommit(ctx):
		report.Commit, report.Baseline = commit, &pb.Baseline{Dir: path.Clean(request.Selection.Prefix), Settings: settings}
	}
	report.Narrowed = true // its verdicts hold for that build system's flags, so only report merge puts them in the main report
	if err := p.reports().Save(report, checkout); err != nil {
		return err
	}
	return p.present(cmd, report, nil)
}

func (b buildSystem) request(cmd *cobra.Command, p *project, args []string) (buildsystem.Request, error) {
	run := p.config.Run
	request := buildsystem.Request{
		Patterns: args, Tests: run.Tests, Shards: p.config.Bazel.Shards,
		SkipTests: run.SkipTests, Sandbox: sandbox.Settings{Writable: p.writable(), Network: run.Network},
		Planting:  action.Planting{AllVariants: run.Variants == "all", IgnoreCalls: run.IgnoreCalls},
		Selection: action.Selection{Mutators: run.Mutators, Includes: run.Include, Excludes: run.Exclude, Function: run.Function, Mutants: run.Mutants},
	}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		request.Patterns, request.Flags = args[:dash], args[dash:]
	}
	if err := request.Selection.Check(); err != nil {
		return request, usageError(err)
	}
	var err error
	if request.Root, err = b.findRoot(p.dir); err != nil {
		return request, err
	}
	if below, ok := strings.CutPrefix(request.Root, p.root+string(os.PathSeparator)); ok {
		request.Selection.Prefix = filepath.ToSlash(below) + "/"
	}
	return request, p.checkIncludes(cmd.Context())
}
