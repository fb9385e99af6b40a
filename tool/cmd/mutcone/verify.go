package main

import (
	"cmp"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/check/verify"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

func newVerifyCommand() *cobra.Command {
	var sample uint
	cmd := &cobra.Command{
		Use:   "verify [packages]",
		Short: "Check the last run's verdicts against plain go test",
		Long: `Check the last run's verdicts against plain go test.

Each mutant is applied as a patch to a copy of the repository, and go test runs on the packages that
depend on it, with the flags of that run. The command exits 3 if go test and the report disagree on
whether a mutant is detected.`,
		Example: "  mutcone run && mutcone verify --sample 100",
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			report, err := p.reports().Latest()
			if err != nil {
				return err
			}
			checks, err := verify.Report(cmd.Context(), report, verify.Options{
				Settings: sandbox.Settings{Writable: p.writable(), Network: p.config.Run.Network}, Reports: p.reportsDir(),
				Warn: func(message string) { cmd.PrintErrln("mutcone:", message) },
				Root: p.root, Dir: p.dir, Patterns: args, Sample: int(sample), Parallel: cmp.Or(p.config.Run.Parallel, runtime.GOMAXPROCS(0)),
				Checked: func(c *verify.Check, done, total int) {
					if printCheck(cmd.OutOrStdout(), c); done%50 == 0 {
						cmd.PrintErrf("%d of %d checked\n", done, total)
					}
				},
			})
			if err != nil {
				return err
			}
			if summarize(cmd.OutOrStdout(), checks) > 0 {
				return exitError{code: exitCheck}
			}
			return nil
		},
	}
	cmd.Flags().UintVar(&sample, "sample", 0, "check only `N` mutants, about half of them survivors")
	config.Bind(cmd, "output", "run.parallel", "run.writable", "run.network")
	return cmd
}

// printCheck says nothing of plain agreement.
func printCheck(w io.Writer, c *verify.Check) {
	var remark string
	switch killer := c.Plain.Killer; {
	case c.Unsteady:
		remark = "go test both passes and fails"
	case c.Agrees():
		return
	case c.Plain.Status == pb.Status_ERROR:
		remark = "but go test cannot tell, since " + c.Plain.Reason
	case killer != nil:
		remark = "but go test fails: " + killer.Package + " " + killer.Name
	default:
		remark = "but go test passes"
	}
	fmt.Fprintf(w, "%s\n  %s: %s\n", render.Brief(c.File, c.Mutant, render.Options{}), render.Plain(c.Mutant.Id), render.PlainLines(remark))
}

func summarize(w io.Writer, checks []*verify.Check) (disagreements int) {
	counts, unsteady := map[pb.Status]int{}, 0
	for _, c := range checks {
		counts[c.Mutant.Verdict.Status]++
		if c.Unsteady {
			unsteady++
		} else if !c.Agrees() {
			disagreements++
		}
	}
	fmt.Fprintf(w, "Verified %d (%d killed, %d timeout, %d survived, %d not covered): %d disagree, %d go either way\n", len(checks),
		counts[pb.Status_KILLED], counts[pb.Status_TIMEOUT], counts[pb.Status_SURVIVED], counts[pb.Status_NOT_COVERED], disagreements, unsteady)
	return disagreements
}
