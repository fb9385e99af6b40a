// Package validate checks plans against what tests really do. Its oracles read Go code in their own way, not through the planner.
package validate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Options says how to run the tests.
type Options struct {
	Flags       gocmd.Flags
	Tags        []string
	Skip        string // a regular expression for the tests never to run
	AllPackages bool   // also run the packages that link no changed package
}

// Checker runs tests in a scratch copy of the repository. All changes use the same one, so that the build cache serves them.
type Checker struct {
	repo    *git.Repo
	planner *plan.Planner
	options Options
	scratch string
	roots   *roots.Set // of the snapshot that the scratch copy holds
	seconds map[test]float64
	byDir   map[string]string // import paths, as the go command last listed them
}

// test is a top-level test.
type test struct{ pkg, name string }

func (t test) id() string { return t.pkg + "." + t.name }

// New makes the scratch folder, which Close removes.
func New(repo *git.Repo, planner *plan.Planner, options Options) (*Checker, error) {
	scratch, err := os.MkdirTemp("", "mutcone-validate-")
	if err != nil {
		return nil, err
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return nil, err
	}
	c := &Checker{repo: repo, planner: planner, options: options, scratch: scratch}
	return c, os.MkdirAll(c.path("."), 0o700)
}

// Close removes the scratch folder.
func (c *Checker) Close() error { return sandbox.RemoveAll(c.scratch) }

// Time runs every test of a snapshot once. Later results weigh each test by that time, and one that it lacks by none.
func (c *Checker) Time(ctx context.Context, name string) error {
	s, err := c.planner.Snapshot(ctx, name)
	if err != nil {
		return err
	}
	if err := c.export(ctx, s); err != nil {
		return err
	}
	packages, _ := c.candidates(ctx, s, nil, nil, true)
	results, err := c.runExcept(ctx, packages, "")
	c.seconds = results.seconds
	return err
}

// Change plans a change, and runs the tests that the plan leaves out on both sides of it.
// Such a test is a miss if it runs a changed function, or if its outcome differs.
func (c *Checker) Change(ctx context.Context, r snapshot.Range) (*pb.CheckedChange, error) {
	base, head, err := c.planner.Snapshots(ctx, r)
	if err != nil {
		return nil, err
	}
	planned, err := c.planner.Between(ctx, base, head)
	if err != nil {
		return nil, err
	}
	result, selected := c.describe(head.Name, planned)

	if err := c.export(ctx, head); err != nil {
		return nil, err
	}
	changes := snapshot.Diff(base, head)
	upgraded, all, err := upgrades(ctx, base, head, changes)
	if err != nil {
		return nil, err
	}
	var packages []*pb.PlannedPackage
	packages, result.Unchecked = c.candidates(ctx, head, changes, upgraded, all || c.options.AllPackages)
	if packages = leftOut(packages, planned); len(packages) == 0 {
		return result, ctx.Err()
	}
	overlay, err := c.plantTripwires(ctx, base, head, changes)
	if err != nil {
		return nil, err
	}
	after, err := c.runExcept(ctx, packages, overlay)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(after.outcomes, func(t test, _ string) bool { return selected[t] })
	result.Checked = uint32(len(after.outcomes))
	if result.Misses, err = c.whoTripped(ctx, after, overlay); err != nil {
		return nil, err
	}

	if err := c.export(ctx, base); err != nil {
		return nil, err
	}
	before, err := c.runExcept(ctx, packages, "")
	if err != nil {
		return nil, err
	}
	var suspects []test
	for _, t := range after.tests() {
		if before.outcomes[t] != after.outcomes[t] && before.broken[t.pkg] == "" {
			suspects = append(suspects, t)
		}
	}
	differing, flaky, err := c.confirm(ctx, suspects, after.modules, base, head)
	result.Misses = append(result.Misses, differing...)
	result.Unchecked = slices.Concat(result.Unchecked, flaky, after.problems("after"), before.problems("before"))
	return result, err
}

