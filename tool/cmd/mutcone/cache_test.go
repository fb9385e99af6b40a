package main

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

var (
	cacheSeed  = flag.Uint64("cache.seed", 1, "seed of TestCacheAgainstEdits")
	cacheEdits = flag.Int("cache.edits", 0, "make this many further random edits, each checked against an uncached run")
)

// switchboard is testdata/switches.txtar: a module where each function has one mutant, which the tests kill only while
// the switch of that name is on. In the files, {Name} stands for true or false.
type switchboard struct {
	*testing.T
	dir     string
	archive *txtar.Archive
	on      map[string]bool
}

var switches = strings.Fields(`Assertion Sibling Imported Dependency Embedded Testdata Elsewhere Outside Listed Variable Tag Short
	Source Dependant Early EarlyVariable Child Detour`)

func (b *switchboard) write() {
	files := map[string]string{}
	for _, file := range b.archive.Files {
		text := string(file.Data)
		for _, name := range switches {
			text = strings.ReplaceAll(text, "{"+name+"}", fmt.Sprint(b.on[name]))
		}
		files[file.Name] = text
	}
	listed := filepath.Join(b.dir, "repo", "core", "testdata", "listed", "new")
	if err := os.RemoveAll(listed); err != nil {
		b.Fatal(err)
	}
	if b.on["Listed"] {
		files["repo/core/testdata/listed/new"] = ""
	}
	for name, text := range files {
		path := filepath.Join(b.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
}

// mutcone returns the report that a command prints, as JSON and by function, and its score line.
func (b *switchboard) mutcone(args ...string) (report string, killed map[string]bool, score string) {
	b.Helper()
	if args = append(args, "--format=json"); args[0] == "run" {
		args = append(args, "--", fmt.Sprint("-short=", b.on["Short"]), fmt.Sprint("-tags=is", b.on["Tag"]))
	}
	cmd := exec.CommandContext(b.Context(), "mutcone", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = filepath.Join(b.dir, "repo"), &stderr
	cmd.Env = append(os.Environ(), "GOWORK=off", "OUTSIDE="+filepath.Join(b.dir, "outside.txt"),
		fmt.Sprint("VARIABLE=", b.on["Variable"]), fmt.Sprint("EARLY_VARIABLE=", b.on["EarlyVariable"]))
	out, err := cmd.Output()
	parsed := &pb.Report{}
	if err == nil {
		err = protojson.Unmarshal(out, parsed)
	}
	if err != nil {
		b.Fatalf("mutcone %s: %v\n%s", args, err, &stderr)
	}
	killed = map[string]bool{}
	for _, file := range parsed.Files {
		for _, m := range file.Mutants {
			killed[m.Function] = m.Verdict.Status == pb.Status_KILLED
		}
	}
	return string(out), killed, stderr.String()
}

func (b *switchboard) check(after, pattern string) (report, score string) {
	b.Helper()
	b.write()
	report, killed, score := b.mutcone("run", pattern)
	want := maps.Clone(b.on)
	if pattern != "./..." {
		maps.DeleteFunc(want, func(name string, _ bool) bool {
			_, tested := killed[name]
			return !tested && name != after
		})
	}
	if !maps.Equal(killed, want) {
		b.Fatalf("after %s:\nkilled %v\nwant   %v", after, killed, want)
	}
	return report, score
}

func (b *switchboard) checkUncached(cached string, shards int) {
	b.Helper()
	fresh, _, _ := b.mutcone("run", "--no-cache", "-o", b.TempDir())
	if fresh != cached {
		b.Fatalf("cached:\n%s\nuncached:\n%s", cached, fresh)
	}
	dir := b.TempDir()
	for i := range shards {
		b.mutcone("run", "--no-cache", "-o", dir, "--shard", fmt.Sprint(i, "/", shards))
	}
	if merged, _, _ := b.mutcone("report", "merge", "-o", dir); merged != fresh {
		b.Fatalf("%d shards:\n%s\none run:\n%s", shards, merged, fresh)
	}
}

func TestCacheAgainstEdits(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/switches.txtar")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(*cacheSeed, 0))
	b := &switchboard{T: t, dir: t.TempDir(), archive: archive, on: map[string]bool{}}
	for _, name := range switches {
		b.on[name] = r.IntN(2) == 0
	}
	b.check("the first run", "./...")
	if _, score := b.check("no edit", "./..."); !strings.Contains(score, "18 cached, 0 tested") {
		t.Errorf("after no edit: %s", score)
	}
	// For speed, each of these runs only the package with the verdict that must change.
	packages := map[string]string{"Source": "./app", "Early": "./early", "EarlyVariable": "./early", "Child": "./child"}
	for _, i := range r.Perm(len(switches)) {
		name := switches[i]
		b.on[name] = !b.on[name]
		b.check(name, cmp.Or(packages[name], "./core"))
	}
	b.check("all the edits", "./...")
	b.on["Child"] = !b.on["Child"]
	report, score := b.check("Child", "./...")
	if !strings.Contains(score, "15 cached, 3 tested") {
		t.Errorf("only the tests that read out of the log's sight should run again: %s", score)
	}
	b.checkUncached(report, 2)
	for range *cacheEdits {
		var names []string
		for range 1 + r.IntN(2) {
			name := switches[r.IntN(len(switches))]
			b.on[name], names = !b.on[name], append(names, name)
		}
		report, _ = b.check(fmt.Sprint(names), "./...")
		b.checkUncached(report, 1+r.IntN(4))
	}
}
