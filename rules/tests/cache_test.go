package tests

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// generate writes a binary tree of packages, gen/p0 at its root, in which each imports its parent.
// Each package's tests kill all of its mutants.
func generate(w *workspace, packages int) {
	var tests []string
	for i := range packages {
		name, parent := fmt.Sprint("p", i), fmt.Sprint("p", (i-1)/2)
		imports, deps, base := fmt.Sprintf("import %q\n", "example.com/shop/gen/"+parent), fmt.Sprintf("%q", "//gen/"+parent), parent+".Next(n)"
		if i == 0 {
			imports, deps, base = "", "", "n"
		}
		depth := len(fmt.Sprintf("%b", i+1))
		w.write("gen/"+name+"/next.go", fmt.Sprintf("package %s\n\n%s\nfunc Next(n int) int { return %s + 2 }\n", name, imports, base))
		w.write("gen/"+name+"/next_test.go", fmt.Sprintf(
			"package %s\n\nimport \"testing\"\n\nfunc TestNext(t *testing.T) {\n\tif Next(3) != %d {\n\t\tt.Fail()\n\t}\n}\n", name, 3+2*depth))
		w.write("gen/"+name+"/BUILD.bazel", fmt.Sprintf(`load("@io_bazel_rules_go//go:def.bzl", "go_library", "go_test")
go_library(name = %[1]q, srcs = ["next.go"], importpath = "example.com/shop/gen/%[1]s", deps = [%[2]s], visibility = ["//gen:__subpackages__"])
go_test(name = "test", srcs = ["next_test.go"], embed = [%[1]q], visibility = ["//gen:__pkg__"])
`, name, deps))
		tests = append(tests, fmt.Sprintf("%q", "//gen/"+name+":test"))
	}
	w.write("gen/BUILD.bazel", fmt.Sprintf(`load("@rules_mutcone//rules:defs.bzl", "mutcone_test")
mutcone_test(name = "mutation", tests = [%s], threshold_total = 100)
`, strings.Join(tests, ", ")))
}

func testCache(w bazelWorkspace) {
	packages := 4
	if full() {
		packages = 200
	}
	generate(w.workspace, packages)
	w.edit(".bazelrc", uncached, "")
	test := func(startup ...string) []spawn {
		// Bazel fetches the report from a cache only if it is named.
		o, spawns := w.bazel(append(startup, "test", "//gen:mutation", "//gen:mutation_report")...)
		w.expect(o, 0, "Mutation score: 100.00%")
		return spawns
	}
	w.Logf("first run: %d actions", len(test()))
	report := filepath.Join(w.info("bazel-bin"), "gen", "mutation_report.pb")
	first := w.read(report)

	if spawns := test(); len(spawns) > 0 {
		w.Errorf("the second run executed %d actions, among them %s", len(spawns), spawns[0].Mnemonic)
	}

	otherBase := "--output_base=" + w.TempDir()
	w.Cleanup(func() { w.must(w.program, otherBase, "clean", "--expunge") })
	spawns := test(otherBase)
	for _, s := range spawns {
		if !s.CacheHit {
			w.Errorf("another output base executed %s of %s", s.Mnemonic, s.TargetLabel)
		}
	}
	if len(ours(spawns)) < 2*packages {
		w.Errorf("another output base asked the cache for only %d of our actions", len(ours(spawns)))
	}
	w.Logf("another output base: %d actions", len(spawns))

	w.write(".bazelrc", w.read(".bazelrc")+uncached+"\n")
	w.must(w.program, otherBase, "clean")
	if slices.ContainsFunc(ours(test(otherBase)), func(s spawn) bool { return s.CacheHit }) {
		w.Error("the clean build used the cache")
	}
	if w.read(filepath.Join(strings.TrimSpace(w.must(w.program, otherBase, "info", "bazel-bin")), "gen", "mutation_report.pb")) != first {
		w.Error("two clean builds gave different reports")
	}

	w.edit(".bazelrc", uncached, "")
	leaf := fmt.Sprint("gen/p", packages-1)
	w.edit(leaf+"/next.go", "+ 2", "+ 1 + 1")
	ran := ours(test())
	for _, s := range ran {
		if s.Mnemonic != "MutconeMerge" && !strings.Contains(s.CommandArgs[2], "/"+leaf+"/") {
			w.Errorf("a change in %s ran %v", leaf, s.CommandArgs)
		}
	}
	if len(ran) != 4 { // rewrite, its own mutants, those that the packages below it leave alive, merge
		w.Errorf("a change in %s ran %d of our actions", leaf, len(ran))
	}
}
