package gotool

import (
	"flag"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
)

var corpus = flag.String("corpus", "", "a module whose every package TestCorpus instruments and compiles")

// TestCorpus shows that a large body of code compiles with every variant of every default mutator in it.
func TestCorpus(t *testing.T) {
	if *corpus == "" {
		t.Skip("needs -corpus DIR")
	}
	r := &runner{Options: Options{Root: *corpus, Dir: *corpus, Tests: "own", Parallel: runtime.GOMAXPROCS(0)}}
	if err := r.load(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := r.mutate(t.Context(), mutate.Options{AllVariants: true}); err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for _, c := range r.catalogues() {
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
	t.Log(len(r.subjects), "packages:", counts)
	dir := t.TempDir()
	overlays, err := r.writeSources(filepath.Join(dir, "src"))
	if err == nil {
		err = overlays.of(r.graph.Subjects, r.Root).Write(filepath.Join(dir, "overlay.json"))
	}
	if err != nil {
		t.Fatal(err)
	}
	// Exporting compiles without linking.
	build := exec.CommandContext(t.Context(), "go", "list", "-export", "-f=", "-overlay", filepath.Join(dir, "overlay.json"), "-gcflags=-N -l -dwarf=false", "./...")
	build.Dir = *corpus
	if out, err := build.CombinedOutput(); err != nil || counts["switched"] == 0 {
		t.Errorf("%v\n%s", err, out)
	}
}
