package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/report/registry"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newReportPushCommand() *cobra.Command {
	cmd := newShareCommand("push", "Upload the main report and the recording to an OCI registry", func(cmd *cobra.Command, dir store.Dir, remote *registry.Remote) error {
		report, reportErr := dir.Read()
		recording, err := record.Read(record.Path(string(dir)))
		if err := errors.Join(reportErr, err); err != nil {
			return err
		}
		if report == nil && recording == nil {
			return fmt.Errorf("no main report in %s, and no recording: a full 'mutcone run', 'mutcone report merge' or 'mutcone record' writes one", dir)
		}
		baseline := registry.Baseline{Report: report}
		if recording != nil {
			if baseline.Recording, err = record.Encode(recording); err != nil {
				return err
			}
		}
		digest, err := remote.Push(cmd.Context(), baseline)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), digest)
		}
		return err
	})
	cmd.Long += "\n\nA report holds the source of the mutated files, and a recording holds uncommitted Go files.\nPush them only where the code itself may be read."
	return cmd
}

func newReportPullCommand() *cobra.Command {
	return newShareCommand("pull", "Replace the main report and the recording with those from an OCI registry", func(cmd *cobra.Command, dir store.Dir, remote *registry.Remote) error {
		if _, err := dir.Read(); err != nil {
			return err
		}
		baseline, err := remote.Pull(cmd.Context())
		if err != nil {
			return err
		}
		if baseline.Recording != nil {
			if err := storePulled(cmd, record.Path(string(dir)), baseline.Recording); err != nil {
				return err
			}
		}
		if baseline.Report == nil {
			return nil
		}
		if err = dir.Write(baseline.Report); err == nil {
			cmd.PrintErrln("Pulled.", render.ScoreLine(baseline.Report, render.Options{}))
		}
		return err
	})
}

func storePulled(cmd *cobra.Command, path string, data []byte) error {
	if _, err := record.Read(path); err != nil {
		return err
	}
	recording, err := record.Decode(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("the pulled recording is refused: %w", err)
	}
	if err = record.Write(path, recording); err == nil {
		cmd.PrintErrln("Pulled a recording.")
	}
	return err
}

func newShareCommand(verb, short string, share func(*cobra.Command, store.Dir, *registry.Remote) error) *cobra.Command {
	var plainHTTP bool
	cmd := &cobra.Command{
		Use:     verb + " REF",
		Short:   short,
		Long:    short + ".\n\nREF is HOST/NAME[:TAG]. The command uses the credentials of 'docker login'.",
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
	cmd.Flags().BoolVar(&plainHTTP, "plain-http", false, "use HTTP without encryption, even for a registry on another machine")
	config.Bind(cmd, "output")
	return cmd
}
