package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/driver/bazel"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/driver/please"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// planLabels says which targets of a build system stand for a plan.
type planLabels struct {
	// inFolder returns the Go tests of a folder, which is given from the workspace's root.
	inFolder func(dir string) ([]string, error)
	whole    []string // targets that must run in full, whatever the plan holds
	flags    []string // for every line
	partial  bool     // the build system could not load all of its targets
}

// maxLabelBytes keeps a line within what xargs and Windows allow.
const maxLabelBytes = 30_000

// writeLabels prints a plan as lines of arguments for the build system's test command.
func (p planning) writeLabels(cmd *cobra.Command, planned *pb.Plan, system buildSystem) error {
	root, err := system.findRoot(p.dir)
	if err != nil {
		return err
	}
	found, err := system.labels(cmd, p, system.programIn(cmd, p.project), root)
	if err != nil {
		return err
	}
	var packages []*pb.PlannedPackage
	labels := map[string][]string{}
	for _, pkg := range planned.Packages {
		if plan.OnlyCompiles(pkg) {
			continue
		}
		dir := filepath.Join(p.root, filepath.FromSlash(pkg.Dir))
		if owner, _ := system.findRoot(dir); owner != root {
			cmd.PrintErrf("mutcone: %s is left out: it is not in this workspace\n", render.Plain(pkg.ImportPath))
			continue
		}
		below, err := filepath.Rel(root, dir)
		if err != nil {
			return err
		}
		tests, err := found.inFolder(filepath.ToSlash(below))
		if err != nil {
			return err
		}
		if tests = slices.DeleteFunc(tests, func(label string) bool { _, whole := slices.BinarySearch(found.whole, label); return whole }); len(tests) > 0 {
			labels[pkg.ImportPath], packages = tests, append(packages, pkg)
		}
	}
	noteOtherRunners(cmd, planned)

	var out bytes.Buffer
	for _, batch := range plan.Batches(packages, len(planned.Discovery) == 0) {
		var targets, filter []string
		for _, importPath := range batch.Packages {
			targets = append(targets, labels[importPath]...)
		}
		if strings.HasPrefix(batch.Args()[0], "-run=") {
			filter = system.testFilter(batch.Pattern())
		}
		slices.Sort(targets)
		writeLabelLines(&out, slices.Compact(targets), slices.Concat(found.flags, filter))
	}
	writeLabelLines(&out, found.whole, found.flags)
	if _, err = out.WriteTo(cmd.OutOrStdout()); err != nil || !found.partial {
		return err
	}
	return p.checkDiscovery(cmd, []*pb.DiscoveryGap{{Path: root, Why: "Bazel could not load some packages, as it says above, so their tests may be missing"}})
}

func writeLabelLines(out *bytes.Buffer, labels, flags []string) {
	for len(labels) > 0 {
		n := 0
		for size := 0; n < len(labels) && size < maxLabelBytes; n++ {
			size += len(labels[n]) + 1
		}
		words := slices.Concat(labels[:n], flags)
		for i, word := range words {
			words[i] = quoteIf(xargsSpecial, word)
		}
		fmt.Fprintln(out, strings.Join(words, " "))
		labels = labels[n:]
	}
}

func plzLabels(_ *cobra.Command, _ planning, _ buildsystem.Program, root string) (*planLabels, error) {
	return &planLabels{inFolder: func(dir string) ([]string, error) { return please.TestLabels(root, dir) }}, nil
}

// bazelLabels adds the tests that Bazel's graph ties to the change in ways that Go code does not show.
func bazelLabels(cmd *cobra.Command, p planning, program buildsystem.Program, root string) (*planLabels, error) {
	changes, err := p.changesBelow(cmd.Context(), root)
	if err != nil {
		return nil, err
	}
	affected, err := bazel.FindAffected(cmd.Context(), program, root, changes)
	if err != nil {
		return nil, err
	}
	if affected.Everything {
		return &planLabels{inFolder: func(string) ([]string, error) { return nil, nil }, whole: []string{"//..."}}, nil
	}
	tests := affected.TestsIn()
	found := &planLabels{inFolder: func(dir string) ([]string, error) { return slices.Clone(tests[dir]), nil }, whole: affected.Whole, partial: affected.Partial}
	if affected.MayBeIncompatible() {
		found.flags = []string{"--skip_incompatible_explicit_targets"}
	}
	return found, nil
}

// changesBelow lists every changed file in a workspace, and not only those that the planner reads.
func (p planning) changesBelow(ctx context.Context, root string) (changes []bazel.Change, err error) {
	base, head, err := p.change().Load(ctx, p.repo, snapshot.All)
	if err != nil {
		return nil, err
	}
	for _, change := range snapshot.Diff(base, head) {
		name, err := filepath.Rel(root, filepath.Join(p.root, filepath.FromSlash(change.Path)))
		if err == nil && filepath.IsLocal(name) {
			changes = append(changes, bazel.Change{Path: filepath.ToSlash(name), Deleted: change.New.ID == ""})
		}
	}
	return changes, nil
}
