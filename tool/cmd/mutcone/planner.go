package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// The settings that the planner's commands share.
var (
	discoverSettings = []string{"plan.discover", "plan.targets", "plan.source_root", "plan.platform", "plan.tags", "plan.no_cache", "plan.cache_dir"}
	changeSettings   = append([]string{"plan.base", "plan.head", "plan.no_merge_base", "plan.assume_external", "plan.static", "output"}, discoverSettings...)
)

// planning is a project, with its repository and a planner.
type planning struct {
	*project
	repo    *git.Repo
	planner *plan.Planner
}

// withPlanner makes a command's RunE. It stores the planner's cache afterwards.
func withPlanner(run func(cmd *cobra.Command, p planning, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		p, err := openProject(cmd)
		if err != nil {
			return err
		}
		options, err := p.planOptions()
		if err != nil {
			return usageError(err)
		}
		repo, err := git.Open(cmd.Context(), p.dir)
		if err != nil {
			return err
		}
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(400) // parsing makes much garbage, and little lives
		}
		planner := plan.New(repo, options)
		err = run(cmd, planning{p, repo, planner}, args)
		if err := planner.Save(); err != nil {
			fmt.Fprintf(cmd.ErrOrStderr(), "mutcone: the analysis was not cached: %v; pass --cache-dir or --no-cache\n", err)
		}
		if _, ok := errors.AsType[plan.InputError](err); ok {
			return usageError(err)
		}
		return err
	}
}

func (p *project) planOptions() (plan.Options, error) {
	c := p.config.Plan
	options := plan.Options{
		Options:    graph.Options{SourceRoots: c.SourceRoots},
		Benchmarks: slices.Contains(c.Discover, "bench"),
		NoTests:    !slices.Contains(c.Discover, "test"),
	}
	if len(c.Discover) == 0 || slices.ContainsFunc(c.Discover, func(kind string) bool { return kind != "test" && kind != "bench" && kind != "none" }) {
		return options, fmt.Errorf("%s: %q is not one of test, bench, none", p.config.Name("plan.discover"), strings.Join(c.Discover, ","))
	}
	for _, pkg := range c.External {
		options.External = append(options.External, strings.TrimSuffix(pkg, "/..."))
	}
	if !c.NoCache {
		options.CacheDir = p.config.Path("plan.cache_dir", c.CacheDir, p.root, p.dir)
	}
	if !strings.HasPrefix(p.config.Name("always_run"), config.FileName) { // the planner reads the file from its snapshots
		options.AlwaysRun = p.config.AlwaysRun
	}
	for _, name := range c.Targets {
		targets, err := plan.ReadManifest(p.config.Path("plan.targets", name, p.root, p.dir))
		if err != nil {
			return options, err
		}
		options.Targets = append(options.Targets, targets...)
	}
	if c.Platform != "" || len(c.Tags) > 0 {
		platform, err := graph.Platform(cmp.Or(c.Platform, build.Default.GOOS+"/"+build.Default.GOARCH), c.Tags)
		if err != nil {
			return options, fmt.Errorf("%s: %w", p.config.Name("plan.platform"), err)
		}
		options.Platform = platform
	}
	return options, nil
}

func (p planning) change() snapshot.Range {
	c := p.config.Plan
	return snapshot.Range{Base: cmp.Or(c.Base, "HEAD"), Head: cmp.Or(c.Head, snapshot.Worktree), MergeBase: !c.NoMergeBase}
}

// checkDiscovery lists where tests may be hidden, and fails unless the user allows that.
func (p planning) checkDiscovery(cmd *cobra.Command, gaps []*pb.DiscoveryGap) error {
	const shown = 10
	for _, gap := range gaps[:min(len(gaps), shown)] {
		fmt.Fprintf(cmd.ErrOrStderr(), "mutcone: %s: %s\n", render.Plain(gap.Path), render.Plain(gap.Why))
	}
	if len(gaps) == 0 || p.config.Plan.AllowIncomplete {
		return nil
	}
	return exitError{exitCheck, fmt.Errorf("discovery may be incomplete in %s; pass --allow-incomplete-discovery to go on regardless", gate.Plural(len(gaps), "file"))}
}
