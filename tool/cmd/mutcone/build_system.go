package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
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
		"run.ignore_calls", "run.tests", "threshold", "format", "output")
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
	files, err := b.judge(cmd.Context(), buildsystem.Program{Name: b.program(p.config), Dir: p.dir, Stderr: cmd.ErrOrStderr()}, request)
	if err != nil {
		return err
	}
	merge := action.MergeOf(files)
	merge.Selection, merge.System = request.Selection, cmd.Name()
	report, seen, err := merge.Report()
	if err != nil {
		return err
	}
	checkout, err := p.checkout()
	if err != nil {
		return err
	}
	if err := request.CheckSeen(func(path string) bool { return seen[path] || !checkout.Keep(path) }); err != nil {
		return err
	}
	if s := request.Scope; s != nil {
		report.Diff = &pb.Diff{Ref: s.Ref, MergeBase: s.MergeBase, ChangedFiles: s.ChangedFiles}
	} else if len(report.Files) == 0 {
		return fmt.Errorf("found no mutant in %s; check the patterns and the flags that narrow them", strings.Join(request.Targets(), " "))
	}
	report.Narrowed = true // its verdicts hold for that build system's flags, so they stay out of the main reports
	if err := p.reports().Save(report, checkout); err != nil {
		return err
	}
	return p.present(cmd, report, nil)
}

func (b buildSystem) request(cmd *cobra.Command, p *project, args []string) (buildsystem.Request, error) {
	run := p.config.Run
	request := buildsystem.Request{
		Patterns: args, Tests: run.Tests, Shards: p.config.Bazel.Shards,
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
	if run.Diff == "" {
		return request, nil
	}
	repo, err := git.Open(cmd.Context(), request.Root)
	if err != nil {
		return request, err
	}
	request.Scope, err = scope.Diff(cmd.Context(), repo, run.Diff)
	return request, err
}
