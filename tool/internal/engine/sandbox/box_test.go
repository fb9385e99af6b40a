//go:build unix

package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func newTestBox(tb testing.TB, root string, kernel Kernel) *Box {
	tb.Helper()
	scratch, err := NewScratch("")
	if err != nil {
		tb.Fatal(err)
	}
	s, err := New(tb.Context(), Config{Root: resolved(root), Scratch: scratch, Kernel: kernel})
	if err != nil {
		tb.Fatal(err)
	}
	b, err := s.NewBox()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if b.Close(); scratch.Close() != nil {
			tb.Error("the scratch folder stays")
		}
	})
	return b
}

func (b *Box) run(tb testing.TB, needs Needs, args ...string) string {
	tb.Helper()
	var out bytes.Buffer
	if err := b.Prepare(tb.Context(), needs); err != nil {
		tb.Fatal(err)
	}
	p, err := b.Start(Command{Args: args, Dir: ".", Env: os.Environ(), Output: &out})
	if err != nil {
		tb.Fatal(err)
	}
	<-p.Quiet
	if _, err := p.End(); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

// Whatever one process does to its copy of the checkout and its HOME, the next finds them as they really are.
func TestEachProcessStartsAfresh(t *testing.T) {
	const fill = `mkdir -p a/b .c; for f in x a/x a/b/x .c/x; do echo $f > $f; done; ln -s a/x link; chmod 600 x`
	const describe = `for top in . ~/.c/; do (cd $top && find -L . -type f -exec cksum {} + | sort && find -L . -perm -040 | sort); done`
	root, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	outside := func(script string) string {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = root
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	want := outside(fill + "; (cd; " + fill + "); " + describe)
	paths := []string{"x", "a", "a/x", "a/b", "a/b/x", "link", "new", "a/new", ".c", "~/.c", "~/.c/x", "~/.c/new", `"$PWD"`}
	verbs := []string{"rm -rf %s # %s", "echo more >> %s # %s", "chmod 0 %s # %s", "mkdir %s # %s", "mv %s %s", "ln %s %s", `ln -sfn "$PWD"/%s %s`}
	for _, kernel := range []Kernel{Detect(), {Landlock: Detect().Landlock}, {}} {
		b, rng := newTestBox(t, root, kernel), rand.New(rand.NewPCG(1, 2))
		for range 40 {
			var script []string
			for range 1 + rng.IntN(4) {
				script = append(script, fmt.Sprintf(verbs[rng.IntN(len(verbs))], paths[rng.IntN(len(paths))], paths[rng.IntN(len(paths))]))
			}
			b.run(t, Needs{Copy: true}, "sh", "-c", strings.Join(script, "\n"))
			if got := b.run(t, Needs{Copy: true}, "sh", "-c", describe); got != want {
				t.Fatalf("%+v, after %q:\n%s\nwant\n%s", kernel, script, got, want)
			}
		}
		if got := outside(describe); got != want || !strings.Contains(want, "./a/b/x") {
			t.Fatalf("%+v changed the real files:\n%s\nwant\n%s", kernel, got, want)
		}
	}
}

func TestALinkInPlaceOfTheTempFolderIsNotFollowed(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "kept"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, kernel := range []Kernel{Detect(), {}} {
		b := newTestBox(t, root, kernel)
		b.run(t, Needs{SharedTemp: true}, "sh", "-c", `rmdir "$TMPDIR" && ln -s "$0" "$TMPDIR"`, root)
		if got := b.run(t, Needs{}, "sh", "-c", `touch "$TMPDIR/new"; ls "$TMPDIR"; ls "$0"`, root); got != "new\nkept\n" {
			t.Errorf("%+v: %s", kernel, got)
		}
	}
}

// BenchmarkStart gives the cost of a process that writes one file, against the same outside any sandbox.
func BenchmarkStart(b *testing.B) {
	for _, files := range []int{10, 20_000} {
		root := b.TempDir()
		for i := range files {
			name := filepath.Join(root, fmt.Sprint(i/100), fmt.Sprint(i))
			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(fmt.Sprint(files, "/bare"), func(b *testing.B) {
			for b.Loop() {
				if err := exec.Command("touch", filepath.Join(root, "new")).Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
		for name, kernel := range map[string]Kernel{"monitor": Detect(), "no monitor": {Landlock: Detect().Landlock}} {
			b.Run(fmt.Sprint(files, "/", name), func(b *testing.B) {
				box := newTestBox(b, root, kernel)
				box.run(b, Needs{Copy: true}, "true")
				for b.Loop() {
					box.run(b, Needs{Copy: true}, "touch", "new")
				}
			})
		}
	}
}
