package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func newReportMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge [paths]",
		Short: "Merge the last run or its shards into the main report, and check the gates",
		Long: `Merge the last run or its shards into the main report, remove them, and check the gates.

After a diff run, it prints and checks the changed lines. After any other run, it prints and checks the new main report.
To merge shards from other places, name their folders or report.pb files. Those are not removed.`,
		Example: `  mutcone run --shard 0/2 && mutcone run --shard 1/2 && mutcone report merge --threshold-total 80
  mutcone report merge artifacts/*/`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			debug.SetGCPercent(40) // Two whole reports stay live, and by default the heap would be twice that.
			run, err := p.reportToMerge(args)
			if err != nil {
				return err
			}
			checkout, err := p.checkout()
			if err != nil {
				return err
			}
			folded, err := p.reports().Fold(run, checkout)
			if err != nil {
				return err
			}
			if run.Diff != nil || run.Sample != nil {
				return p.present(cmd, run, nil)
			}
			return p.present(cmd, folded, nil)
		},
	}
	config.Bind(cmd, "output", "format", "all", "accepted", "threshold")
	return cmd
}

func (p *project) reportToMerge(paths []string) (*pb.Report, error) {
	if len(paths) > 0 {
		return store.Gather(paths...)
	}
	run, err := p.reports().Run().Load()
	if run == nil && err == nil {
		err = fmt.Errorf("nothing to merge in %s: a narrowed or sharded 'mutcone run' writes there", p.reports().Run())
	}
	return run, err
}
