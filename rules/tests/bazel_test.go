package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// What examples/bazel and examples/please must print.
const (
	exampleScore    = "Mutation score: 92.00% (23 killed, 2 survived"
	exampleSurvivor = "discount/discount.go:8:"
)

type bazelWorkspace struct {
	*workspace
	program string
}

// newBazelWorkspace copies examples/bazel. rc holds further lines for .bazelrc.
func newBazelWorkspace(t testing.TB, version, sub string, rc ...string) bazelWorkspace {
	t.Helper()
	program := tool(t, "bin/bazel-"+version)
	w := bazelWorkspace{newWorkspace(t, "bazel", sub), program}
	for _, file := range []string{"MODULE.bazel", "WORKSPACE"} {
		w.edit(file, `"../.."`, strconv.Quote(w.checkout))
	}
	cache := t.TempDir()
	w.env = []string{"MUTCONE_BAZEL_PROGRAM=" + program, "XDG_CACHE_HOME=" + cache, "GOCACHE=" + strings.TrimSpace(w.must("go", "env", "GOCACHE"))}
	// The sandbox has a /tmp of its own, which would hide a checkout that lies there.
	rc = append(rc, "common --noshow_progress --color=no", "build --sandbox_add_mount_pair="+strconv.Quote(w.checkout))
	w.write(".bazelrc", w.read(".bazelrc")+strings.Join(rc, "\n")+"\n")
	w.commit()
	t.Cleanup(func() {
		w.must(program, "clean", "--expunge")
		queryServers, _ := filepath.Glob(filepath.Join(cache, "mutcone/bazel-*/query"))
		for _, base := range queryServers {
			w.must(program, "--output_base="+base, "clean", "--expunge")
		}
	})
	return w
}

func (w bazelWorkspace) in(t testing.TB) bazelWorkspace {
	t.Cleanup(w.workspace.in(t).revert)
	return bazelWorkspace{w.workspace.in(t), w.program}
}

// A spawn is an entry of the execution log: an action that ran, or that a cache answered.
type spawn struct {
	Mnemonic, TargetLabel, Runner string
	CacheHit                      bool
	CommandArgs                   []string
	EnvironmentVariables          []struct{ Name, Value string }
	Inputs                        []struct{ Path string }
	ListedOutputs                 []string
	Metrics                       struct {
		StartTime         time.Time
		ExecutionWallTime string
	}
}

// bazel returns the spawns along with the outcome. The first argument that is no startup option is the command.
func (w bazelWorkspace) bazel(args ...string) (outcome, []spawn) {
	w.Helper()
	log := filepath.Join(w.TempDir(), "log.json")
	o := w.run(w.program, append(args, "--execution_log_json_file="+log)...)
	if _, err := os.Stat(log); err != nil {
		w.Fatal(o.stderr)
	}
	return o, w.spawns(log)
}

// judge runs mutcone bazel, and returns the spawns of its last build with the report.
func (w bazelWorkspace) judge(args ...string) (*pb.Report, []spawn) {
	w.Helper()
	log := filepath.Join(w.TempDir(), "log.json")
	return w.report("bazel", append(args, "--", "--execution_log_json_file="+log)...), w.spawns(log)
}

func (w bazelWorkspace) spawns(log string) (spawns []spawn) {
	for decoder := json.NewDecoder(strings.NewReader(w.read(log))); decoder.More(); {
		var s spawn
		w.check(decoder.Decode(&s))
		spawns = append(spawns, s)
	}
	return spawns
}

func (w bazelWorkspace) info(key string) string {
	return strings.TrimSpace(w.must(w.program, "info", key))
}

// built returns the report of a mutcone_test that has been built.
func (w bazelWorkspace) built(path string) *pb.Report {
	w.Helper()
	report := &pb.Report{}
	w.check(proto.Unmarshal([]byte(w.read(filepath.Join(w.info("bazel-bin"), path))), report))
	return report
}

func ours(spawns []spawn) []spawn {
	return slices.DeleteFunc(slices.Clone(spawns), func(s spawn) bool { return !strings.HasPrefix(s.Mnemonic, "Mutcone") })
}

// uncached makes our actions run even if an earlier run of these tests has left them in the disk cache.
const uncached = "build --modify_execution_info=Mutcone.*=+no-cache"

// passesExample checks that the example passes, with each action of ours on the given runner.
func (w bazelWorkspace) passesExample(runner string) []spawn {
	w.Helper()
	o, spawns := w.bazel("test", "//:mutation")
	w.expect(o, 0, exampleScore, exampleSurvivor)
	mnemonics := map[string]bool{}
	for _, s := range ours(spawns) {
		if mnemonics[s.Mnemonic] = true; s.Runner != runner {
			w.Errorf("%s of %s ran on %q", s.Mnemonic, s.TargetLabel, s.Runner)
		}
	}
	if got := sortedKeys(mnemonics); !slices.Equal(got, []string{"MutconeMerge", "MutconeRewrite", "MutconeRun"}) {
		w.Errorf("the actions were %v", got)
	}
	return spawns
}

