package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [-- go test flags]",
		Short: "List the tests that a change can affect, and why",
		Long: `List the tests that a change can affect, and why.

This list is called a plan. The command only reads files and git objects, and runs no test.
A plan is right for every platform and build tag, unless you pass --platform or --tags.
If 'mutcone record' was run for this build, with the same flags of go test, the plan is smaller, and is right for this build only.
The command exits 3 if there may be tests that mutcone cannot see.`,
		Example: `  mutcone plan                          uncommitted changes
  mutcone plan --head INDEX             what is staged
  mutcone plan --base origin/main       this branch, as a pull request
  mutcone plan --format go-test | xargs -rL1 go test`,
		Args: onlyAfterDashes,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, args []string) error {
			p.offerRecording(cmd.Context(), p.planner, p.withPlanTags(args))
			planned, err := p.planner.Plan(cmd.Context(), p.change())
			if err != nil {
				return err
			}
			if err := p.writePlan(cmd, planned); err != nil {
				return err
			}
			return p.checkDiscovery(cmd, planned.Discovery)
		}),
	}
	config.Bind(cmd, "plan", "output")
	return cmd
}

func (p planning) writePlan(cmd *cobra.Command, planned *pb.Plan) error {
	if format := p.config.Plan.Format; format != "json" && format != "text" {
		cmd.PrintErr(plan.RecordingNote(planned))
	}
	switch p.config.Plan.Format {
	case "json":
		return writeMessage(cmd.OutOrStdout(), planned)
	case "go-test":
		return p.writeGoTest(cmd, planned)
	case "bazel":
		return p.writeLabels(cmd, planned, bazelSystem)
	case "plz":
		return p.writeLabels(cmd, planned, plzSystem)
	default:
		return plan.WriteText(cmd.OutOrStdout(), planned)
	}
}

func newDiscoverCommand() *cobra.Command {
	var rev, output string
	cmd := &cobra.Command{
		Use:     "discover",
		Short:   "List all tests of a revision, as JSON that --targets can read",
		Example: "  mutcone discover --rev main --discover test,bench -o targets.json",
		Args:    cobra.NoArgs,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, _ []string) error {
			manifest, err := p.planner.Discover(cmd.Context(), rev)
			if err != nil {
				return err
			}
			var out bytes.Buffer
			if err := writeMessage(&out, manifest); err != nil {
				return err
			}
			if output == "" || output == "-" {
				_, err = out.WriteTo(cmd.OutOrStdout())
			} else {
				err = os.WriteFile(output, out.Bytes(), 0o666)
			}
			if err != nil {
				return err
			}
			return p.checkDiscovery(cmd, manifest.Discovery)
		}),
	}
	cmd.Flags().StringVar(&rev, "rev", snapshot.Worktree, "list the tests of this `REV`: a revision, INDEX or WORKTREE")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this `FILE`, not to stdout")
	config.Bind(cmd, append(discoverSettings, "plan.allow_incomplete_discovery")...)
	return cmd
}

func newPruneCommand() *cobra.Command {
	var keep []string
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Delete old entries from the cache of parsed files",
		Example: "  mutcone prune --keep origin/main --keep WORKTREE",
		Args:    cobra.NoArgs,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, _ []string) error {
			kept, dropped, err := p.planner.Prune(cmd.Context(), keep)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "Kept the analysis of %s, and dropped %d.\n", gate.Plural(kept, "file"), dropped)
			}
			return err
		}),
	}
	cmd.Flags().StringArrayVar(&keep, "keep", []string{"HEAD", snapshot.Worktree}, "keep the entries for this `REV`: a revision, INDEX or WORKTREE (repeatable)")
	config.Bind(cmd, "plan.cache_dir")
	return cmd
}

// planningCommands are the commands that choose tests.
func planningCommands() []*cobra.Command {
	return []*cobra.Command{newPlanCommand(), newTestCommand(), newRecordCommand(), newExplainCommand(), newDiscoverCommand(), newValidateCommand()}
}
