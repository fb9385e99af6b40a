package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

func (b *bench) full(dir string) string {
	b.chill(dir)
	m := b.mutcone(dir, "run", "--no-cache")
	rate, plain := m.judged()/m.seconds, b.plainRate(dir)
	return fmt.Sprintf("%.0f mutants in %.2f s, %d MiB, %.0f%% of mutant time in hangs; %.0f a second; go test for each %.2f a second; %.0fx its rate%s",
		m.judged(), m.seconds, m.memory>>20, 100*sum(`(\S+) s +\d+ x tests that hang`, m.stderr)/sum(`(\S+) s +\d+ x tests that`, m.stderr),
		rate, plain, rate/plain, m.phases())
}

// plainRate runs go test once for each of a sample of the last run's mutants. It leaves out hangs, which favours go test.
func (b *bench) plainRate(dir string) float64 {
	type patch struct {
		file   *pb.File
		mutant *pb.Mutant
	}
	var sample []patch
	for _, file := range must(store.Dir(filepath.Join(dir, ".mutcone", "reports")).Latest()).Files {
		for _, m := range file.Mutants {
			if m.Verdict.Status == pb.Status_KILLED || m.Verdict.Status == pb.Status_SURVIVED {
				sample = append(sample, patch{file, m})
			}
		}
	}
	slices.SortFunc(sample, func(a, b patch) int { return cmp.Compare(a.mutant.Id, b.mutant.Id) })
	sample = sample[:min(len(sample), 16)]
	var g errgroup.Group
	g.SetLimit(workers)
	began := time.Now()
	for _, p := range sample {
		g.Go(func() error {
			patched := filepath.Join(b.dir, "patches", p.mutant.Id)
			write(patched, string(mutate.Apply(p.file.Source, p.mutant)))
			check(gocmd.Overlay{filepath.Join(dir, p.file.Path): patched}.Write(patched + ".json"))
			cmd := exec.Command("go", "test", "-vet=off", "-failfast", "-timeout=10s", "-overlay="+patched+".json", "./"+path.Dir(p.file.Path))
			cmd.Dir = dir
			if out, _ := cmd.CombinedOutput(); strings.Contains(string(out), " failed]") { // a kill is an error too
				return fmt.Errorf("mutant %s does not build:\n%s", p.mutant.Id, out)
			}
			return nil
		})
	}
	check(g.Wait())
	return float64(len(sample)) / time.Since(began).Seconds()
}

func (b *bench) diff(dir string) string {
	affected := "./" + path.Dir(path.Dir(b.edited(dir)[0])) + "/..."
	b.mutcone(dir, "plan") // as on a machine that has seen the base
	ours, theirs := b.medians(
		func() measured { b.chill(dir); return b.mutcone(dir, "run", "--diff", "HEAD", "--no-cache") },
		func() measured { b.chill(dir); return b.exec(dir, "go", "test", "-count=1", affected) })
	return fmt.Sprintf("%.0f mutants in %s%s", ours.judged(), ours.against(theirs, "go test"), ours.phases())
}

func (b *bench) cached(dir string) string {
	b.mutcone(dir, "run")
	b.exec(dir, "go", "test", "./...")
	ours, theirs := b.medians(
		func() measured { return b.mutcone(dir, "run") },
		func() measured { return b.exec(dir, "go", "test", "./...") })
	return ours.against(theirs, "cached go test")
}

func (b *bench) estimate(dir string) string {
	return b.againstList(dir, "run", "--estimate")
}

func (b *bench) plan(dir string) string {
	return "cold " + b.againstList(dir, "plan", "--no-cache") + "\n\twarm " + b.againstList(dir, "plan")
}

func (b *bench) againstList(dir string, args ...string) string {
	b.mutcone(dir, args...)
	ours, theirs := b.medians(
		func() measured { return b.mutcone(dir, args...) },
		func() measured { return b.exec(dir, "go", "list", "-deps", "-test", "./...") })
	return ours.against(theirs, "go list")
}

func (b *bench) gremlins(dir string) string {
	check(os.Setenv("GOBIN", b.dir))
	b.exec(b.dir, "go", "install", "github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0")
	b.chill(dir)
	// Its default timeout is too short for a compile, and would count as a verdict.
	theirs := b.exec(dir, filepath.Join(b.dir, "gremlins"), "unleash", "--workers", strconv.Itoa(workers), "--timeout-coefficient", "20")
	count := sum(`(?:Killed|Lived|Timed out): (\d+)`, theirs.stdout)
	b.chill(dir)
	ours := b.mutcone(dir, "run", "--no-cache", "--mutators", "arithmetic,comparison,increment,unary")
	return fmt.Sprintf("%.0f mutants in %.2f s; gremlins %.0f in %.1f s; %.0fx its rate",
		ours.judged(), ours.seconds, count, theirs.seconds, ours.judged()/ours.seconds/(count/theirs.seconds))
}

func (b *bench) reports(dir string) string {
	b.mutcone(dir, "run")
	return b.formats(dir)
}

func (b *bench) formats(dir string) string {
	var times []string
	for format := range strings.FieldsSeq("text line findings json stryker html markdown github sarif codeclimate junit") {
		m := b.mutcone(dir, "report", "view", "--format", format)
		times = append(times, fmt.Sprintf("%s %.2f s", format, m.seconds))
	}
	return strings.Join(times, ", ")
}

func (b *bench) memory(dir string) string {
	m := b.mutcone(dir, "run", "--no-cache")
	return fmt.Sprintf("%.0f mutants, %.0f reached, in %.1f s; largest process %d MiB%s\n\t%s",
		sum(`(\d+) tested`, m.stdout), m.judged(), m.seconds, m.memory>>20, m.phases(), b.formats(dir))
}

// bazel prints the rules' own benchmark, which is skipped where Bazel is not set up.
func (b *bench) bazel(dir string) string {
	out := b.exec(dir, "go", "test", "github.com/mutcone/mutcone/rules/tests", "-timeout=1h", "-v", "-run=^$", "-bench=Diff", "-benchtime="+strconv.Itoa(b.repeats)+"x")
	return "\n\t" + strings.ReplaceAll(strings.TrimSpace(out.stdout), "\n", "\n\t")
}
