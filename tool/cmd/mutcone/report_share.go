package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/report/registry"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newReportPushCommand() *cobra.Command {
	cmd := newShareCommand("push", "Upload the main report to an OCI registry", func(cmd *cobra.Command, dir store.Dir, remote *registry.Remote) error {
		report, err := dir.Read()
		if err != nil {
			return err
		}
		if report == nil {
			return fmt.Errorf("no main report in %s: a full 'mutcone run' or 'mutcone report merge' writes one", dir)
		}
		digest, err := remote.Push(cmd.Context(), report)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), digest)
		}
		return err
	})
	cmd.Long += "\n\nA report holds the source of the mutated files: push it only where the code itself may be read."
	return cmd
}

func newReportPullCommand() *cobra.Command {
	return newShareCommand("pull", "Replace the main report with one from an OCI registry", func(cmd *cobra.Command, dir store.Dir, remote *registry.Remote) error {
		if _, err := dir.Read(); err != nil {
			return err
		}
		report, err := remote.Pull(cmd.Context())
		if err == nil {
			err = dir.Write(report)
		}
		if err == nil {
			cmd.PrintErrln("Pulled.", render.ScoreLine(report, render.Options{}))
		}
		return err
	})
}

func newShareCommand(verb, short string, share func(*cobra.Command, store.Dir, *registry.Remote) error) *cobra.Command {
	var plainHTTP bool
	cmd := &cobra.Command{
		Use:     verb + " REF",
		Short:   short,
		Long:    short + ". REF is HOST/NAME[:TAG]; credentials are those of 'docker login'.",
		Example: "  mutcone report " + verb + " ghcr.io/org/repo/mutcone:main",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			remote, err := registry.Open(args[0], plainHTTP)
			if err == nil {
				err = share(cmd, p.reports(), remote)
			}
			if errors.Is(err, registry.ErrReference) {
				return usageError(err)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&plainHTTP, "plain-http", false, "speak HTTP to a registry on another machine, without encryption")
	config.Bind(cmd, "output")
	return cmd
}
