// Command bench times mutcone against plain go test and gremlins, on pinned modules and generated
// ones. Every figure is a ratio from this one run. See docs/performance.md.
//
//	go run ./tool/bench [-only REGEX]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

var pinned = []string{
	"github.com/Masterminds/semver/v3@v3.5.0",
	"github.com/spf13/pflag@v1.1.0",
	"github.com/google/uuid@v1.6.0",
	"github.com/bmatcuk/doublestar/v4@v4.10.7",
}

// bench is one run of the benchmark.
type bench struct {
	dir     string // holds the programs and the subjects
	only    *regexp.Regexp
	repeats int
}

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "run only the cases that match, such as 'diff' or 'full/semver'")
	repeats := flag.Int("repeats", 3, "how many runs a short timing is the median of")
	flag.Parse()
	b := &bench{only: must(regexp.Compile(*only)), repeats: *repeats, dir: must(os.MkdirTemp("", "mutcone-bench-"))}
	defer func() { check(sandbox.RemoveAll(b.dir)) }()
	b.exec(".", "go", "build", "-o", b.dir+string(filepath.Separator), "github.com/mutcone/mutcone/tool/cmd/mutcone")

	for _, module := range pinned {
		s := b.pinned(module)
		b.run("full", s, b.full)
		b.run("diff", s, b.diff)
		b.run("survivors", s, b.survivors)
		b.run("cached", s, b.cached)
		b.run("estimate", s, b.estimate)
		b.run("plan", s, b.plan)
	}
	for _, r := range releases {
		s := b.release(r)
		b.run("changed-lines", s, func(dir string) string { return b.pullRequest(dir, "--test-changes=off") })
		// Each release also edits old tests, and comparing those with the base takes far longer than the changed lines.
		b.run("pull-request", s, func(dir string) string { return b.pullRequest(dir) })
	}
	b.run("gremlins", b.pinned(pinned[0]), b.gremlins)
	b.run("reports", b.pinned(pinned[1]), b.reports)
	for _, packages := range []int{200, 2000} {
		s := b.monorepo(packages)
		b.run("diff", s, b.diff)
		b.run("estimate", s, b.estimate)
		b.run("plan", s, b.plan)
	}
	b.run("memory", b.wide(), b.memory)
	b.run("bazel", subject{name: "shop", open: func() string { return "." }}, b.bazel)
}

func (b *bench) run(name string, s subject, measure func(dir string) string) {
	if name += "/" + s.name; b.only.MatchString(name) {
		fmt.Printf("%-22s %s\n", name, measure(s.open()))
	}
}

// must and check panic rather than exit, so that main still removes its folder.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
