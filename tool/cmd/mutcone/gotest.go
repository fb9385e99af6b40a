package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

func newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [-- go test flags]",
		Short: "Run the tests that a change can affect",
		Long: `Run the tests that a change can affect, in the working tree, with go test.

Packages that the change could break are built too, even if none of their tests is selected.`,
		Example: `  mutcone test
  mutcone test --base origin/main -- -race -count=1`,
		Args: onlyAfterDashes,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, args []string) error {
			p.offerRecording(cmd.Context(), p.planner, p.withPlanTags(args))
			flags, err := p.goTestFlags(cmd, args)
			if err != nil {
				return err
			}
			planned, err := p.planner.Plan(cmd.Context(), p.change())
			if err != nil {
				return err
			}
			if snapshot.IsRevision(planned.Head) {
				if head, err := p.repo.Head(cmd.Context()); err != nil || head != planned.Head {
					return usageError(fmt.Errorf("tests run in the working tree, which is not at %s; check that out first", p.change().Head))
				}
			}
			if err := p.checkDiscovery(cmd, planned.Discovery); err != nil {
				return err
			}
			if !flags.JSON { // a program that reads the events, such as gotestsum, counts each line of stderr as an error
				fmt.Fprint(cmd.ErrOrStderr(), plan.Summary(planned))
			}
			return p.runPlan(cmd, planned, flags, args)
		}),
	}
	config.Bind(cmd, append(changeSettings, "plan.allow_incomplete_discovery")...)
	return cmd
}

func onlyAfterDashes(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected argument %q; flags for go test go after --", args[0])
	}
	return nil
}

func (p planning) runPlan(cmd *cobra.Command, planned *pb.Plan, parsed gocmd.Flags, flags []string) error {
	run, compile := p.batches(cmd, planned, parsed.Tags)
	failed := false
	for i, batch := range slices.Concat(compile, run) {
		module := gocmd.Go{Dir: filepath.Join(p.root, filepath.FromSlash(batch.ModuleDir)), Off: batch.OutsideWorkspace}
		if checker := module; i < len(compile) {
			// Linking is most of what go test costs. It is still go test that reports a fault, in its own way.
			checker.Flags.Build = p.withPlanTags(parsed.Build)
			if all, edited := batch.Folders(); checker.Compiles(cmd.Context(), all, edited) {
				continue
			}
		}
		goTest := module.Command(cmd.Context(), slices.Concat([]string{"test"}, p.goTestArgs(batch), flags)...)
		goTest.Stdout, goTest.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
		var quiet bytes.Buffer // a package that only has to build is no news when it does
		if i < len(compile) {
			goTest.Stdout = &quiet
		}
		err := gocmd.RunInTerminal(goTest)
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			failed = true
			_, err = quiet.WriteTo(cmd.OutOrStdout())
		}
		if err != nil {
			return err
		}
	}
	if failed {
		return exitError{exitFailure, nil}
	}
	return nil
}

// writeGoTest prints the arguments of one go test on each line. Only a folder's name can need quotes.
func (p planning) writeGoTest(cmd *cobra.Command, planned *pb.Plan) error {
	var out bytes.Buffer
	flags, err := p.goTestFlags(cmd, nil)
	if err != nil {
		return err
	}
	run, _ := p.batches(cmd, planned, flags.Tags)
	for i, batch := range run {
		dir, err := filepath.Rel(p.dir, filepath.Join(p.root, filepath.FromSlash(batch.ModuleDir)))
		if err != nil {
			return err
		}
		if dir != "." {
			fmt.Fprintf(&out, "-C %s ", quoteIf(shellSpecial, filepath.ToSlash(dir)))
		}
		// Given all the lines at once, go test would run the first one's packages only, and pass.
		// This way the next line's flags reach the test binaries, which refuse them.
		args := p.goTestArgs(batch)
		if i > 0 && !strings.HasPrefix(args[0], "-") {
			args = slices.Insert(args, 0, "-run=.")
		}
		if i < len(run)-1 {
			args = append(args, "-args")
		}
		fmt.Fprintln(&out, strings.Join(args, " "))
	}
	if len(run) > 1 {
		fmt.Fprintf(cmd.ErrOrStderr(), "mutcone: give each of these %d lines to a go test of its own, as `xargs -rL1 go test` does\n", len(run))
	}
	_, err = out.WriteTo(cmd.OutOrStdout())
	return err
}

// goTestFlags reads the user's flags of go test, together with those that go env has in GOFLAGS.
func (p planning) goTestFlags(cmd *cobra.Command, args []string) (gocmd.Flags, error) {
	env, err := gocmd.ReadEnv(cmd.Context(), p.dir)
	if err != nil { // a plan needs no go command, and go test says for itself what is wrong
		env.GOFLAGS = os.Getenv("GOFLAGS")
	}
	flags, err := gocmd.ReadFlags(env.GOFLAGS, args)
	if err != nil {
		return flags, usageError(err)
	}
	return flags, nil
}

func (p planning) goTestArgs(batch *plan.Batch) []string {
	if tags := p.config.Plan.Tags; len(tags) > 0 {
		return append([]string{"-tags=" + strings.Join(tags, ",")}, batch.Args()...)
	}
	return batch.Args()
}

// batches splits a plan into the runs of its tests and those that only build, and says what go test cannot take here.
func (p planning) batches(cmd *cobra.Command, planned *pb.Plan, tags []string) (run, compile []*plan.Batch) {
	here := build.Default
	here.BuildTags = slices.Concat(p.config.Plan.Tags, tags)

	var toRun, toCompile []*pb.PlannedPackage
	for _, pkg := range planned.Packages {
		// Named outright, a package with no file for this build would fail go test.
		_, err := here.ImportDir(filepath.Join(p.root, filepath.FromSlash(pkg.Dir)), 0)
		switch _, excluded := errors.AsType[*build.NoGoError](err); {
		case excluded && len(pkg.Tests) > 0:
			fmt.Fprintf(cmd.ErrOrStderr(), "mutcone: %s is left out: it has no files for this platform and these tags\n", render.Plain(pkg.ImportPath))
		case excluded:
		case plan.OnlyCompiles(pkg):
			toCompile = append(toCompile, pkg)
		default:
			toRun = append(toRun, pkg)
		}
	}
	noteOtherRunners(cmd, planned)
	complete := len(planned.Discovery) == 0
	return plan.Batches(toRun, complete), plan.Batches(toCompile, complete)
}
