package tests

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bazelbuild/buildtools/build"
)

// Bazel takes the highest version that any module asks for, and go_deps does the same for Go modules.
func TestModuleRaisesNoVersion(t *testing.T) {
	w := &workspace{TB: t}
	module := func(path string) *build.File {
		path, err := filepath.Abs(path)
		w.check(err)
		file, err := build.ParseModule(path, []byte(w.read(path)))
		w.check(err)
		return file
	}
	oldest := tool(t, "bazel/oldest/rules_go/MODULE.bazel")
	var got []string
	ours := module("../../MODULE.bazel")
	for _, dep := range ours.Rules("bazel_dep") {
		got = append(got, dep.Name()+"@"+dep.AttrString("version"))
	}
	versions, err := filepath.Abs("../../.ci/bazel/versions.sh")
	w.check(err)
	want := []string{
		"rules_go@" + regexp.MustCompile(`OLDEST_RULES_GO=v(.*)`).FindStringSubmatch(w.read(versions))[1],
		"gazelle@" + module(oldest).RuleNamed("gazelle").AttrString("version"),
	}
	if !slices.Equal(got, want) {
		t.Errorf("MODULE.bazel requires %v, want %v", got, want)
	}
	if text := string(build.Format(ours)); strings.Contains(text, `"go_deps"`) || regexp.MustCompile(`(?m)^go_sdk\.`).MatchString(text) {
		t.Error("MODULE.bazel adds to the user's Go modules or SDKs")
	}
}

// testAdoption adds the rules to a workspace that has nogo and Gazelle, and then the Gazelle extension.
func testAdoption(w bazelWorkspace) {
	module := w.read("MODULE.bazel")
	w.write("MODULE.bazel", module[:strings.Index(module, `bazel_dep(name = "rules_mutcone"`)]+`go_sdk.nogo(nogo = "//lint:nogo")
bazel_dep(name = "gazelle", version = "0.55.0")
go_deps = use_extension("@gazelle//:extensions.bzl", "go_deps")
use_repo(go_deps, "bazel_gazelle_go_repository_config")
`)
	w.write("BUILD.bazel", "# gazelle:prefix example.com/shop\n")
	w.write("lint/BUILD.bazel", `load("@io_bazel_rules_go//go:def.bzl", "nogo")
nogo(name = "nogo", vet = True, visibility = ["//visibility:public"])`)
	w.writeLimit("program", `go_binary(name = "program", srcs = ["limit.go", "main.go"])`)
	state := func() string {
		w.must(w.program, "build", "//program")
		binary := w.read(filepath.Join(w.info("bazel-bin"), "program/program_/program"))
		// This lists every Go module of the build, with its version.
		modules := w.must(w.program, "mod", "show_extension", "@gazelle//:extensions.bzl%go_deps") +
			w.must(w.program, "mod", "show_repo", "@@gazelle~~go_deps~org_golang_x_tools", "@@gazelle~~go_deps~org_golang_x_sys", "@@gazelle~~go_deps~org_golang_google_protobuf")
		return fmt.Sprintf("%x\n%s", sha256.Sum256([]byte(binary)), modules)
	}
	before := state()
	w.must("mutcone", "bazel", "init", w.checkout)
	if after := state(); after != before || !strings.Contains(before, "version = ") {
		w.Errorf("before init:\n%s\nafter:\n%s", before, after)
	}
	w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
	w.sameAsGo(w.report("bazel", "--diff=main"), "--diff=main")

	w.write("BUILD.bazel", w.documented("docs/bazel.md", "gazelle_binary(")+"# gazelle:prefix example.com/shop\n# gazelle:mutcone_threshold_total 50\n")
	w.write("cart/BUILD.bazel", "# gazelle:mutcone_threshold_total 12.5\n"+w.read("cart/BUILD.bazel"))
	w.edit("money/BUILD.bazel", `name = "money_test",`, `name = "money_test", tags = ["quick"],`)
	gates := func(want string) {
		w.Helper()
		w.must(w.program, "run", "//:gazelle")
		var got []string
		for _, dir := range []string{"cart", "discount", "money"} {
			file, err := build.ParseBuild("BUILD", []byte(w.read(dir+"/BUILD.bazel")))
			w.check(err)
			for _, gate := range file.Rules("mutcone_test") {
				got = append(got, fmt.Sprint(gate.AttrStrings("tests"), gate.AttrStrings("tags"), gate.AttrString("mutate"), gate.AttrLiteral("threshold_total")))
			}
		}
		if strings.Join(got, "; ") != want {
			w.Fatalf("the gates are %q, want %q", got, want)
		}
	}
	gates("[:cart_test] []own12.5; [:money_test] [quick]own50")
	w.expect(w.run(w.program, "test", "//cart:mutcone_gate", "//money:mutcone_gate"), 0, "cart/cart.go", "money/money.go")
	w.edit("cart/BUILD.bazel", "mutcone_threshold_total 12.5", "mutcone off")
	w.edit("BUILD.bazel", "total 50", "total 60")
	gates("[:money_test] [quick]own60")
	w.must("git", "rm", "-q", "money/money_test.go")
	gates("")
}
