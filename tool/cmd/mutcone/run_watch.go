package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// watch does a diff run, and again each time that a file changes which git does not ignore. A save ends the run that is under way.
func watch(cmd *cobra.Command, p *project, run func(context.Context) error) error {
	ctx := cmd.Context()
	repo, err := git.Open(ctx, p.dir)
	if err != nil {
		return err
	}
	reports, _ := p.fromRoot(p.reportsDir())
	look := func() ([]git.Entry, error) {
		tree, err := snapshot.Load(ctx, repo, snapshot.Worktree, snapshot.All)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(slices.Clone(tree.Files), func(f git.Entry) bool { return roots.Within([]string{reports}, f.Path) }), nil
	}
	seen, err := look()
	for err == nil {
		running, stop := context.WithCancel(ctx)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			err := run(running)
			if running.Err() != nil {
				return
			}
			if exit, ok := errors.AsType[exitError](err); err != nil && (!ok || exit.err != nil) {
				cmd.PrintErrln(render.PlainLines("mutcone: " + err.Error()))
			}
			cmd.PrintErrln("Watching for changes. Press Ctrl-C to end.")
		}()
		seen, err = awaitChange(ctx, seen, look)
		stop()
		if <-ended; err == nil {
			cmd.PrintErrln("\nA file has changed.")
		}
	}
	return err
}

// awaitChange asks git, which knows what is ignored. In a large repository it pauses for longer, to keep to a tenth of a CPU.
// A look that fails is tried again, since a file can vanish while an editor saves it.
func awaitChange(ctx context.Context, seen []git.Entry, look func() ([]git.Entry, error)) ([]git.Entry, error) {
	const shortestPause, tries = 250 * time.Millisecond, 5
	for pause, failures := shortestPause, 0; ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		began := time.Now()
		files, err := look()
		if pause, failures = max(shortestPause, 10*time.Since(began)), failures+1; err == nil {
			failures = 0
		}
		if failures == tries || err == nil && !slices.Equal(files, seen) {
			return files, err
		}
	}
}
