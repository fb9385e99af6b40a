package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

var weakenings = flag.Uint64("weakenings", 3, "how many random changes to hold against two full runs")

// weaken makes one random change that tests are the worse for.
func weaken(random *rand.Rand, files gittest.Files) {
	pick := func(pattern string) string {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
			return files[name] == "" || !regexp.MustCompile(pattern).MatchString(name)
		})
		if len(names) == 0 {
			return "go.mod" // which none of the edits below matches
		}
		return names[random.IntN(len(names))]
	}
	replaceOne := func(name, pattern, replacement string) {
		re, text := regexp.MustCompile(pattern), files[name]
		if found := re.FindAllStringIndex(text, -1); found != nil {
			at := found[random.IntN(len(found))]
			files[name] = text[:at[0]] + re.ReplaceAllString(text[at[0]:at[1]], replacement) + text[at[1]:]
		}
	}
	switch test := pick(`_test\.go$`); random.IntN(7) {
	case 0:
		replaceOne(test, `\tcheck\.\w+\(.*\n`, "\t_ = check.True\n")
	case 1:
		replaceOne(test, `check\.Equal\(t, (.*), \w+\)`, "check.True(t, $1 >= 0)")
	case 2:
		replaceOne(test, `func Test`, "func unused")
	case 3:
		replaceOne(test, `\*testing\.T\) \{`, "$0\n\tt.Skip()")
	case 4:
		replaceOne("internal/check/check.go", `t\.Errorf`, "t.Logf")
	case 5:
		if data := pick(`testdata/`); data != "go.mod" {
			files[data] = ""
		}
	case 6:
		replaceOne(test, `\Apackage`, "//go:build never\n\npackage")
	}
}

func TestLostKillsAreTheDifferenceOfFullRuns(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	if err != nil {
		t.Fatal(err)
	}
	base := gittest.Files{"mutcone.yaml": "run: {exclude: [^internal/]}\n"}
	for _, file := range archive.Files {
		base[file.Name] = string(file.Data)
	}
	repo := gittest.New(t, base)
	run := func(args ...string) (*pb.Report, map[string]*pb.Mutant) {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "mutcone", append([]string{"run", "--format=json"}, args...)...)
		cmd.Dir, cmd.Stderr = repo.Root, &stderr
		report := &pb.Report{}
		if out, err := cmd.Output(); err != nil || protojson.Unmarshal(out, report) != nil {
			t.Fatalf("mutcone run %v: %v\n%s", args, err, &stderr)
		}
		byID := map[string]*pb.Mutant{}
		for _, file := range report.Files {
			for _, m := range file.Mutants {
				byID[m.Id] = m
			}
		}
		return report, byID
	}
	_, before := run() // This leaves the base's report.

	lostInAll := 0
	for seed := range *weakenings {
		random, files := rand.New(rand.NewPCG(seed, 1)), maps.Clone(base)
		for range 2 + random.IntN(2) {
			weaken(random, files)
		}
		if seed%2 == 1 { // Source changes too, and moves the old lines down.
			files["money/money.go"] = strings.Replace(files["money/money.go"], "// Percent", "type Currency int\n\n// Percent", 1)
		}
		repo.Write(files)
		_, after := run("--no-cache", "-o", t.TempDir())
		var want []string
		for id, m := range after {
			if merge.Detected(before[id].GetVerdict()) && gate.IsMissed(m.Verdict.Status) {
				want = append(want, id)
			}
		}
		slices.Sort(want)
		lostInAll += len(want)

		for stored, args := range map[bool][]string{true: nil, false: {"--no-cache"}} {
			report, mutants := run(append(args, "--diff=main")...)
			var got []string
			for id, m := range mutants {
				if gate.IsMissed(m.Verdict.Status) && m.BaseKiller != nil {
					got = append(got, id)
				} else if !merge.Detected(m.Verdict) {
					got = append(got, fmt.Sprint(id, " ", m.Verdict.Status))
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) || report.Diff.Comparison.GetStoredBase() != stored && len(want) > 0 {
				t.Errorf("seed %d, stored base %t: got %v\nwant %v\n%v\n%s", seed, stored, got, want, report.Diff, repo.Git("diff"))
			}
		}
		repo.Write(base)
	}
	if t.Logf("%d lost kills", lostInAll); lostInAll == 0 {
		t.Error("no change lost a kill, so nothing was checked")
	}
}