func (c *Checker) describe(name string, planned *pb.Plan) (*pb.CheckedChange, map[test]bool) {
	result := &pb.CheckedChange{
		Name: name, Total: planned.GetTotal(), ByPackage: planned.GetByPackage(), Selected: uint32(len(planned.GetSelected())), Rules: plan.Rules(planned),
		Recording: planned.GetRecording(),
	}
	selected := map[test]bool{}
	for _, t := range planned.GetSelected() {
		selected[test{t.GetPackage(), t.GetName()}] = true
	}
	for t, seconds := range c.seconds {
		result.TotalSeconds += seconds
		if _, linking := slices.BinarySearch(planned.GetLinking(), t.pkg); linking || selected[t] {
			result.ByPackageSeconds += seconds
		}
		if selected[t] {
			result.SelectedSeconds += seconds
		}
	}
	return result, selected
}

// leftOut drops the packages that the plan runs whole, and notes in the others what it selects.
func leftOut(packages []*pb.PlannedPackage, planned *pb.Plan) []*pb.PlannedPackage {
	byPath := map[string]*pb.PlannedPackage{}
	for _, pkg := range planned.GetPackages() {
		byPath[pkg.GetImportPath()] = pkg
	}
	for _, pkg := range packages {
		known := byPath[pkg.GetImportPath()]
		pkg.Tests, pkg.Skipped, pkg.All = known.GetTests(), known.GetSkipped(), known.GetAll()
	}
	return slices.DeleteFunc(packages, (*pb.PlannedPackage).GetAll)
}

// whoTripped runs tests alone, in the packages where a changed function ran, to find which of them ran it.
func (c *Checker) whoTripped(ctx context.Context, all *results, overlay string) (misses []*pb.Miss, err error) {
	for _, pkg := range slices.Sorted(maps.Keys(all.modules)) {
		if all.tripped[pkg] == "" {
			continue
		}
		found := len(misses)
		suspects := slices.DeleteFunc(all.tests(), func(t test) bool { return t.pkg != pkg })
		for _, t := range suspects {
			alone, err := c.runAlone(ctx, t, all.modules[pkg], overlay)
			if err != nil {
				return nil, err
			}
			if function := alone.tripped[pkg]; function != "" {
				misses = append(misses, &pb.Miss{Id: t.id(), Why: "runs " + function + ", which changed"})
			}
		}
		if len(misses) == found && len(suspects) > 0 {
			misses = append(misses, &pb.Miss{Id: pkg, Why: "its tests together run " + all.tripped[pkg] + ", which changed, though none does alone"})
		}
	}
	return misses, nil
}

const repeats = 3

// confirm runs each suspect alone on both sides, several times, to tell a change of outcome from chance.
func (c *Checker) confirm(ctx context.Context, suspects []test, modules map[string]string, base, head *snapshot.Snapshot) (misses []*pb.Miss, flaky []string, err error) {
	if len(suspects) == 0 {
		return nil, nil, nil
	}
	seen := [2]map[test][]string{{}, {}}
	for side, s := range []*snapshot.Snapshot{base, head} {
		if err := c.export(ctx, s); err != nil {
			return nil, nil, err
		}
		for _, t := range slices.Repeat(suspects, repeats) {
			alone, err := c.runAlone(ctx, t, modules[t.pkg], "")
			if err != nil {
				return nil, nil, err
			}
			seen[side][t] = slices.Compact(append(seen[side][t], cmp.Or(alone.outcomes[t], "absent")))
		}
	}
	for _, t := range suspects {
		if before, after := seen[0][t], seen[1][t]; len(before) == 1 && len(after) == 1 && before[0] != after[0] {
			misses = append(misses, &pb.Miss{Id: t.id(), Why: fmt.Sprintf("goes from %s to %s", before[0], after[0])})
		} else {
			flaky = append(flaky, t.id()+": its outcome differed, but not when run alone and again")
		}
	}
	return misses, flaky, nil
}
