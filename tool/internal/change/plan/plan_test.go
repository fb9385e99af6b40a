package plan_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/driver/recorder"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

var update = flag.Bool("update", false, "rewrite the expected plans in testdata")

var uncommitted = snapshot.Range{Base: "HEAD", Head: snapshot.Worktree, MergeBase: true}

// TestCases reads testdata/TOPIC.txtar. Its files are the first commit, except those named "case: NAME".
// Each of those holds edits to that commit, one to a line, then a blank line, then the exact plan:
//
//	PATH: OLD => NEW    replaces text; with no OLD it appends, and makes the file if need be. ⏎ is a line break
//	rm PATH
//	mv PATH PATH
//
// In a topic that starts with "recorded", the tests of the first commit are really run, and the plans use that recording.
func TestCases(t *testing.T) {
	names, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			files := gittest.Files{"go.mod": "module m\n\ngo 1.22\n"}
			for _, file := range archive.Files {
				if !strings.HasPrefix(file.Name, "case: ") {
					files[file.Name] = string(file.Data)
				}
			}
			repo := gittest.New(t, files)
			var offer record.Offer
			if strings.HasPrefix(filepath.Base(name), "recorded") {
				offer.Recording = recordTests(t, repo)
			}
			for i, file := range archive.Files {
				if name, ok := strings.CutPrefix(file.Name, "case: "); ok {
					t.Run(name, func(t *testing.T) { archive.Files[i].Data = runCase(t, repo, files, string(file.Data), offer) })
				}
			}
			if *update {
				if err := os.WriteFile(name, txtar.Format(archive), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func recordTests(t *testing.T, repo gittest.Repo) *pb.Recording {
	t.Helper()
	env, err := gocmd.ReadEnv(t.Context(), repo.Root)
	if err != nil {
		t.Fatal(err)
	}
	if !testenv.Kernel(env).Monitor {
		t.Skip("the expected plans are those of a system that shows every file that a test reads")
	}
	result, err := recorder.Record(t.Context(), recorder.Options{Repo: repo.Repo, Planner: plan.New(repo.Repo, plan.Options{}), Env: env, Parallel: 2})
	if err != nil {
		t.Fatal(err)
	} else if len(result.Broken) > 0 {
		t.Fatal(result.Broken)
	}
	return result.Recording
}

func runCase(t *testing.T, repo gittest.Repo, files gittest.Files, text string, offer record.Offer) (updated []byte) {
	script, want, _ := strings.Cut(strings.TrimSpace(text)+"\n", "\n\n")
	edited, undo := gittest.Files{}, gittest.Files{}
	set := func(name, content string) { edited[name], undo[name] = content, files[name] }
	for line := range strings.Lines(script) {
		switch words := strings.Fields(line); words[0] {
		case "rm":
			set(words[1], "")
		case "mv":
			set(words[1], "")
			set(words[2], files[words[1]])
		default:
			name, edit, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n"), ":")
			old, replacement, _ := strings.Cut(edit, " =>")
			old, replacement = strings.TrimPrefix(old, " "), strings.TrimPrefix(replacement, " ")
			content, ok := edited[name]
			if !ok {
				content = files[name]
			}
			if old == "" {
				set(name, content+replacement+"\n")
			} else if set(name, strings.Replace(content, old, replacement, 1)); !strings.Contains(content, old) {
				t.Fatalf("%s lacks %q", name, old)
			}
		}
	}
	repo.Write(edited)
	defer repo.Write(undo)
	got := describe(planWith(t, repo, uncommitted, plan.Options{}, offer))
	if got != want && !*update {
		t.Errorf("the plan is\n%swant\n%s", got, want)
	}
	return []byte(strings.TrimSpace(script) + "\n\n" + got)
}

// planThreeWays returns the plan after checking that it is the same uncached, cold and warm.
func planThreeWays(t *testing.T, repo gittest.Repo, r snapshot.Range, options plan.Options) *pb.Plan {
	t.Helper()
	return planWith(t, repo, r, options, record.Offer{})
}

func planWith(t *testing.T, repo gittest.Repo, r snapshot.Range, options plan.Options, offer record.Offer) *pb.Plan {
	t.Helper()
	cache := t.TempDir()
	var first *pb.Plan
	for _, options.CacheDir = range []string{"", cache, cache} {
		planner := plan.New(repo.Repo, options)
		planner.UseRecording(func() record.Offer { return offer })
		planned, err := planner.Plan(t.Context(), r)
		if err == nil {
			err = planner.Save()
		}
		if err != nil {
			t.Fatal(err)
		}
		if first == nil {
			first = planned
		} else if !proto.Equal(first, planned) {
			t.Fatalf("uncached, the plan is\n%v\nand cached\n%v", first, planned)
		}
	}
	return first
}

func describe(planned *pb.Plan) string {
	var out strings.Builder
	for _, target := range planned.Selected {
		for _, reason := range target.Reasons {
			fmt.Fprintf(&out, "%s: %s\n", reason.Rule, strings.Join(reason.Path, " > "))
			if reason.Kept != "" {
				fmt.Fprintf(&out, "  kept: %s\n", reason.Kept)
			}
		}
	}
	for _, gap := range planned.Discovery {
		fmt.Fprintf(&out, "gap: %s\n", gap.Path)
	}
	if out.Len() == 0 {
		return "nothing\n"
	}
	return out.String()
}

func expect(t *testing.T, planned *pb.Plan, want ...string) {
	t.Helper()
	if got, want := describe(planned), strings.Join(want, "\n")+"\n"; got != want {
		t.Errorf("the plan is\n%swant\n%s", got, want)
	}
}
