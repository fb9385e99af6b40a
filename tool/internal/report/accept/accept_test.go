package accept

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/needs"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

func written(t *testing.T, l List) string {
	t.Helper()
	var out bytes.Buffer
	if err := l.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func id(n int) string { return fmt.Sprintf("%014x", n) }

func TestAFileAsPeopleSaveIt(t *testing.T) {
	list := List{
		id(1): {ID: id(1), Path: "a b/\"c\n.go", Mutator: "numbers", Reason: "# not a comment", Comments: []string{"# mine"}, Line: 4},
		id(2): {ID: id(2), Path: "é.go", Function: "T.M", Mutator: "branch/all", Reason: "two words", Line: 5},
		"":    {Comments: []string{"# the end"}},
	}
	clean := written(t, list)
	if got, err := Parse([]byte(clean)); err != nil || !reflect.DeepEqual(got, list) {
		t.Fatalf("%v, %v", got, err)
	}
	for _, variant := range []string{
		"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n\n"), strings.TrimSpace(clean),
		strings.Replace(clean, "# the end", id(2)+"\té.go  T.M branch/all again\n# the end", 1),
	} {
		if got, err := Parse([]byte(variant)); err != nil || written(t, got) != clean {
			t.Errorf("%q: %v\n%s", variant, err, written(t, got))
		}
	}
	for content, want := range map[string]string{
		"\n=======\n": "2: a merge conflict", id(1) + " a.go F numbers\n": "1: want a mutant's id", "\xff\xfe#\x00": "1: this is not UTF-8",
		"# a\r" + id(1) + " a.go F numbers old": "1: a carriage return",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v, want %s", content, err, want)
		}
	}
}

func TestBranchesThatAcceptInOneFunctionMerge(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	grown := func(name string, from List, n int) List {
		l := List{}
		for key, e := range from {
			l[key] = e
		}
		for range n {
			l.Add(&pb.Report{}, &pb.File{Path: "a.go"}, &pb.Mutant{Id: id(random.IntN(1 << 30)), Function: "F", Mutator: "branch"}, name)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(written(t, l)), 0o600); err != nil {
			t.Fatal(err)
		}
		return l
	}
	base := grown("base", nil, 300)
	grown("ours", base, 3)
	grown("theirs", base, 3)
	merge := exec.CommandContext(t.Context(), needs.Program(t, "git"), "merge-file", "-p", "ours", "base", "theirs")
	merge.Dir = dir
	out, err := merge.Output()
	if merged, _ := Parse(out); err != nil || len(merged) != 306 {
		t.Errorf("%d entries, %v", len(merged), err)
	}
}

func TestApplyAndStale(t *testing.T) {
	mutant := func(n int, status pb.Status) *pb.Mutant {
		return &pb.Mutant{Id: id(n), Mutator: "branch", Verdict: &pb.Verdict{Status: status}}
	}
	report := &pb.Report{Files: []*pb.File{{Path: "p/a.go", Mutants: []*pb.Mutant{
		mutant(1, pb.Status_SURVIVED), mutant(2, pb.Status_KILLED), mutant(3, pb.Status_ERROR), mutant(99, pb.Status_SURVIVED),
	}}}}
	list := List{}
	for n, e := range [][2]string{
		1: {"p/moved.go", "branch"}, 2: {"p/a.go", "branch"}, 3: {"p/a.go", "branch"}, 4: {"p/a.go", "loop"}, 5: {"p/a.go", "string"},
		6: {"p/a.go", "branch/all"}, 7: {"p/a_windows.go", "branch"}, 8: {"p/deleted.go", "branch"}, 9: {"q/b.go", "branch"}, 10: {"gone/c.go", "branch"},
	} {
		if n > 0 {
			list[id(n)] = Entry{ID: id(n), Path: e[0], Mutator: e[1]}
		}
	}
	checkout := fstest.MapFS{"p/a.go": {}, "p/a_windows.go": {}, "q/b.go": {}}
	stale := func() (ids string) {
		for _, s := range list.Stale(report, checkout) {
			ids += strings.TrimLeft(s.ID, "0")
		}
		return ids
	}
	if got := stale(); got != "248a" {
		t.Errorf("stale after a full run: %s", got)
	}
	applied := list.Apply(report, FileName, checkout)
	if tally := gate.Count(applied.Files...); tally[pb.Status_ACCEPTED] != 1 || tally.Missed() != 1 || tally[pb.Status_ERROR] != 1 || len(applied.Notes) != 1 {
		t.Error(applied)
	}
	if gate.Count(report.Files...).Missed() != 2 {
		t.Error("Apply changed the report that is stored")
	}
	if report.Narrowed = true; stale() != "2" {
		t.Errorf("stale after a narrowed run: %s", stale())
	}
}
