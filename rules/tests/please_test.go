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
}
