package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// A buildSystem runs the stages as its own actions.
type buildSystem struct {
	findRoot func(dir string) (string, error)
	program  func(*config.Config) string
	judge    func(context.Context, buildsystem.Program, buildsystem.Request) (*buildsystem.Outcome, error)

	buildFiles []string // what a package's file may be called
	// labels finds the targets for a plan.
	labels     func(cmd *cobra.Command, p planning, planned *pb.Plan, program buildsystem.Program, root string) (*planLabels, error)
	testFilter func(pattern string) []string // the arguments that keep a test run to a pattern such as ^(A|B)$
}

// attach makes cmd do scope, actions and aggregation. section holds the build system's own settings.
func (b buildSystem) attach(cmd *cobra.Command, section string) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = b.run
	config.Bind(cmd, section, "run.diff", "run.run", "run.mutant", "run.mutators", "run.variants", "run.exclude", "run.include",
		"run.ignore_calls", "run.tests", "run.test_changes", "run.allow_unbuilt", "run.skip_tests", "run.writable", "run.network",
		"run.no_store", "threshold", "format", "output", "all", "accepted")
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
	commit := ""
	if run.Diff == "" && request.Labels == nil && len(request.Patterns) == 0 && run.Function == "" && len(run.Mutants) == 0 {
		commit = p.uneditedCommit(ctx)
	}

	outcome, diff, err := b.build(cmd, p, request, settings)
	if err != nil {
		return err
	}
	merge := action.MergeOf(outcome.Files)
	merge.Selection, merge.System = request.Selection, cmd.Name()
	report, built, err := merge.Report()
	if err != nil {
		return err
	}
	if err := checkMutantsFound(report, run.Mutants); err != nil {
		return err
	}
	switch {
	case diff != nil:
		if err := diff.finish(ctx, report, built); err != nil {
			return err
		}
	case len(report.Files) == 0:
		return fmt.Errorf("found no mutant in %s; check the patterns and the flags that narrow them", strings.Join(request.Targets(), " "))
	case commit != "" && commit == p.uneditedCommit(ctx):
		report.Commit, report.Baseline = commit, &pb.Baseline{Dir: path.Clean(request.Selection.Prefix), Settings: settings}
	}
	report.Notes = account.Notes(slices.Concat(report.Notes, outcome.Notes, action.NotesOn(outcome.LeftOut, report)))
	report.Narrowed = true // its verdicts hold for that build system's flags, so only report merge puts them in the main report
	if !run.NoStore {
		if err := p.reports().Save(report, checkout); err != nil {
			return err
		}
	}
	return p.present(cmd, report, nil)
}

// build starts the build system while it reads the change. The diff is nil for a full run.
func (b buildSystem) build(cmd *cobra.Command, p *project, request buildsystem.Request, settings []byte) (*buildsystem.Outcome, *buildDiff, error) {
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	var diff *buildDiff
	request.Scope = func() (*pb.Scope, error) { return nil, nil }
	if p.config.Run.Diff != "" {
		asked := request
		request.Scope = sync.OnceValues(func() (_ *pb.Scope, err error) {
			if diff, err = p.startBuildDiff(cmd.Context(), asked, settings); err != nil {
				cancel()
				return nil, err
			}
			return diff.mutated, nil
		})
		go request.Scope() //nolint:errcheck // Every later call gets the same error.
	}
	outcome, err := b.judge(ctx, b.programIn(cmd, p), request)
	if _, unread := request.Scope(); unread != nil {
		return nil, nil, unread
	}
	if _, wrong := errors.AsType[buildsystem.UsageError](err); wrong {
		err = usageError(err)
	}
	return outcome, diff, err
}

func (b buildSystem) programIn(cmd *cobra.Command, p *project) buildsystem.Program {
	return buildsystem.Program{Name: b.program(p.config), Dir: p.dir, Stderr: cmd.ErrOrStderr()}
}

func checkMutantsFound(report *pb.Report, ids []string) error {
	for _, id := range ids {
		holds := func(file *pb.File) bool {
			return slices.ContainsFunc(file.Mutants, func(m *pb.Mutant) bool { return m.Id == id })
		}
		if !slices.ContainsFunc(report.Files, holds) {
			return usageError(fmt.Errorf("there is no mutant %s here; its code may have changed, so take the id from a fresh report", id))
		}
	}
	return nil
}

func (b buildSystem) request(cmd *cobra.Command, p *project, args []string) (buildsystem.Request, error) {
	run := p.config.Run
	request := buildsystem.Request{
		Patterns: args, Tests: run.Tests, Shards: p.config.Bazel.Shards,
		SkipTests: run.SkipTests, Sandbox: sandbox.Settings{Writable: p.writable(), Network: run.Network},
		Planting:  action.Planting{AllVariants: run.Variants == "all", IgnoreCalls: run.IgnoreCalls},
		Selection: action.Selection{Mutators: run.Mutators, Includes: run.Include, Excludes: run.Exclude, Function: run.Function, Mutants: run.Mutants},
	}
	if len(run.Mutants) > 0 { // An id is found whichever run it came from.
		request.Selection.Mutators, request.AllVariants = []string{"all"}, true
	}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		request.Patterns, request.Flags = args[:dash], args[dash:]
	}
	if err := request.Selection.Check(); err != nil {
		return request, usageError(err)
	}
	var err error
	if request.Labels, err = listedLabels(cmd); err != nil {
		return request, usageError(err)
	}
	if request.Root, err = b.findRoot(p.dir); err != nil {
		return request, err
	}
	if below, ok := strings.CutPrefix(request.Root, p.root+string(os.PathSeparator)); ok {
		request.Selection.Prefix = filepath.ToSlash(below) + "/"
	}
	if len(request.Patterns) == 0 && run.Diff == "" {
		request.Patterns = b.packagesOfMutants(p, request)
	}
	return request, p.checkIncludes(cmd.Context())
}

// packagesOfMutants spares --mutant a build of the whole workspace. It returns nil unless stored reports place every id.
func (b buildSystem) packagesOfMutants(p *project, request buildsystem.Request) (patterns []string) {
	if len(request.Selection.Mutants) == 0 {
		return nil
	}
	reports, _ := p.storedReports() // Without them, the whole workspace is searched.
	for _, id := range request.Selection.Mutants {
		found, err := findMutant(reports, id)
		if err != nil {
			return nil
		}
		file, inside := request.InWorkspace(found.file.Path)
		pkg, held := buildsystem.OwningPackage(request.Root, file, b.buildFiles)
		if !inside || !held {
			return nil
		}
		patterns = append(patterns, "//"+pkg+":all")
	}
	return patterns
}
