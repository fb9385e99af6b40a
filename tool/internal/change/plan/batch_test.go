package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
)

// Whatever the plan, its batches run each selected test once and no other, on command lines that any system takes.
func TestBatchesRunExactlyTheSelection(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		packages, want := map[string]*pb.PlannedPackage{}, map[string]int{}
		for i := range random.IntN(6) {
			pkg := &pb.PlannedPackage{ImportPath: fmt.Sprint("m/p", i), ModuleDir: fmt.Sprint(random.IntN(2))}
			pkg.Dir = pkg.ModuleDir + "/" + pkg.ImportPath
			share, padding := random.Float64()*1.5, strings.Repeat("x", round%20/19*9000)
			for j := range 1 + random.IntN(8) {
				if name := fmt.Sprint("Test", j, padding); random.Float64() < share {
					pkg.Tests, want[pkg.ImportPath+"."+name] = append(pkg.Tests, name), 1
				} else {
					pkg.Skipped = append(pkg.Skipped, name)
				}
			}
			pkg.All, packages[pkg.ImportPath] = len(pkg.Skipped) == 0, pkg
		}
		got := map[string]int{}
		sorted := slices.SortedFunc(maps.Values(packages), func(a, b *pb.PlannedPackage) int { return strings.Compare(a.ImportPath, b.ImportPath) })
		for _, batch := range plan.Batches(sorted, round%3 > 0) {
			args, filter := batch.Args(), regexp.MustCompile("")
			if n := len(strings.Join(args, " ")); n > 31_000 {
				t.Fatalf("round %d: a command of %d bytes", round, n)
			}
			if pattern, ok := strings.CutPrefix(args[0], "-run="); ok {
				args, filter = args[1:], regexp.MustCompile(pattern)
			}
			for _, folder := range args {
				importPath := strings.TrimPrefix(folder, "./")
				pkg := packages[importPath]
				for _, name := range slices.Concat(pkg.Tests, pkg.Skipped) {
					if filter.MatchString(name) && pkg.ModuleDir == batch.ModuleDir {
						got[importPath+"."+name]++
					}
				}
			}
		}
		if !maps.Equal(got, want) {
			t.Fatalf("round %d: %d tests run, %d selected", round, len(got), len(want))
		}
	}
}
