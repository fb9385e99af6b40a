package tests

import (
	"os"
	"path/filepath"
	"strings"
)

// testOwnGates checks the gates that the Gazelle extension writes, and the route without the mutcone bazel command.
func testOwnGates(w bazelWorkspace) {
	gate := func(dir, attributes string) {
		w.write(dir+"/BUILD.bazel", loadGate+w.read(dir+"/BUILD.bazel")+`mutcone_test(name = "gate", mutate = "own", `+attributes+")\n")
	}
	gate("cart", `tests = [":cart_test"], threshold_total = 1, threshold_diff_total = 100`)
	gate("money", `tests = [":money_test"], threshold_diff_total = 100`)
	w.writeLimit("constants", limitPackage)
	w.write("constants/limit.go", "package limit\n\nconst Over = 10\n")
	w.write("constants/limit_test.go", "package limit\n")
	gate("constants", `tests = [":test"], threshold_total = 100`)
	w.writeLimit("apart", strings.Replace(limitPackage, `, embed = [":lib"]`, "", 1))
	gate("apart", `tests = [":test"]`)
	w.write(".bazelrc", w.read(".bazelrc")+w.documented("docs/bazel.md", "test:mutcone"))
	w.commitForNow()

	o, spawns := w.bazel("test", "//cart:gate", "//constants:gate")
	w.expect(o, 0, "no code to mutate")
	if got := targetsOf(ours(spawns)); strings.Contains(got, "//money") || strings.Contains(got, "//discount") {
		w.Errorf("it ran actions of %s", got)
	}
	report := w.built("cart/gate_report.pb")
	for _, file := range report.Files {
		file.Path = "shop/" + file.Path
	}
	w.sameAsGo(report, "./cart", "--tests=own")
	w.expect(w.run(w.program, "test", "//apart:gate"), 1, "the tests link no checked-in code of their own package")
	w.expect(w.run(w.program, "test", "//money:gate"), 3, "was given no scope", "--repo_env=MUTCONE_SCOPE=scope.json")

	scoped := func(pattern string) outcome {
		w.write(".mutcone/scope.json", w.must("mutcone", "scope", "--diff=main", "--format=json"))
		return w.run(w.program, "test", "--config=mutcone", pattern)
	}
	w.edit("money/money.go", "+ 50", "+ 25*2 + 0")
	w.expect(scoped("//cart/..."), 0, "money/money.go: not measured, left out", "it is outside this target")
	w.expect(scoped("//money/..."), 3, "threshold-diff-total")
	w.write("cart/unlisted.go", "package cart\n\nvar x = 1 + 2\n")
	w.expect(scoped("//cart/..."), 3, "cart/unlisted.go: not measured, not built")
}

// testPrebuilt registers a prebuilt tool, after which no action depends on mutcone's Go modules.
func testPrebuilt(w bazelWorkspace) {
	w.write("tools/BUILD.bazel", w.documented("docs/bazel.md", "mutcone_toolchain("))
	w.write("tools/mutcone-action", w.read(filepath.Join(programs, "mutcone-action")))
	w.check(os.Chmod(filepath.Join(w.dir, "tools/mutcone-action"), 0o755))
	w.write("MODULE.bazel", w.read("MODULE.bazel")+w.documented("docs/bazel.md", "register_toolchains("))
	for _, s := range ours(w.passesExample("linux-sandbox")) {
		if s.CommandArgs[0] != "tools/mutcone-action" {
			w.Errorf("%s ran %s", s.Mnemonic, s.CommandArgs[0])
		}
	}
	if deps := w.must(w.program, "cquery", "deps(//:mutation)"); strings.Contains(deps, "mutcone_google_golang_org_protobuf") {
		w.Error("the tool's modules are still among the dependencies")
	}
}

// testBazelRun runs the command from a subfolder, on a PATH that has no Go.
func testBazelRun(w bazelWorkspace) {
	w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
	script := filepath.Join(w.TempDir(), "mutcone")
	w.dir = filepath.Join(w.dir, "discount")
	w.expect(w.run(w.program, "run", "@rules_mutcone//tool/cmd/mutcone", "--", "scope", "--diff=main"), 0, "shop/discount/discount.go")
	// Another PATH for Bazel itself would make it build everything again.
	w.must(w.program, "run", "--script_path="+script, "@rules_mutcone//:mutcone")
	w.expect(w.run("env", "PATH=/usr/bin:/bin", script, "run", "."), 0, "discount/discount.go", "Mutation score")
	w.expect(w.run(w.program, "run", "@rules_mutcone//:mutcone", "--", "bazel", ":all", "--diff=main"), 0, "discount/discount.go", "changed lines since main")
}

// acceptSurvivors writes the example's two survivors to a list in the workspace, and returns the flag that names it.
func (w *workspace) acceptSurvivors(command ...string) string {
	var ids []string
	for _, verdict := range verdicts(w.report(command[0], command[1:]...)) {
		if words := strings.Fields(verdict); words[2] != "KILLED" && words[2] != "IGNORED" {
			ids = append(ids, words[1])
		}
	}
	const flag = "--accepted=known.accepted"
	w.must("mutcone", append([]string{"accept", flag, "--reason=rounding"}, ids...)...)
	return flag
}

func testAccepted(w bazelWorkspace) {
	w.edit("BUILD.bazel", "threshold_total = 80", "threshold_covered = 100")
	w.expect(w.run(w.program, "test", "//:mutation"), 3, "threshold-covered")
	w.expect(w.run("mutcone", "bazel", "--threshold-covered=100"), 3, "threshold-covered")
	w.expect(w.run("mutcone", "bazel", "--threshold-covered=100", w.acceptSurvivors("bazel")), 0, "2 accepted")
	w.edit("BUILD.bazel", "threshold_covered = 100", `threshold_covered = 100, accepted = "known.accepted"`)
	w.expect(w.run(w.program, "test", "//:mutation"), 0, "2 accepted")
}
