package main

import (
	"bytes"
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
	found, err := system.labels(cmd, p, planned, system.programIn(cmd, p.project), root)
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
		if len(tests) == 0 {
			cmd.PrintErrf("mutcone: %s is left out: no target runs its tests, or only one that is tagged manual\n", render.Plain(pkg.ImportPath))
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

func plzLabels(_ *cobra.Command, _ planning, _ *pb.Plan, _ buildsystem.Program, root string) (*planLabels, error) {
	return &planLabels{inFolder: func(dir string) ([]string, error) { return please.TestLabels(root, dir) }}, nil
}

// bazelLabels adds the tests that Bazel's graph ties to the change in ways that Go code does not show.
func bazelLabels(cmd *cobra.Command, p planning, planned *pb.Plan, program buildsystem.Program, root string) (*planLabels, error) {
	// The planner's own snapshots hold only the files that it reads.
	base, head, err := p.change().Load(cmd.Context(), p.repo, snapshot.All)
	if err != nil {
		return nil, err
	}
	modules, err := p.planner.Roots(cmd.Context(), head)
	if err != nil {
		return nil, err
	}
	inWorkspace := func(name string) (string, bool) {
		below, err := filepath.Rel(root, filepath.Join(p.root, filepath.FromSlash(name)))
		return filepath.ToSlash(below), err == nil && filepath.IsLocal(below)
	}
	var changes []bazel.Change
	for _, change := range snapshot.Diff(base, head) {
		if name, ok := inWorkspace(change.Path); ok {
			changes = append(changes, bazel.Change{Path: name, Deleted: change.New.ID == ""})
		}
	}
	seen := map[string]bool{}
	for _, importPath := range planned.Linking {
		for _, dir := range modules.Dirs(importPath) {
			if name, ok := inWorkspace(dir); ok {
				seen[name] = true
			}
		}
	}
	affected, err := bazel.FindAffected(cmd.Context(), program, root, changes, func(dir string) bool { return seen[dir] })
	if err != nil {
		return nil, err
	}
	if affected.Everything {
		return &planLabels{inFolder: func(string) ([]string, error) { return []string{"//..."}, nil }, whole: []string{"//..."}}, nil
	}
	tests := affected.TestsIn()
	found := &planLabels{inFolder: func(dir string) ([]string, error) { return slices.Clone(tests[dir]), nil }, whole: affected.Whole, partial: affected.Partial}
	if affected.MayBeIncompatible() {
		found.flags = []string{"--skip_incompatible_explicit_targets"}
	}
	return found, nil
}
