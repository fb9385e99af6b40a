package render

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/needs"
)

func TestGitAppliesAnyPatch(t *testing.T) {
	git, dir := needs.Program(t, "git"), t.TempDir()
	pieces := []string{"a", "b\n", "b\n", "\r\n", "\n", "é "}
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := func(n int) (s string) {
			for range n {
				s += pieces[random.IntN(len(pieces))]
			}
			return s
		}
		head, old, tail := "package p\n"+text(random.IntN(12)), "x"+text(random.IntN(4)), text(random.IntN(12))
		file := &pb.File{Path: []string{"a.go", "a b é.go"}[seed%2], Source: []byte(head + old + tail)}
		m := &pb.Mutant{Start: uint32(len(head)), End: uint32(len(head + old)), Replacement: text(random.IntN(3))}
		if err := os.WriteFile(filepath.Join(dir, file.Path), file.Source, 0o600); err != nil {
			t.Fatal(err)
		}
		apply := exec.CommandContext(t.Context(), git, "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn")
		apply.Dir, apply.Stdin, apply.Env = dir, bytes.NewReader(Patch(file, m)), slices.Concat(os.Environ(), []string{"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir)})
		out, err := apply.CombinedOutput()
		if got, _ := os.ReadFile(filepath.Join(dir, file.Path)); err != nil || string(got) != head+m.Replacement+tail {
			t.Fatalf("seed %d: %v %s\n%q\ngave %q", seed, err, out, Patch(file, m), got)
		}
	}
}
