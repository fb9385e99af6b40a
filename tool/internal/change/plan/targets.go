package plan

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// ReadManifest reads the targets in a file such as discover writes.
func ReadManifest(name string) ([]*pb.Target, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, InputError{err}
	}
	var manifest pb.Manifest
	if err := protojson.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifest); err != nil {
		return nil, InputError{fmt.Errorf(`%s is not a manifest such as {"targets": [{"id": "e2e", "dependsOn": ["example.com/m/..."]}]}: %w`, name, err)}
	}
	first := map[string]int{}
	for i, t := range manifest.GetTargets() {
		if t.GetId() == "" {
			return nil, InputError{fmt.Errorf("%s: target %d has no id", name, i+1)}
		}
		if first[t.GetId()] > 0 {
			return nil, InputError{fmt.Errorf("%s: targets %d and %d both have the id %q; join them, or rename one", name, first[t.GetId()], i+1, t.GetId())}
		}
		first[t.GetId()] = i + 1
	}
	return manifest.GetTargets(), nil
}

// target is a Go test, a manifest's entry, or both when the entry has the test's id.
type target struct {
	graph.Target
	entry *pb.Target
}

// standsAlone reports whether the manifest, not the Go code, says what the target depends on.
func (t target) standsAlone() bool { return t.Package == nil || len(t.entry.GetDependsOn()) > 0 }

func (t target) message() *pb.Target {
	message := &pb.Target{Id: t.ID()}
	if t.Package != nil {
		message.Package, message.Name, message.Kind = t.Package.ImportPath, t.Name, symbol.TargetKind(t.Name)
	}
	if t.entry != nil {
		proto.Merge(message, t.entry)
		message.Reasons = nil
	}
	return message
}

func byID(a, b *pb.Target) int { return strings.Compare(a.GetId(), b.GetId()) }

// targets is all that a plan can select from.
type targets struct {
	graph     *graph.Graph
	withTests bool
	inPackage map[*graph.Package][]target
	others    []target
}

func (p *Planner) discover(g *graph.Graph) *targets {
	ts := &targets{graph: g, withTests: !p.options.NoTests, inPackage: map[*graph.Package][]target{}}
	entries := map[string]*pb.Target{}
	for _, entry := range p.options.Targets {
		entries[entry.GetId()] = entry
	}
	for _, pkg := range g.Packages {
		names := pkg.Targets()
		found := make([]target, 0, len(names))
		for _, name := range names {
			t := target{Target: graph.Target{Package: pkg, Name: name}}
			if len(entries) > 0 {
				t.entry = entries[t.ID()]
				delete(entries, t.ID())
			}
			if isBench(name) && p.options.Benchmarks || !isBench(name) && ts.withTests || t.entry != nil {
				found = append(found, t)
			}
		}
		ts.inPackage[pkg] = found
	}
	for _, entry := range p.options.Targets {
		if entries[entry.GetId()] == entry {
			ts.others = append(ts.others, target{graph.Target{Name: entry.GetId()}, entry})
		}
	}
	return ts
}

func isBench(name string) bool { return strings.HasPrefix(name, "Benchmark") }

func (ts *targets) all(yield func(target) bool) {
	for _, pkg := range ts.graph.Packages {
		for _, t := range ts.inPackage[pkg] {
			if !yield(t) {
				return
			}
		}
	}
	slices.Values(ts.others)(yield)
}

// choose makes the plan out of a cone and the targets that always run. revise, unless nil, has the last word on a Go test's reason.
func (ts *targets) choose(cone *graph.Cone, always map[graph.Target]bool, revise func(graph.Target, *pb.Reason) *pb.Reason) *pb.Plan {
	plan := &pb.Plan{Discovery: ts.graph.Gaps}
	take := func(t target, linked bool) bool {
		reason := cone.Targets[t.Target]
		if t.standsAlone() {
			reason = cone.Targets[graph.Target{Name: t.ID()}]
		}
		if linked = linked || reason != nil; revise != nil && !t.standsAlone() && (reason == nil || !always[t.Target]) {
			reason = revise(t.Target, reason)
		}
		if reason == nil && always[t.Target] {
			reason = &pb.Reason{Rule: graph.RuleAlwaysRun, Path: []string{t.ID()}}
		}
		if plan.Total++; linked || reason != nil {
			plan.ByPackage++
		}
		if reason != nil {
			message := t.message()
			message.DependsOn, message.Reasons = nil, []*pb.Reason{reason}
			plan.Selected = append(plan.Selected, message)
		}
		return reason != nil
	}
	for _, pkg := range ts.graph.Packages {
		var chosen, skipped []string
		for _, t := range ts.inPackage[pkg] {
			if take(t, cone.Linking[pkg]) {
				chosen = append(chosen, t.Name)
			} else {
				skipped = append(skipped, t.Name)
			}
		}
		if cone.Linking[pkg] && pkg.HasTests() {
			plan.Linking = append(plan.Linking, pkg.ImportPath)
		}
		all := ts.withTests && len(skipped) == 0 && (len(chosen) > 0 || cone.Whole[pkg] && pkg.HasTests())
		if len(chosen) > 0 || all || cone.Touched[pkg] {
			plan.Packages = append(plan.Packages, &pb.PlannedPackage{
				ImportPath: pkg.ImportPath, Dir: pkg.Dir, ModuleDir: pkg.Module, Tests: chosen, Skipped: skipped, All: all,
				OutsideWorkspace: pkg.OutsideWorkspace(), Edited: cone.Edited[pkg],
			})
		}
	}
	for _, t := range ts.others {
		take(t, false)
	}
	slices.Sort(plan.Linking)
	slices.SortFunc(plan.Selected, byID)
	return plan
}

// OnlyCompiles reports whether a plan holds a package just to see that it still builds.
func OnlyCompiles(pkg *pb.PlannedPackage) bool { return len(pkg.GetTests()) == 0 && !pkg.GetAll() }
