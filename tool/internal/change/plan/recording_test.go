package plan_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

func TestWhatARecordingMayNotDecide(t *testing.T) {
	t.Parallel()
	const code = "package m\nfunc F(b bool) { if b { g() } }\nfunc g() {}\n"
	repo := gittest.New(t, files{
		"go.mod":         "module m\ngo 1.22\n",
		"m.go":           code,
		"m_test.go":      "package m\nimport \"testing\"\nfunc TestF(*testing.T) { F(false) }\n",
		"testdata/a.txt": "a",
	})
	recording := recordTests(t, repo)
	offer := record.Offer{Recording: recording}

	repo.Write(files{"testdata/a.txt": "b"})
	expect(t, planWith(t, repo, uncommitted, plan.Options{}, offer), "nothing")
	blind := proto.CloneOf(recording)
	blind.SawAllReads = false
	expect(t, planWith(t, repo, uncommitted, plan.Options{}, record.Offer{Recording: blind}), "testdata: m.TestF > m > testdata/a.txt")

	repo.Write(files{"testdata/a.txt": "a", "m.go": strings.Replace(code, "g() {}", "g() { println() }", 1)})
	expect(t, planWith(t, repo, uncommitted, plan.Options{}, offer), "nothing")
	expect(t, planWith(t, repo, uncommitted, plan.Options{AlwaysRun: []string{"m.TestF"}}, offer), "reference: m.TestF > m.F > m.g")

	// It was made from a version of m.go that this clone lacks.
	foreign := proto.CloneOf(recording)
	foreign.Files[1].Id = strings.Repeat("1", len(foreign.Files[1].Id))
	planned := planWith(t, repo, uncommitted, plan.Options{}, record.Offer{Recording: foreign})
	if expect(t, planned, "reference: m.TestF > m.F > m.g"); !strings.Contains(plan.RecordingNote(planned), "was not used: the code that it was made from cannot be read") {
		t.Errorf("the note is %q", plan.RecordingNote(planned))
	}
}
