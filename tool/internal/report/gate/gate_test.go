package gate

import (
	"slices"
	"strings"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// report has a file for each word, and a mutant for each letter: the initial of its status.
func report(words string) *pb.Report {
	r := &pb.Report{}
	for i, word := range strings.Fields(words) {
		file := &pb.File{Path: string(rune('a'+i)) + ".go"}
		for _, letter := range word {
			status := pb.Status(strings.IndexRune("-ktsnife", letter))
			file.Mutants = append(file.Mutants, &pb.Mutant{Verdict: &pb.Verdict{Status: status}})
		}
		r.Files = append(r.Files, file)
	}
	return r
}

func TestScore(t *testing.T) {
	for words, want := range map[string]float64{
		"": 100, "ktsnf ie": 40, "kkkkkkkkkkkss": 84.62, strings.Repeat("k", 50_000) + "s": 99.99,
	} {
		if got := Count(report(words).Files...).Score(); got != want {
			t.Errorf("%.20s: got %v, want %v", words, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, tc := range []struct {
		words  string
		limits Limits
		want   string
	}{
		{"kkks ks ii", Limits{Total: new(66.67), Average: new(62.5), File: new(50.0), MaxSurvivors: new(2)}, ""},
		{"kkks kss", Limits{Total: new(80.0)}, "threshold-total: the score is 57.14%, 22.86 below 80%; detect 2 more mutants. Look at b.go (2 missed), a.go (1 missed)"},
		{"kkks ks", Limits{Average: new(65.0)}, "threshold-average: the mean of the files' scores is 62.50%, 2.50 below 65%. Look at b.go (50.00%)"},
		{"kkks ks", Limits{File: new(60.0)}, "threshold-file: 1 file under the limit, the worst at 50.00%, 10.00 below 60%. Look at b.go (50.00%)"},
		{"knf", Limits{MaxSurvivors: new(0)}, "threshold-max-survivors: the tests missed 2 mutants, 2 over the limit of 0. Look at a.go (2 missed)"},
		{"kss", Limits{MaxSurvivors: new(1)}, "threshold-max-survivors: the tests missed 2 mutants, 1 over the limit of 1. Look at a.go (2 missed)"},
		{"ks ii", Limits{Average: new(51.0)}, "threshold-average: the mean of the files' scores is 50.00%, 1.00 below 51%. Look at a.go (50.00%)"},
		{"ks s k", Limits{File: new(60.0)}, "threshold-file: 2 files under the limit, the worst at 0.00%, 60.00 below 60%. Look at b.go (0.00%), a.go (50.00%)"},
		{"s kkss k", Limits{Total: new(66.67)}, "threshold-total: the score is 50.00%, 16.67 below 66.67%; detect 1 more mutant. Look at b.go (2 missed), a.go (1 missed)"},
		{"s s s s s s s", Limits{File: new(1.0)}, "threshold-file: 7 files under the limit, the worst at 0.00%, 1.00 below 1%. " +
			"Look at a.go (0.00%), b.go (0.00%), c.go (0.00%), d.go (0.00%), e.go (0.00%), and 2 more"},
		{"k-", Limits{Total: new(0.0)}, "no gate passes: mutcone could not decide 1 mutant"},
		{"ke", Limits{Total: new(0.0)}, "no gate passes: mutcone could not decide 1 mutant"},
		{"ii", Limits{Total: new(0.0)}, "no gate passes: no mutant was tested; check the packages, --include and --exclude"},
		{"se", Limits{}, ""},
	} {
		if got := strings.Join(Check(report(tc.words), tc.limits, Limits{}).Failures, "\n"); got != tc.want {
			t.Errorf("%s:\ngot  %s\nwant %s", tc.words, got, tc.want)
		}
	}
}

func TestKindsOfRun(t *testing.T) {
	strict, off := Limits{Total: new(90.0)}, Limits{}
	diff := func(r *pb.Report) { r.Diff = &pb.Diff{} }
	shard := func(r *pb.Report) { r.Shard = &pb.Shard{Count: 2} }
	for _, tc := range []struct {
		words      string
		kind       func(*pb.Report)
		full, diff Limits
		failure    string
		note       string
	}{
		{"s", diff, off, strict, "threshold-diff-total", ""},
		{"s", diff, strict, off, "", "a diff run checks only"},
		{"", diff, off, strict, "", ""},
		{"", func(*pb.Report) {}, off, off, "", "no mutant was tested"},
		{"s", func(*pb.Report) {}, off, strict, "", "only to a run with --diff"},
		{"s", shard, strict, off, "", "report merge"},
		{"s", shard, Limits{Total: new(100.0)}, off, "threshold-total", "report merge"},
		{"s", func(r *pb.Report) { r.Shard = &pb.Shard{Count: 1} }, strict, off, "threshold-total", ""},
		{"-", func(r *pb.Report) { r.Estimate = true }, strict, off, "", ""},
		{"k", diff, off, off, "", ""},
		{"k", diff, strict, strict, "", ""},
		{"k", func(*pb.Report) {}, off, off, "", ""},
		{"k", func(*pb.Report) {}, strict, strict, "", ""},
		{"s", shard, Limits{MaxSurvivors: new(0)}, off, "max-survivors", "report merge"},
		{"k", func(r *pb.Report) { r.Incomplete = true }, strict, off, "stopped early", ""},
	} {
		r := report(tc.words)
		tc.kind(r)
		out := Check(r, tc.full, tc.diff)
		if !says(out.Failures, tc.failure) || !says(out.Notes, tc.note) {
			t.Errorf("got %q, want failure %q and note %q", out, tc.failure, tc.note)
		}
	}
}

func TestOnlyAFailingTestSpoilsTheScore(t *testing.T) {
	for kind := range pb.Problem_Kind_name {
		if kind := pb.Problem_Kind(kind); TestsFail(&pb.Report{Problems: []*pb.Problem{{Kind: kind}}}) != (kind == pb.Problem_FAILING) {
			t.Error(kind)
		}
	}
}

func says(lines []string, want string) bool {
	if want == "" {
		return len(lines) == 0
	}
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, want) })
}
