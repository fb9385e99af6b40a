package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// writeIndependent writes packages many/p0 and so on, none of which imports another.
func (w *workspace) writeIndependent(packages int) {
	for i := range packages {
		dir := fmt.Sprint("many/p", i)
		w.writeLimit(dir, strings.Replace(limitPackage, "shop/limit", "shop/"+dir, 1))
	}
}

// testScale checks that a one-line diff runs the same actions in a large workspace as in a small one.
func testScale(w bazelWorkspace) {
	actions := func(packages int) (all []string) {
		w.revert()
		w.writeIndependent(packages)
		w.commitForNow()
		// No cache has seen this edit, so each action that it needs is in the log.
		w.edit("many/p7/limit.go", "n > 10", fmt.Sprintf("n > 10 && n != %d", time.Now().UnixNano()))
		_, spawns := w.judge("--diff=main")
		for _, s := range spawns {
			if strings.HasPrefix(s.TargetLabel, "//") {
				all = append(all, s.Mnemonic+" "+s.TargetLabel)
			}
		}
		return slices.Sorted(slices.Values(all))
	}
	actions(20) // What an edit does not touch, such as the test's main function, is built only now.
	small, large := actions(20), actions(2000)
	if len(small) == 0 || !slices.Equal(small, large) {
		w.Errorf("20 packages take %q, but 2,000 take %q", small, large)
	}
	w.Logf("%d actions: %q", len(large), large)
}

// BenchmarkDiff compares `mutcone bazel --diff` with `bazel test` of the affected tests, after a like edit, on one warm server
// and in 2,000 packages. They take turns, as they would for a user, and no cache has seen what an edit changes.
func BenchmarkDiff(b *testing.B) {
	w := newBazelWorkspace(b, "7.7.1", "")
	w.writeIndependent(1800)
	generate(w.workspace, 200)
	w.commit()
	oneLine := func(unique int64) string { return fmt.Sprintf("{ if n == %d { n++ }; return", unique) }
	const sevenTests = "//gen/p30:test //gen/p61:test //gen/p62:test //gen/p123:test //gen/p124:test //gen/p125:test //gen/p126:test"
	for _, c := range []struct {
		name, pkg, affected string
		edit                func(unique int64) string
	}{
		{"1_line_1_test", "p199", "//gen/p199:test", oneLine},
		{"1_line_7_tests", "p30", sevenTests, oneLine},
		{"30_lines_1_test", "p199", "//gen/p199:test", thirtyLines},
		{"30_lines_7_tests", "p30", sevenTests, thirtyLines},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := w.in(b)
			var took [2][]time.Duration
			round := func() {
				for i, command := range [][]string{
					append([]string{w.program, "test"}, strings.Fields(c.affected)...),
					{"mutcone", "bazel", "--diff=main"},
				} {
					w.revert()
					w.edit("gen/"+c.pkg+"/next.go", "{ return", c.edit(time.Now().UnixNano()))
					start := time.Now()
					w.must(command[0], command[1:]...)
					took[i] = append(took[i], time.Since(start))
				}
			}
			for range 3 {
				round()
			}
			took = [2][]time.Duration{}
			for b.Loop() {
				round()
			}
			plain, mutated := median(took[0]), median(took[1])
			b.ReportMetric(plain, "bazel-s")
			b.ReportMetric(mutated, "mutcone-s")
			b.ReportMetric(mutated/plain, "ratio")
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds()
}

// thirtyLines leaves a function's result as it was, and differs from every earlier edit.
func thirtyLines(unique int64) string {
	text := "{\n"
	for i := range int64(10) {
		text += fmt.Sprintf("\tif n == %d {\n\t\treturn n * 2\n\t}\n", unique+i)
	}
	return text + "\treturn"
}
