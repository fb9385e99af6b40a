package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/recorder"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

func newRecordCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "record [-- go test flags]",
		Short: "Record what each test runs and reads, so that fewer tests are selected",
		Long: `Record what each test runs and reads, so that fewer tests are selected.

It runs, in the sandbox, the tests that have not been recorded or whose record is out of date. A failing test does not
fail the command. 'plan', 'test' and 'run' use the recording only with the same platform, Go version, build tags and flags of go test.
Without -- or --tags, it takes the flags that the settings give 'run': run.tags, run.race and run.test_flags.`,
		Example: `  mutcone record
  mutcone record -- -short && mutcone test -- -short`,
		Args: onlyAfterDashes,
		RunE: withPlanner(func(cmd *cobra.Command, p planning, args []string) error {
			o, err := p.recorderOptions(cmd.Context(), p.flagsToRecord(cmd, args))
			if err != nil {
				return err
			}
			path := record.Path(p.reportsDir())
			if o.Old, err = record.Read(path); err != nil {
				return err
			}
			if all {
				o.Old = nil
			}
			result, err := recorder.Record(cmd.Context(), o)
			if result == nil {
				return err
			}
			if err := record.Write(path, result.Recording); err != nil {
				return err
			}
			writeRecorded(cmd.OutOrStdout(), result)
			return cmp.Or(err, errors.Join(result.Broken...))
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "record every test again")
	config.Bind(cmd, "output", "plan.tags", "plan.no_cache", "plan.cache_dir", "run.parallel", "run.writable", "run.network")
	return cmd
}

// flagsToRecord returns the flags of go test for the build that the command line names, or else for the one that `run` makes.
func (p *project) flagsToRecord(cmd *cobra.Command, typed []string) []string {
	ofRun := p.goTestFlags(nil)
	if len(ofRun) == 0 || cmd.ArgsLenAtDash() >= 0 || cmd.Flags().Changed("tags") {
		return p.withPlanTags(typed)
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "Recording with the flags that the settings give `mutcone run`: %s\n", render.Plain(strings.Join(ofRun, " ")))
	return ofRun
}

func (p planning) recorderOptions(ctx context.Context, testFlags []string) (o recorder.Options, err error) {
	o = recorder.Options{Repo: p.repo, Planner: p.planner, Reports: p.reportsDir(), Parallel: cmp.Or(p.config.Run.Parallel, runtime.GOMAXPROCS(0))}
	o.Writable, o.Network = p.writable(), p.config.Run.Network
	if o.Env, err = gocmd.ReadEnv(ctx, p.dir); err != nil {
		return o, err
	}
	if o.Flags, err = gocmd.ParseFlags(o.Env.GOFLAGS, testFlags); err != nil {
		return o, usageError(err)
	}
	return o, nil
}

func writeRecorded(out io.Writer, result *recorder.Result) {
	if result.Afresh != "" {
		fmt.Fprintf(out, "Replaced the old recording: %s.\n", render.Plain(result.Afresh))
	}
	const shown = 10
	for _, id := range result.Failed[:min(len(result.Failed), shown)] {
		fmt.Fprintf(out, "%s failed.\n", render.Plain(id))
	}
	total, doubtful := 0, 0
	for _, pkg := range result.Recording.GetPackages() {
		for _, t := range pkg.GetTests() {
			if total++; t.GetDoubt() != "" {
				doubtful++
			}
		}
	}
	fmt.Fprintf(out, "Recorded %s; %d had an up-to-date record.\n", gate.Plural(result.Recorded, "test"), total-result.Recorded)
	if doubtful > 0 {
		fmt.Fprintf(out, "Plans go by the code alone for %d of the %d, since another run may take another path; `mutcone explain` says why.\n", doubtful, total)
	}
}

// withPlanTags puts the flag that plan.tags stands for ahead of the user's flags of go test.
func (p *project) withPlanTags(args []string) []string {
	if tags := p.config.Plan.Tags; len(tags) > 0 {
		return slices.Concat([]string{"-tags=" + strings.Join(tags, ",")}, args)
	}
	return args
}

// offerRecording has a planner use the stored recording, if there is one and it is of the build that these flags of go test make.
func (p *project) offerRecording(ctx context.Context, planner *plan.Planner, testFlags []string) {
	if p.config.Plan.Static {
		return
	}
	offer := sync.OnceValue(func() record.Offer {
		return record.Open(record.Path(p.reportsDir()), func() (*pb.RecordedBuild, error) { return p.wantedBuild(ctx, testFlags) })
	})
	go offer()
	planner.UseRecording(offer)
}

func (p *project) wantedBuild(ctx context.Context, testFlags []string) (*pb.RecordedBuild, error) {
	env, err := gocmd.ReadEnv(ctx, p.dir)
	if err != nil {
		return nil, err
	}
	flags, err := gocmd.ReadFlags(env.GOFLAGS, testFlags)
	wanted := record.Build(env, flags)
	wanted.Platform = cmp.Or(p.config.Plan.Platform, wanted.Platform)
	return wanted, err
}
