package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/check/validate"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// validation is what one validate command is to check.
type validation struct {
	validate.Options
	commits, junit  string
	last            int
	mutants, timing bool
	format          string
}

func newValidateCommand() *cobra.Command {
	var v validation
	cmd := &cobra.Command{
		Use:   "validate [-- go test flags]",
		Short: "Check that 'plan' leaves out no test that a change affects",
		Long: `Check that 'plan' leaves out no test that a change affects.

It runs the tests that the plan leaves out, before and after the change, in a temporary copy. The plan has missed
a test if that test runs a changed function, or if its result differs. The command then exits 3.
With --mutants, it checks instead that the test which killed a mutant is in the plan for that mutant's edit.
With --junit, it checks instead that each test which failed in a full test run is in the plan.`,
		Example: `  mutcone validate --base origin/main
  mutcone validate --last 50 --timing -- -short
  mutcone run && mutcone validate --mutants
  mutcone validate --base origin/main --junit full-run.xml`,
		Args: onlyAfterDashes,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, flags []string) error {
			p.offerRecording(cmd.Context(), p.planner, p.withPlanTags(flags))
			parsed, err := p.goTestFlags(cmd, flags)
			if err != nil {
				return err
			}
			v.Flags, v.Tags = parsed, p.config.Plan.Tags
			if _, err := regexp.Compile(v.Skip); err != nil {
				return usageError(fmt.Errorf("--skip: %w", err))
			}
			if v.format != "text" && v.format != "json" {
				return usageError(fmt.Errorf("--format: %q is not one of text, json", v.format))
			}
			checker, err := validate.New(p.repo, p.planner, v.Options)
			if err != nil {
				return err
			}
			return errors.Join(v.run(cmd, p, checker), checker.Close())
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&v.commits, "commits", "", "check each commit on the first-parent line of this `RANGE`, such as v1.2.0..main")
	flags.IntVar(&v.last, "last", 0, "check the last `N` commits, of --commits or else of HEAD")
	flags.BoolVar(&v.mutants, "mutants", false, "check the killed mutants of the latest stored report; this runs no test")
	flags.StringVar(&v.junit, "junit", "", "check the failures in this JUnit `FILE` of a full run of the head; this runs no test")
	flags.BoolVar(&v.timing, "timing", false, "run every test once first, to report test time as well as counts")
	flags.BoolVar(&v.AllPackages, "all-packages", false, "also run the tests of packages that do not depend on a changed one")
	flags.StringVar(&v.Skip, "skip", "", "never run the tests that match this `REGEX`")
	flags.StringVar(&v.format, "format", "text", "the `FORMAT` to print: text, json")
	config.Bind(cmd, changeSettings...)
	for _, name := range []string{"commits", "last", "mutants"} {
		cmd.MarkFlagsMutuallyExclusive(name, "base")
		cmd.MarkFlagsMutuallyExclusive(name, "head")
	}
	cmd.MarkFlagsMutuallyExclusive("mutants", "junit", "commits")
	cmd.MarkFlagsMutuallyExclusive("mutants", "junit", "last")
	return cmd
}

func (v validation) run(cmd *cobra.Command, p planning, checker *validate.Checker) error {
	result, noun, check := &pb.Validation{}, "change", v.checkChanges
	if v.mutants {
		noun, check = "mutant", v.checkMutants
	} else if v.junit != "" {
		check = v.checkFailures
	}
	progress := cmd.OutOrStdout()
	if v.format == "json" {
		progress = cmd.ErrOrStderr()
	}
	err := check(cmd, p, checker, func(c *pb.CheckedChange) {
		if result.Changes = append(result.Changes, c); !v.mutants || len(c.Misses) > 0 {
			fmt.Fprint(progress, validate.Lines(c))
		}
	})
	if err != nil {
		return err
	}
	fmt.Fprint(progress, validate.Summary(result, noun))
	if v.format == "json" {
		err = writeMessage(cmd.OutOrStdout(), result)
	}
	switch sum := validate.Sum(result); {
	case len(sum.Misses) > 0:
		return exitError{exitCheck, err}
	case len(result.Changes) == 0:
		return fmt.Errorf("found no %s to check", noun)
	case sum.Checked == 0 && len(sum.Unchecked) > 0 && v.junit == "":
		return errors.New("no test could be checked; see that `go test ./...` works before and after the change")
	}
	return err
}

func (v validation) checkChanges(cmd *cobra.Command, p planning, checker *validate.Checker, checked func(*pb.CheckedChange)) error {
	changes := []snapshot.Range{p.change()}
	if v.commits != "" || v.last > 0 {
		commits, err := p.repo.Commits(cmd.Context(), cmp.Or(v.commits, "HEAD"), v.last)
		if err != nil {
			return err
		}
		changes = nil
		for _, commit := range commits {
			changes = append(changes, snapshot.Range{Base: commit.Parent, Head: commit.ID})
		}
	}
	if v.timing && len(changes) > 0 {
		if err := checker.Time(cmd.Context(), changes[len(changes)-1].Head); err != nil {
			return err
		}
	}
	for _, change := range changes {
		result, err := checker.Change(cmd.Context(), change)
		if err != nil {
			return err
		}
		checked(result)
	}
	return nil
}

func (v validation) checkFailures(cmd *cobra.Command, p planning, checker *validate.Checker, checked func(*pb.CheckedChange)) error {
	failures, err := validate.ReadFailures(v.junit)
	if err != nil {
		return usageError(err)
	}
	result, err := checker.Failures(cmd.Context(), p.change(), failures)
	if err == nil {
		checked(result)
	}
	return err
}

func (v validation) checkMutants(cmd *cobra.Command, p planning, checker *validate.Checker, checked func(*pb.CheckedChange)) error {
	report, err := p.reports().Latest()
	if err != nil {
		return err
	}
	if v.timing {
		if err := checker.Time(cmd.Context(), snapshot.Worktree); err != nil {
			return err
		}
	}
	return checker.Mutants(cmd.Context(), report, checked)
}
