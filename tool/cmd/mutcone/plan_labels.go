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
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// writeLabels prints a plan as lines of arguments for the build system's test command.
func (p planning) writeLabels(cmd *cobra.Command, planned *pb.Plan, system buildSystem) error {
	root, err := system.findRoot(p.dir)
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
		if labels[pkg.ImportPath], err = buildsystem.TestLabels(root, filepath.ToSlash(below), system.buildFiles...); err != nil {
			return err
		}
		packages = append(packages, pkg)
	}
	noteOtherRunners(cmd, planned)

	var out bytes.Buffer
	for _, batch := range plan.Batches(packages, len(planned.Discovery) == 0) {
		var words []string
		for _, importPath := range batch.Packages {
			words = append(words, labels[importPath]...)
		}
		slices.Sort(words)
		if words = slices.Compact(words); strings.HasPrefix(batch.Args()[0], "-run=") {
			words = append(words, system.testFilter(batch.Pattern())...)
		}
		for i, word := range words {
			words[i] = quoteIf(xargsSpecial, word)
		}
		fmt.Fprintln(&out, strings.Join(words, " "))
	}
	_, err = out.WriteTo(cmd.OutOrStdout())
	return err
}
