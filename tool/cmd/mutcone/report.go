package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newReportCommand() *cobra.Command {
	return newGroup("report", "View, merge, compare and share stored reports",
		newReportViewCommand(), newReportMergeCommand(), newReportCompareCommand(), newReportPushCommand(), newReportPullCommand())
}

func newReportViewCommand() *cobra.Command {
	var last bool
	cmd := &cobra.Command{
		Use:   "view [paths]",
		Short: "Print a stored report and check the gates",
		Long: `Print a stored report and check the gates.

It reads the main report, which a full run writes. If there is none, it reads the last run's report.
Name source files or folders to see only those. A path that ends in .pb is a report file to read instead.`,
		Example: `  mutcone report view --format html > mutants.html
  mutcone report view --last --format markdown
  mutcone report view internal/parser`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			var reports, sources []string
			for _, arg := range args {
				if strings.HasSuffix(arg, ".pb") {
					reports = append(reports, arg)
				} else {
					sources = append(sources, arg)
				}
			}
			report, err := p.reportToView(cmd, reports, last)
			if err != nil {
				return err
			}
			if report, err = p.narrow(report, sources); err != nil {
				return err
			}
			return p.present(cmd, report, nil)
		},
	}
	cmd.Flags().BoolVar(&last, "last", false, "read the last run's report, even if that was not a full run")
	config.Bind(cmd, "output", "format", "all", "accepted", "threshold")
	return cmd
}

func (p *project) reportToView(cmd *cobra.Command, paths []string, last bool) (*pb.Report, error) {
	if len(paths) == 1 {
		return store.ReadFile(paths[0])
	}
	if len(paths) > 0 {
		return store.Gather(paths...)
	}
	dir := p.reports()
	if last {
		return dir.Latest()
	}
	_, noMain := os.Stat(dir.Path())
	if _, noRun := os.Stat(string(dir.Run())); noMain == nil && noRun == nil {
		cmd.PrintErrln("mutcone: this is the main report; for the last run's, add --last")
	}
	return dir.Main()
}

// narrow keeps the files at or below some paths.
func (p *project) narrow(report *pb.Report, paths []string) (*pb.Report, error) {
	if len(paths) == 0 {
		return report, nil
	}
	var kept []string
	for _, typed := range paths {
		path, err := p.fromRoot(strings.TrimSuffix(typed, "..."))
		if err != nil {
			return nil, usageError(err)
		}
		below := func(name string) bool { return roots.Within([]string{path}, name) }
		if kept = append(kept, path); !slices.ContainsFunc(report.Files, func(f *pb.File) bool { return below(f.Path) }) &&
			!slices.ContainsFunc(report.Diff.GetAccount(), func(entry *pb.ChangedLines) bool { return below(entry.Path) }) {
			return nil, usageError(fmt.Errorf("the report has no source file at or below %q; to read another folder of reports, use -o", typed))
		}
	}
	outside := func(name string) bool { return !roots.Within(kept, name) }
	narrowed := merge.WithFiles(report, slices.DeleteFunc(slices.Clone(report.Files), func(file *pb.File) bool { return outside(file.Path) }))
	narrowed.Notes = slices.DeleteFunc(narrowed.Notes, func(note *pb.Note) bool { return outside(note.Path) })
	if narrowed.Diff = proto.CloneOf(report.Diff); narrowed.Diff != nil {
		narrowed.Diff.Account = slices.DeleteFunc(narrowed.Diff.Account, func(entry *pb.ChangedLines) bool { return outside(entry.Path) })
	}
	return narrowed, nil
}
