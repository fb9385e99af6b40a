// Command mutcone works out which tests a change can affect, and whether they would notice faults on the changed lines.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

func main() {
	os.Exit(execute(interruptible(context.Background()), newRootCommand()))
}

func newRootCommand() *cobra.Command {
	root := newGroup("mutcone", "Mutation testing and test selection for changes to Go code",
		newRunCommand(),
		newShowCommand(),
		newAcceptCommand(),
		newVerifyCommand(),
		newScopeCommand(),
		newPruneCommand(),
		newReportCommand(),
		newBazelCommand(),
		newPlzCommand(),
		newConfigCommand(),
		newVersionCommand(),
	)
	root.AddCommand(planningCommands()...)
	root.Example = `  mutcone run --diff main    would the tests notice if this branch were wrong?
  mutcone plan               which tests can my uncommitted changes affect?`
	root.PersistentFlags().Bool("timings", false, "print where the time went, to stderr")
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// newGroup makes a command that only holds others. Left to itself, cobra would answer an unknown one with exit 0.
func newGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:                        name,
		Short:                      short,
		SuggestionsMinimumDistance: 2,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}

// execute runs the command line, reports its error and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	onStart(root, func() { started = true })
	timed, timings := timing.Start(ctx)
	cmd, err := root.ExecuteContextC(timed)
	if wanted, _ := root.PersistentFlags().GetBool("timings"); wanted {
		timings.Print(root.ErrOrStderr())
	}
	if err != nil && !started {
		err = usageError(fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath()))
	}
	exit := exitOf(ctx, err)
	if exit.err != nil {
		root.PrintErrln(render.PlainLines("mutcone: " + exit.err.Error()))
	}
	return exit.code
}

// onStart calls f once cobra has accepted the arguments, which tells wrong usage from failure.
func onStart(cmd *cobra.Command, f func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			f()
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		onStart(child, f)
	}
}