// TestBazel shares one server among its parts. The workspace lies below the root of its git repository.
func TestBazel(t *testing.T) {
	shared := newBazelWorkspace(t, "7.7.1", "shop", uncached, "test --test_env=FROM_BAZELRC=3")
	for _, part := range []struct {
		name string
		test func(bazelWorkspace)
	}{
		{"example", testExample},
		{"gate", testGate},
		{"command", testCommand},
		{"accepted", testAccepted},
		{"diff", testDiff},
		{"change", func(w bazelWorkspace) { w.testChange("bazel", w.program) }},
		{"stale scope", testStaleScope},
		{"plan", testPlan},
		{"failing test", testFailingTest},
		{"features", testFeatures},
		{"shapes", testShapes},
		{"plan from the graph", testPlanGraph},
		{"own gates", testOwnGates},
		{"scale", testScale},
		{"bazel run", testBazelRun},
		// Each of the rest makes Bazel analyse everything again.
		{"reach", testReach},
		{"options", testOptions},
		{"prebuilt", testPrebuilt},
		{"cache", testCache},
		{"remote", testRemote},
		{"adoption", testAdoption},
	} {
		t.Run(part.name, func(t *testing.T) { part.test(shared.in(t)) })
	}
}

func testExample(w bazelWorkspace) {
	spawns := w.passesExample("linux-sandbox")
	for _, s := range ours(spawns) {
		seen := slices.Clone(s.CommandArgs)
		for _, input := range s.Inputs {
			seen = append(seen, input.Path)
		}
		for _, text := range seen {
			if filepath.IsAbs(text) || strings.HasSuffix(text, "/bin/go") || strings.Contains(text, ".git") {
				w.Errorf("%s sees %s", s.Mnemonic, text)
			}
		}
		if len(s.EnvironmentVariables) > 0 {
			w.Errorf("%s gets the environment %v", s.Mnemonic, s.EnvironmentVariables)
		}
	}
	stdlibs := slices.DeleteFunc(spawns, func(s spawn) bool { return s.Mnemonic != "GoStdlib" })
	if len(stdlibs) != 1 {
		w.Errorf("it built %d standard libraries", len(stdlibs))
	}
	logs := filepath.Join(w.info("bazel-testlogs"), "mutation")
	if xml := w.read(filepath.Join(logs, "test.xml")); !strings.Contains(xml, `<testsuite name="discount/discount.go"`) {
		w.Errorf("test.xml is\n%s", xml)
	}
	if zip := w.read(filepath.Join(logs, "test.outputs", "outputs.zip")); !strings.Contains(zip, "report.html") || !strings.Contains(zip, "report.json") {
		w.Error("the reports are not among the outputs")
	}
	report := w.built("mutation_report.pb")
	for _, file := range report.Files {
		file.Path = "shop/" + file.Path
	}
	w.sameAsGo(report)
}

func testGate(w bazelWorkspace) {
	w.edit("BUILD.bazel", "threshold_total = 80", "threshold_total = 99.5")
	o, spawns := w.bazel("test", "//:mutation")
	w.expect(o, 3, "threshold-total: the score is")
	if ran := ours(spawns); len(ran) > 0 {
		w.Errorf("a new threshold ran %v", ran)
	}
	for attribute, message := range map[string]string{
		"threshold_totl = 80":     `unknown field "threshold_totl"`,
		`includes = ["nothing"]`:  "no mutant was tested",
		`mutators = ["constant"]`: "needs a build for each mutant",
	} {
		w.revert()
		w.edit("BUILD.bazel", "threshold_total = 80", "threshold_total = 0, "+attribute)
		if o = w.run(w.program, "test", "//:mutation"); o.code == 0 {
			w.Errorf("%s passes", attribute)
		}
		w.expect(o, o.code, message)
	}
}

func testCommand(w bazelWorkspace) {
	for _, flags := range [][]string{
		nil,
		{"--variants=all", "--mutators=comparison,string"},
		{"--tests=own", "--exclude=^shop/money/"},
	} {
		w.sameAsGo(w.report("bazel", flags...), flags...)
	}
	w.sameAsGo(w.report("bazel", "//...", "--", "--keep_going"))
	w.sameAsGo(w.report("bazel", "discount:all"), "./discount")
	w.expect(w.run("mutcone", "bazel", "--threshold-total=100"), 3, exampleScore)
}

