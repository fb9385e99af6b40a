package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newReportCompareCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER",
		Short: "Show which mutants are newly missed or newly detected between two reports",
		Long: `Show which mutants are newly missed or newly detected between two reports.

Each argument is a report.pb file or a folder of reports. Mutants are matched by their ids.
A mutant is "new" if it is missed and did not exist before, "fixed" if it was missed and is now detected,
and "lost" if it was detected and is now missed.`,
		Example: "  mutcone report compare last-week.pb .mutcone/reports",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "text" && format != "json" {
				return usageError(fmt.Errorf("--format: %q is not one of text, json", format))
			}
			before, err := readReport(args[0])
			if err != nil {
				return err
			}
			after, err := readReport(args[1])
			if err != nil {
				return err
			}
			return render.WriteChanges(cmd.OutOrStdout(), format == "json", before, after)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "the `FORMAT` to print: text, json")
	return cmd
}

func readReport(path string) (*pb.Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return store.Dir(path).Main()
	}
	return store.ReadFile(path)
}
