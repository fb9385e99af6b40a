package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

const (
	loadGoRules = `load("@io_bazel_rules_go//go:def.bzl", "go_binary", "go_library", "go_source", "go_test")` + "\n"
	loadGate    = `load("@rules_mutcone//rules:defs.bzl", "mutcone_test")` + "\n"
)

// writeLimit writes those of limit.go, limit_test.go and main.go that a BUILD file lists. The test kills every mutant.
func (w *workspace) writeLimit(dir, build string) {
	w.write(dir+"/BUILD.bazel", loadGoRules+build)
	name := "limit"
	if strings.Contains(build, `"main.go"`) {
		name = "main"
	}
	for file, text := range map[string]string{
		"limit.go":      "func Over(n int) bool { return n > 10 }\n",
		"limit_test.go": "import \"testing\"\n\nfunc TestOver(t *testing.T) {\n\tif Over(10) || !Over(11) {\n\t\tt.Fail()\n\t}\n}\n",
		"main.go":       "import \"fmt\"\n\nfunc main() { fmt.Print(Over(10), Over(11)) }\n",
	} {
		if strings.Contains(build, `"`+file+`"`) {
			w.write(dir+"/"+file, "package "+name+"\n\n"+text)
		}
	}
}

func (w *workspace) changeLimit(dir string) { w.edit(dir+"/limit.go", "n > 10", "n >= 11") }

// unpackShapes commits the shapes, and returns their folders.
func (w *workspace) unpackShapes() (dirs []string) {
	w.unpack("testdata/shapes.txtar")
	files, err := filepath.Glob(filepath.Join(w.dir, "shapes/*/BUILD.bazel"))
	w.check(err)
	for _, file := range files {
		dirs = append(dirs, "shapes/"+filepath.Base(filepath.Dir(file)))
		w.writeLimit(dirs[len(dirs)-1], w.read(file))
	}
	w.check(os.Chmod(filepath.Join(w.dir, "shapes/shell/test.sh"), 0o755))
	w.commitForNow()
	return dirs
}

func testShapes(w bazelWorkspace) {
	for _, dir := range w.unpackShapes() {
		w.changeLimit(dir)
	}
	_, spawns := w.judge("--diff=main")
	w.checkRanAlone(spawns, "//shapes/alone:test")
	w.edit("shapes/counted/box.go", "n > 10 {\n\t\tn = n - 2", "n >= 11 {\n\t\tn = -2 + n")
	w.edit("shapes/counted/box.go", "n == 7", "7 == n")
	report := w.report("bazel", "--diff=main")
	text := report.String()
	for _, name := range []string{
		"//shapes/wrapped:test, which might detect missed mutants (mutcone can run only go_test targets",
		"//shapes/wrapped:test_inner, which might detect missed mutants (it is tagged manual",
		"//shapes/shell:test, which might detect missed mutants (mutcone can run only go_test targets",
		"//shapes/copied:test, which might detect missed mutants (it does not link this code",
	} {
		if !strings.Contains(text, "left out "+name) {
			w.Errorf("the notes lack %q: %v", name, report.Notes)
		}
	}
	if n := strings.Count(text, "left out"); n != 4 {
		w.Errorf("%d tests are named as left out: %v", n, report.Notes)
	}
	if p := report.Problems; len(p) != 1 || p[0].Kind != pb.Problem_NEEDS_PLAIN_BUILD || p[0].Test.Name != "TestAllocations" {
		w.Errorf("the problems are %v", p)
	}
	// Only go test runs the wrapped test, and only a plain build lets TestAllocations judge.
	const differs = "^shop/shapes/(wrapped/|counted/box.go)"
	report.Files = slices.DeleteFunc(report.Files, func(f *pb.File) bool {
		return strings.Contains(f.Path, "/wrapped/") || strings.HasSuffix(f.Path, "/box.go")
	})
	w.sameAsGo(report, "--diff=main", "--exclude="+differs)

	w.sameAsGo(w.report("bazel", "//shapes/wrapped:all", "--tests=//shapes/wrapped:test_inner"), "./shapes/wrapped")
	w.sameAsGo(w.report("bazel", "//shapes/plain:all", "--diff=main", "--tests=//money/..."), "./shapes/plain", "--diff=main", "--tests=./money/...")
	w.sameAsGo(w.report("bazel", "//shapes/plain:all", "--tests=//shapes:suite"), "./shapes/plain")
	w.expect(w.run("mutcone", "bazel", "//shapes:suite", "--diff=main"), 2, "pass --tests //shapes:suite")

	w.write("shapes/BUILD.bazel", loadGate+w.read("shapes/BUILD.bazel")+`mutcone_test(name = "gate", tests = [":suite", "//shapes/counted:test"])`)
	w.expect(w.run(w.program, "test", "//shapes:gate"), 0,
		"shapes/listed/limit.go", "shapes/plain/limit.go", "left out //shapes/shell:test", "TestAllocations of example.com/shop/shapes/counted passes only in a plain build")
}

// checkRanAlone checks that no other action ran while a test judged mutants.
func (w bazelWorkspace) checkRanAlone(spawns []spawn, label string) {
	span := func(s spawn) (start, end time.Time) {
		took, err := time.ParseDuration(s.Metrics.ExecutionWallTime)
		w.check(err)
		return s.Metrics.StartTime, s.Metrics.StartTime.Add(took)
	}
	i := slices.IndexFunc(spawns, func(s spawn) bool { return s.Mnemonic == "MutconeRun" && s.TargetLabel == label })
	if i < 0 {
		w.Fatalf("%s did not run", label)
	}
	start, end := span(spawns[i])
	for j, other := range spawns {
		if j == i || other.CacheHit {
			continue
		}
		if from, to := span(other); from.Before(end) && to.After(start) {
			w.Errorf("%s of %s ran beside %s", other.Mnemonic, other.TargetLabel, label)
		}
	}
}