func testDiff(w bazelWorkspace) {
	w.expect(w.run("mutcone", "bazel", "--diff=main"), 0, "no mutations; changed lines since main")

	w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
	w.sameAsGo(w.report("bazel", "--diff=main"), "--diff=main")

	// The scope of another package is no input of this one's actions.
	w.edit("cart/cart.go", "item.Price * money.Cents(item.Count)", "money.Cents(item.Count) * item.Price")
	report, spawns := w.judge("--diff=main")
	w.sameAsGo(report, "--diff=main")
	for _, s := range ours(spawns) {
		if !strings.HasPrefix(s.TargetLabel, "//cart:") {
			w.Errorf("%s ran for %s", s.Mnemonic, s.TargetLabel)
		}
	}

	w.write("cart/unlisted.go", "package cart\n\nvar x = 1\n")
	w.write("cart/script.go", "//go:build ignore\n\npackage main\n\nvar x = 1\n")
	gated := func(args ...string) outcome {
		return w.run("mutcone", append([]string{"bazel", "--diff=main", "--threshold-diff-total=0"}, args...)...)
	}
	w.expect(gated("//..."), 3,
		"shop/cart/unlisted.go: not measured, not built: line 3 (no build target holds it)",
		"shop/cart/script.go: not measured, not built: line 5 (build constraints leave it out")
	w.expect(gated("//money:all"), 0, "shop/cart/unlisted.go: not measured, left out: line 3 (the target patterns leave it out)")
	w.edit("cart/BUILD.bazel", `"cart.go"`, `"cart.go", "unlisted.go"`)
	w.edit("cart/unlisted.go", "= 1", "int")
	w.expect(gated("--allow-unbuilt=**/script.go"), 0)
}

func testStaleScope(w bazelWorkspace) {
	test := func() outcome { return w.run(w.program, "test", "//:mutation", "--repo_env=MUTCONE_SCOPE=scope.json") }
	w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
	w.write("cart/new.go", "package cart\n\nvar x = 1\n")
	w.write("scope.json", w.must("mutcone", "scope", "--diff=main", "--format=json"))
	w.expect(test(), 3, "changed lines since main", "threshold-diff-max-survivors",
		"\ncart/new.go: not measured, left out: line 3 (it is outside this target)")

	w.edit("discount/discount.go", "9999", "9998")
	w.expect(test(), 1, "discount/discount.go has changed since the scope was written")
	w.must("git", "clean", "-qf", "cart")
	w.expect(test(), 1, "cart/new.go, which no longer exists")
	w.write("scope.json", "{}")
	w.expect(test(), 1, "not a scope")
}

func testPlan(w bazelWorkspace) {
	w.edit("money/money.go", "+ 50", "+ 25 + 25")
	// The second line is the gate, which depends on the change too.
	line, rest, _ := strings.Cut(w.must("mutcone", "plan", "--format=bazel"), "\n")
	if rest != "//:mutation\n" {
		w.Errorf("after the go_test targets comes %q", rest)
	}
	arguments := strings.Fields(line)
	o := w.expect(w.run(w.program, append([]string{"test", "--test_arg=-test.v"}, arguments...)...), 0, "PASS: TestPercent", "PASS: TestTotal")
	if strings.Contains(o.stdout, "TestString") {
		w.Errorf("%v ran TestString", arguments)
	}
}

func testFailingTest(w bazelWorkspace) {
	w.edit("money/money_test.go", `"12.05"`, `"12.06"`)
	w.expect(w.run(w.program, "test", "//:mutation"), 3, "TestString of example.com/shop/money fails without any mutant")
	w.expect(w.run("mutcone", "bazel"), 4)
	const setAside = "TestString of example.com/shop/money was not run"
	w.expect(w.run("mutcone", "bazel", "--skip-tests=TestString", "--writable="+w.TempDir(), "--network=127.0.0.1"), 0, setAside)
	w.edit("BUILD.bazel", "threshold_total = 80", `threshold_total = 0, skip_tests = ["TestStr*"]`)
	w.expect(w.run(w.program, "test", "//:mutation"), 0, setAside)
}

func testFeatures(w bazelWorkspace) {
	w.unpack("testdata/features.txtar")
	w.must(w.program, "test", "//features/...")
	report := w.built("features/mutation_report.pb")
	got := map[string]string{}
	for _, file := range report.Files {
		for _, mutant := range file.Mutants {
			got[mutant.Function] += fmt.Sprint(mutant.Verdict.Status, mutant.Verdict.GetKiller().GetName())
		}
	}
	want := map[string]string{"main": "KILLEDTestProgram", "Untested": "NOT_COVERED"}
	for _, name := range strings.Fields("Args Caller Cgo Data Embed Env External Hermetic Race Rundir Runfiles Tagged XDefs") {
		want[name] = "KILLEDTest" + name
	}
	if fmt.Sprint(got) != fmt.Sprint(want) || len(report.Problems) > 0 {
		w.Errorf("got  %v\nwant %v\nproblems: %v", got, want, report.Problems)
	}
}
