package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A release is a real change to an application. The module proxy serves no single commits, so it is from one version to the next.
type release struct {
	name, module, base, head string
	// failing names the tests that fail in either version as the proxy serves it, or for the root user.
	failing []string
}

var releases = []release{
	{"yq-4.53", "github.com/mikefarah/yq/v4", "v4.53.4", "v4.53.5", []string{"TestFormatStringFromFilename"}},
	{"yq-4.54", "github.com/mikefarah/yq/v4", "v4.54.2", "v4.54.3", []string{
		"TestJSONScenarios", "TestParseSnippet", "TestYamlFormatScenarios",
		"TestTraversePathOperatorScenarios", "TestTraversePathOperatorAlignedToSpecScenarios",
		"TestMultiPrinterWriterRespectsNonRootWritePermissions", // It needs the rights that root must drop for doublestar's tests.
	}},
	{"shfmt", "mvdan.cc/sh/v3", "v3.14.0", "v3.14.1", []string{"TestRunnerRun"}},
}

// release is a repository whose working tree is the later version. It has a recording of the earlier one.
func (b *bench) release(r release) subject {
	return subject{r.name, sync.OnceValue(func() string {
		dir, git := filepath.Join(b.dir, "subjects", r.name), filepath.Join(b.dir, r.name+".git")
		b.download(r.module+"@"+r.base, dir)
		disable(dir, r.failing)
		b.commit(dir)
		b.exec(dir, "go", "test", "./...")
		b.exec(dir, filepath.Join(b.dir, "mutcone"), "record", "-o", dir+".reports")
		check(os.Rename(filepath.Join(dir, ".git"), git))
		b.download(r.module+"@"+r.head, dir)
		disable(dir, r.failing)
		check(os.Rename(git, filepath.Join(dir, ".git")))
		b.exec(dir, "git", "add", "-AN")
		b.exec(dir, "go", "test", "./...") // warms any new dependency
		return dir
	})}
}

// disable renames tests, so that go test and mutcone both leave them out, and neither needs a flag.
func disable(dir string, tests []string) {
	check(filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, "_test.go") {
			code := string(must(os.ReadFile(name)))
			for _, test := range tests {
				code = strings.Replace(code, "\nfunc "+test+"(", "\nfunc disabled"+test+"(", 1)
			}
			write(name, code)
		}
		return err
	}))
}

// pullRequest times a diff run, with the recording and without, against go test of the changed packages and of all that depend on them.
func (b *bench) pullRequest(dir string, flags ...string) string {
	var changed []string
	for _, name := range b.edited(dir) {
		changed = append(changed, "./"+path.Dir(name))
	}
	dependants := b.dependants(dir, changed)
	diffRun := func(reports string) func() measured {
		return func() measured {
			b.chill(dir)
			return b.mutcone(dir, append([]string{"run", "--diff=HEAD", "--no-cache", "-o", reports}, flags...)...)
		}
	}
	goTest := func(packages []string) func() measured {
		return func() measured {
			b.chill(dir)
			return b.exec(dir, "go", slices.Concat([]string{"test", "-count=1"}, packages)...)
		}
	}
	recorded, own := b.medians(diffRun(dir+".reports"), goTest(changed))
	unrecorded, all := b.medians(diffRun(dir+".unrecorded"), goTest(dependants))
	ratios := func(ours measured) string {
		return fmt.Sprintf("%.0f mutants in %.2f s; %.2fx go test of the changed packages, %.2fx of all%s",
			ours.judged(), ours.seconds, ours.seconds/own.seconds, ours.seconds/all.seconds, ours.phases())
	}
	return fmt.Sprintf("go test of the %d changed packages %.2f s, of all %d that depend on them %.2f s\n\twith a recording: %s\n\twithout: %s",
		len(changed), own.seconds, len(dependants), all.seconds, ratios(recorded), ratios(unrecorded))
}

// dependants returns the packages whose tests link one of some packages.
func (b *bench) dependants(dir string, packages []string) (found []string) {
	imported := strings.Fields(b.exec(dir, "go", slices.Concat([]string{"list"}, packages)...).stdout)
	for line := range strings.Lines(b.exec(dir, "go", "list", "-test", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").stdout) {
		linked := strings.Fields(line)
		tested, isBinary := strings.CutSuffix(linked[0], ".test")
		if isBinary && slices.ContainsFunc(linked, func(name string) bool { return slices.Contains(imported, name) }) {
			found = append(found, tested)
		}
	}
	return found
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
