package bazel

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

// A Change is a changed file, from the workspace's root.
type Change struct {
	Path    string
	Deleted bool
}

// Affected is what Bazel's graph says of a change.
type Affected struct {
	// Everything is set if the change may alter any target, as one to a macro or to MODULE.bazel does.
	Everything bool
	// Whole lists the tests that must run in full. The rest of those that depend on the change only compile changed
	// Go files, and the planner can tell which of their functions to run.
	Whole []string
	// Partial is set if some package could not be loaded.
	Partial bool

	graph *graph
}

// FindAffected asks Bazel for its graph of the working tree. It builds nothing.
// seen reports whether the planner has found that the tests in a folder link changed code. Only those can be narrowed.
func FindAffected(ctx context.Context, bazel buildsystem.Program, root string, changes []Change, seen func(dir string) bool) (*Affected, error) {
	if slices.ContainsFunc(changes, func(c Change) bool { return mayAlterAnything(c.Path) }) {
		return &Affected{Everything: true}, nil
	}
	s, err := newSession(bazel, root, nil)
	if err != nil {
		return nil, err
	}
	defer s.close()
	g, err := s.graph(ctx, []string{"//..."}, "--implicit_deps", "--tool_deps")
	if err != nil {
		return nil, err
	}
	whole := g.whollyAffected(changes, seen, func(file string) (string, bool) { return buildsystem.OwningPackage(root, file, BuildFiles) })
	return &Affected{Whole: whole, Partial: g.partial, graph: g}, nil
}

func mayAlterAnything(file string) bool {
	name := path.Base(file)
	return slices.Contains([]string{".bzl", ".scl", ".bazelrc", ".bazelversion", ".bazelignore", ".patch"}, path.Ext(name)) ||
		strings.HasSuffix(name, moduleFile) || strings.HasPrefix(name, "WORKSPACE") ||
		slices.Contains([]string{"REPO.bazel", "go.mod", "go.work"}, name)
}

func (g *graph) whollyAffected(changes []Change, seen func(dir string) bool, packageOfFile func(string) (string, bool)) (tests []string) {
	var goFiles, others []string
	reloaded := map[string]bool{}
	for _, c := range changes {
		switch isGo := path.Ext(c.Path) == ".go"; {
		case c.Deleted || slices.Contains(BuildFiles, path.Base(c.Path)): // A glob may have matched what is gone.
			if pkg, ok := packageOfFile(c.Path); ok {
				reloaded[pkg] = true
			}
		case isGo:
			goFiles = append(goFiles, g.sources[c.Path]...)
		}
		// A rule may also name a whole folder.
		for at := c.Path; at != "."; at = path.Dir(at) {
			if at != c.Path || path.Ext(at) != ".go" {
				others = append(others, g.sources[at]...)
			}
		}
	}
	whole := map[string]*rule{}
	for label, r := range g.rules {
		if reloaded[packageOf(label)] {
			whole[label] = r
		}
	}

	// The planner follows Go code as far as it is compiled and linked. Any other use of it is beyond its sight.
	linked := g.dependants(goFiles, isLink)
	for _, input := range slices.Concat(goFiles, slices.Collect(maps.Keys(linked))) {
		for _, user := range g.users[input] {
			if !isLink(user, input) {
				whole[user.label] = user
			}
		}
	}
	for label, r := range linked {
		seenTest := func(source string) bool {
			return g.isSource(source) && strings.HasSuffix(source, "_test.go") && seen(path.Dir(pathOf(source)))
		}
		if slices.ContainsFunc(r.attributes["srcs"], g.mayBeGenerated) || r.isGoTest() && !slices.ContainsFunc(r.attributes["srcs"], seenTest) {
			whole[label] = r
		}
	}
	for label, r := range whole {
		others = append(append(others, label), r.outputs...)
	}
	maps.Copy(whole, g.dependants(others, anyEdge))
	for label, r := range whole {
		if r.isTest() && g.takesPart(r) {
			tests = append(tests, label)
		}
	}
	slices.Sort(tests)
	return tests
}

// mayBeGenerated reports whether a label among srcs can stand for code that is not checked in, which the planner cannot read.
func (g *graph) mayBeGenerated(label string) bool { return !g.isSource(label) }

// isLink reports whether user does nothing with input but compile or link it.
func isLink(user *rule, input string) bool {
	if user.kind == "alias" {
		return true
	}
	return slices.Contains([]string{"go_binary", "go_library", "go_source", "go_test"}, user.kind) &&
		user.lists(input, "srcs", "deps", "embed") && !user.lists(input, "data", "embedsrcs")
}

// TestsIn returns the targets that run the test files of each folder, which is given from the workspace's root:
// each go_test that compiles them, or else the tests that wrap it.
func (a *Affected) TestsIn() map[string][]string {
	tests := map[string][]string{}
	for file, labels := range a.graph.sources {
		if !strings.HasSuffix(file, "_test.go") {
			continue
		}
		compiles := func(user *rule, input string) bool { return user.lists(input, "srcs", "embed") }
		runners := a.graph.dependants(labels, compiles)
		for _, r := range slices.Collect(maps.Values(runners)) {
			if r.isGoTest() && !a.graph.takesPart(r) {
				maps.Copy(runners, a.graph.dependants([]string{r.label}, anyEdge))
			}
		}
		for label, r := range runners {
			if dir := path.Dir(file); r.isTest() && r.kind != gateKind && a.graph.takesPart(r) && !slices.Contains(tests[dir], label) {
				tests[dir] = append(tests[dir], label)
			}
		}
	}
	return tests
}

// MayBeIncompatible reports whether a platform may not suit some target. Naming such a test is an error without a flag.
func (a *Affected) MayBeIncompatible() bool {
	for _, r := range a.graph.rules {
		if len(r.attributes["target_compatible_with"]) > 0 {
			return true
		}
	}
	return false
}
