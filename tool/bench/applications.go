package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// releases are real changes to applications. The module proxy serves no single commits, so each is from one release to the next.
var releases = []struct{ module, base, head string }{
	{"github.com/mikefarah/yq/v4", "v4.53.4", "v4.53.5"},
	{"github.com/mikefarah/yq/v4", "v4.54.2", "v4.54.3"},
}

// release is a repository whose working tree is the later release. It has a recording of the earlier one.
func (b *bench) release(module, base, head string) subject {
	name := path.Base(path.Dir(module)) + "-" + head
	return subject{name, sync.OnceValue(func() string {
		dir, git := filepath.Join(b.dir, "subjects", name), filepath.Join(b.dir, name+".git")
		b.download(module+"@"+base, dir)
		b.commit(dir)
		b.exec(dir, "go", "test", "./...")
		b.exec(dir, filepath.Join(b.dir, "mutcone"), "record", "-o", dir+".reports")
		check(os.Rename(filepath.Join(dir, ".git"), git))
		b.download(module+"@"+head, dir)
		check(os.Rename(git, filepath.Join(dir, ".git")))
		b.exec(dir, "git", "add", "-AN")
		b.exec(dir, "go", "vet", "./...") // warms any new dependency
		return dir
	})}
}

// pullRequest times a diff run against go test of the changed packages, and of all that go test's own cache does not spare.
func (b *bench) pullRequest(dir string) string {
	var changed []string
	for _, name := range b.edited(dir) {
		changed = append(changed, "./"+path.Dir(name))
	}
	var lines []string
	for _, flags := range [][]string{{"--test-changes=off"}, {"--test-changes=off", "--static"}} {
		ours, theirs := b.medians(
			func() measured {
				b.chill(dir)
				return b.mutcone(dir, slices.Concat([]string{"run", "--diff=HEAD", "--no-cache", "-o", dir + ".reports"}, flags)...)
			},
			func() measured { b.chill(dir); return b.exec(dir, "go", append([]string{"test"}, changed...)...) })
		lines = append(lines, fmt.Sprintf("%s: %.0f mutants in %s%s", strings.Join(flags, " "), ours.judged(), ours.against(theirs, "go test"), ours.phases()))
	}
	b.exec(dir, "go", "test", "./...")
	b.chill(dir)
	return fmt.Sprintf("%s\n\tgo test of all that depend on the change: %.2f s", strings.Join(lines, "\n\t"), b.exec(dir, "go", "test", "./...").seconds)
}

// survivors times the retest of what a diff run missed, against go test, after an edit to a test file.
func (b *bench) survivors(dir string) string {
	folder := path.Dir(b.edited(dir)[0])
	tests := must(filepath.Glob(filepath.Join(dir, folder, "*_test.go")))[0]
	original := string(must(os.ReadFile(tests)))
	defer write(tests, original)
	b.mutcone(dir, "run", "--diff", "HEAD", "--no-cache")
	edits := 0
	edit := func() {
		edits++
		write(tests, fmt.Sprintf("%s\nfunc TestEdit%d%d(t *testing.T) {}\n", original, os.Getpid(), edits))
	}
	ours, theirs := b.medians(
		func() measured { edit(); return b.mutcone(dir, "run", "--survivors", "--no-store") },
		func() measured { edit(); return b.exec(dir, "go", "test", "./"+folder) })
	return fmt.Sprintf("%.0f mutants in %s%s", ours.judged(), ours.against(theirs, "go test"), ours.phases())
}
