package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print a mutant as a patch, to try it by hand",
		Example: `  mutcone show 3f9c2a7be01d44 | git apply       apply it; run this at the repository's root
  mutcone show 3f9c2a7be01d44 | git apply -R    undo it`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			reports, err := p.storedReports()
			if err != nil {
				return err
			}
			found, err := findMutant(reports, args[0])
			if err != nil {
				return err
			}
			if current, err := os.ReadFile(filepath.Join(p.root, found.file.Path)); err == nil && !bytes.Equal(current, found.file.Source) {
				cmd.PrintErrln(render.Plain("mutcone: " + found.file.Path + " has changed since the run, so the patch may not apply"))
			}
			_, err = cmd.OutOrStdout().Write(render.Patch(found.file, found.Mutant))
			return err
		},
	}
	config.Bind(cmd, "output")
	return cmd
}

// storedMutant is a mutant of a stored report.
type storedMutant struct {
	*pb.Mutant
	file   *pb.File
	report *pb.Report
}

// storedReports returns the last run's report, and then the older ones.
func (p *project) storedReports() ([]*pb.Report, error) {
	last, err := p.reports().Latest()
	if err != nil {
		return nil, err
	}
	older, err := p.reports().All()
	return append([]*pb.Report{last}, older...), err
}

func findMutant(reports []*pb.Report, id string) (found storedMutant, err error) {
	for _, report := range reports {
		for _, file := range report.Files {
			for _, m := range file.Mutants {
				if m.Id == id {
					return storedMutant{m, file, report}, nil
				}
			}
		}
	}
	return found, usageError(fmt.Errorf("no stored report has a mutant %q; take the id from a fresh run", id))
}
