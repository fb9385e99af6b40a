package gotool

import (
	"flag"
	"os/exec"
	"runtime"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

var corpus = flag.String("corpus", "", "a module whose every package TestCorpus instruments and compiles")

// TestCorpus shows that a large body of code compiles with every variant of every default mutator in it.
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus DIR")
	}
	o, dir := Options{Root: *corpus, Dir: *corpus, Tests: "own", Parallel: runtime.GOMAXPROCS(0)}, t.TempDir()
	env, err := gocmd.ReadEnv(t.Context(), o.Dir)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := loadPackages(t.Context(), o, env, dir)
	if err != nil {
		t.Fatal(err)
	}
	subjects, err := plant(t.Context(), o, loaded, mutate.Options{AllVariants: true}, nil)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, s := range subjects {
		c := s.catalogue
		counts["sites"] += int(c.Sites)
		for _, file := range c.Files {
			for _, m := range file.Mutants {
				if m.Switch != nil {
					counts["switched"]++
				} else {
					counts[m.Verdict.Reason]++
				}
			}
		}
	}
	t.Log(len(subjects), "packages:", counts)
	b, err := newBuilder(o.Root, dir, env, subjects)
	if err != nil {
		t.Fatal(err)
	}
	// Exporting compiles without linking.
	build := exec.CommandContext(t.Context(), "go", "list", "-export", "-f=", "-overlay", b.overlay, "-gcflags=-N -l -dwarf=false", "./...")
	build.Dir = *corpus
	if out, err := build.CombinedOutput(); err != nil || counts["switched"] == 0 {
		t.Errorf("%v\n%s", err, out)
	}
}
