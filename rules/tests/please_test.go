package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// newPleaseWorkspace copies examples/please, with the stand-in in place of the go-rules plugin.
func newPleaseWorkspace(t *testing.T) (*workspace, string) {
	t.Helper()
	plz := tool(t, "bin/plz")
	w := newWorkspace(t, "please", "shop")
	w.write("plugins/BUILD.plz", fmt.Sprintf("subrepo(name = \"go\", path = %q, plugin = True)\nlocal_repository(name = \"mutcone\", path = %q)\n",
		filepath.Join(w.checkout, "rules/tests/testdata/go-plugin"), w.checkout))
	goEnv := strings.Fields(w.must("go", "env", "GOROOT", "GOCACHE"))
	w.write(".plzconfig.local", fmt.Sprintf("[Please]\nSelfUpdate = false\nLocation = %s\n[Cache]\nDir =\n[Build]\nPath = %s:%s/bin:/usr/bin:/bin\n",
		t.TempDir(), programs, goEnv[0]))
	w.write(".gitignore", "plz-out\n")
	t.Setenv("GOCACHE", goEnv[1])
	w.commit()
	return w, plz
}

func TestPlease(t *testing.T) {
	w, plz := newPleaseWorkspace(t)
	w.expect(w.run(plz, "test", "-p", "//..."), 0, "2 test targets and 3 tests run; 3 passed")
	w.expect(w.run(plz, "test", "-p", "//:mutation"), 7, "needs an instrumented build")

	gate := func() outcome {
		return w.run(plz, "test", "--show_all_output", "-o", "buildconfig.mutcone:on", "//:mutation")
	}
	w.expect(gate(), 0, exampleScore, exampleSurvivor)
	w.edit("BUILD.plz", "80", "99")
	w.expect(gate(), 7, "threshold-total: the score is")
	w.expect(w.run("mutcone", "plz", "--program", plz, "--threshold-covered=100", w.acceptSurvivors("plz", "--program", plz)), 0, "2 accepted")
	w.edit("BUILD.plz", `{"threshold_total": 99},`, `{"threshold_covered": 100}, accepted = "known.accepted",`)
	w.expect(gate(), 0, "2 accepted")

	for _, flags := range [][]string{
		nil,
		{"--variants=all", "--mutators=comparison,string"},
		{"--tests=own", "--exclude=^shop/money/"},
	} {
		w.sameAsGo(w.report("plz", append(flags, "--program", plz)...), flags...)
	}
	w.sameAsGo(w.report("plz", "--program", plz, "//discount:all"), "./discount")

	w.expect(w.run("mutcone", "plz", "--program", plz, "--diff=main"), 0, "no mutations; changed lines since main")
	w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
	w.sameAsGo(w.report("plz", "--program", plz, "--diff=main"), "--diff=main")
	w.revert()
	w.testChange("plz", plz)

	w.revert()
	w.edit("money/money_test.go", `"12.05"`, `"12.06"`)
	const setAside = "TestString of example.com/shop/money was not run"
	w.expect(w.run("mutcone", "plz", "--program", plz, "--skip-tests=TestString"), 0, setAside)
	w.edit("money/BUILD.plz", `name = "money_test",`, `name = "money_test", skip_tests = ["TestStr*"],`)
	w.expect(w.run("mutcone", "plz", "--program", plz), 0, setAside)

	w.revert()
	w.testUnwrapped(plz)
	w.revert()
	w.testPluginHabits(plz)
}

func (w *workspace) testUnwrapped(plz string) {
	w.write("BUILD.plz", "")
	w.edit("discount/BUILD.plz", "mutcone_go_library", "go_library")
	w.edit("cart/BUILD.plz", "mutcone_go_test", "go_test")
	o := w.expect(w.run("mutcone", "plz", "--program", plz), 0, "//discount:discount was not mutated", "left out //cart:cart_test")
	if strings.Count(o.stdout, "was not mutated")+strings.Count(o.stdout, "left out") != 2 {
		w.Errorf("it names too much:\n%s", o.stdout)
	}
}

// testPluginHabits has a TestMain that returns, an example as the only killer, and an import_path that the folder does not imply.
func (w *workspace) testPluginHabits(plz string) {
	w.unpack("testdata/please.txtar")
	report := w.report("plz", "--program", plz, "//limit:all", "--tests=own")
	nested := &workspace{w, filepath.Join(w.dir, "limit"), w.checkout, w.env}
	nested.sameAsGo(report, ".")
	for _, mutant := range report.Files[0].Mutants {
		killer := mutant.Verdict.GetKiller()
		if want := map[string]string{"Over": "TestOver", "Twice": "ExampleTwice"}[mutant.Function]; killer.GetName() != want || killer.Package != "other.example/limit" {
			w.Errorf("%v should be killed by %s", mutant, want)
		}
	}

	w.commitForNow()
	w.edit("limit/limit.go", "n * 2", "n * 3")
	w.expect(w.run(plz, append([]string{"test", "-p"}, strings.Fields(w.must("mutcone", "plan", "--format=plz"))...)...), 7, "Twice")
	w.expect(w.run("mutcone", "plz", "--program", plz, "//limit:all"), 4, "ExampleTwice of other.example/limit fails without any mutant")
}
