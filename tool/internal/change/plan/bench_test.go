package plan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

// monorepo has ten files in each package. A package imports the first, and three others from further down.
func monorepo(packages int) files {
	random := rand.New(rand.NewPCG(1, 2))
	all := files{"go.mod": "module m\n\ngo 1.22\n"}
	dir := func(p int) string { return fmt.Sprintf("g%d/p%d", p/50, p) }
	for p := range packages {
		below := []int{0, random.IntN(p/4 + 1), random.IntN(p/4 + 1), random.IntN(p/4 + 1)}
		for f := range 7 {
			var code, tests strings.Builder
			callee := "func(n int) int { return n }"
			fmt.Fprintf(&code, "package p%d\n\nimport \"strings\"\n", p)
			if q := below[f%len(below)]; q < p {
				fmt.Fprintf(&code, "import \"m/%s\"\n", dir(q))
				callee = fmt.Sprintf("p%d.F%d_%d", q, random.IntN(7), random.IntN(8))
			}
			fmt.Fprintf(&tests, "package p%d\n\nimport \"testing\"\n", p)
			fmt.Fprintf(&code, "\ntype T%d struct{ n int }\n\nfunc (t T%[1]d) Size() int { return %s(t.n) }\n", f, callee)
			for n := range 8 {
				fmt.Fprintf(&code, "\n// F%d_%d counts.\nfunc F%[1]d_%[2]d(n int) int {\n\tfor i := range n {\n\t\tif strings.Contains(\"word\", \"o\") {\n\t\t\tn += i * %[3]d\n\t\t}\n\t}\n", f, n, p)
				if n < 2 {
					fmt.Fprintf(&code, "\tn += T%d{n}.Size()\n", f)
				}
				code.WriteString("\treturn n\n}\n")
				fmt.Fprintf(&tests, "\nfunc TestF%d_%d(t *testing.T) {\n\tif F%[1]d_%[2]d(1) < 0 {\n\t\tt.Fatal(\"negative\")\n\t}\n}\n", f, n)
			}
			if all[fmt.Sprintf("%s/f%d.go", dir(p), f)] = code.String(); f < 3 {
				all[fmt.Sprintf("%s/f%d_test.go", dir(p), f)] = tests.String()
			}
		}
	}
	return all
}

// BenchmarkWarm gives each job's time as a multiple of git status, on 20,000 files with one edited.
func BenchmarkWarm(b *testing.B) {
	all := monorepo(2000)
	repo := gittest.New(b, all)
	repo.Git("repack", "-adq")
	time.Sleep(time.Second) // git rereads files that are as new as its index
	repo.Git("status")
	options := plan.Options{CacheDir: b.TempDir()}
	planIt := func() error {
		planner := plan.New(repo.Repo, options)
		_, err := planner.Plan(b.Context(), uncommitted)
		return errors.Join(err, planner.Save())
	}
	scopeIt := func() error { _, err := scope.Diff(b.Context(), repo.Repo, "HEAD", scope.Options{}); return err }
	for _, c := range []struct {
		name, file, old string
		job             func() error
	}{
		{"scope", "g39/p1999/f0.go", "n += i", scopeIt},
		{"leaf", "g39/p1999/f0.go", "n += i", planIt},
		{"middle", "g0/p20/f0.go", "n += i", planIt},
		{"method", "g0/p20/f0.go", "t.n", planIt},
		{"hub", "g0/p0/f0.go", "n += i", planIt},
	} {
		b.Run(c.name, func(b *testing.B) {
			defer repo.Write(files{c.file: all[c.file]})
			if err := c.job(); err != nil {
				b.Fatal(err)
			}
			var status, job time.Duration
			for i := 0; b.Loop(); i++ {
				repo.Write(files{c.file: strings.Replace(all[c.file], c.old, fmt.Sprint(c.old, " + ", i), 1)})
				start := time.Now()
				repo.Git("--no-optional-locks", "status")
				status, start = status+time.Since(start), time.Now()
				if err := c.job(); err != nil {
					b.Fatal(err)
				}
				job += time.Since(start)
			}
			b.ReportMetric(float64(job.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(float64(job)/float64(status), "x-git-status")
		})
	}
}
