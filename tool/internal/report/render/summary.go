package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// statuses is the order of the counts. The first two are shown even at zero.
var statuses = []pb.Status{
	pb.Status_KILLED, pb.Status_SURVIVED, pb.Status_TIMEOUT, pb.Status_NOT_COVERED,
	pb.Status_FLAKY, pb.Status_ERROR, pb.Status_ACCEPTED, pb.Status_IGNORED, pb.Status_STATUS_UNSPECIFIED,
}

func shownStatuses(total gate.Tally, estimate bool) []pb.Status {
	return slices.DeleteFunc(slices.Clone(statuses), func(status pb.Status) bool {
		return total[status] == 0 && (estimate || !slices.Contains(statuses[:2], status))
	})
}

// diffLine opens a diff run; for another it is empty.
func diffLine(report *pb.Report) string {
	diff := report.Diff
	if diff.GetMergeBase() == "" || report.Retest != nil {
		return ""
	}
	counted := "changed lines only"
	if diff.Comparison.GetTestsAlone() {
		counted = "the code that the changed tests run, except mutants that the base missed too"
	} else if diff.Comparison != nil {
		counted = "changed lines and lost kills only"
	}
	return Plain(fmt.Sprintf("Diff mode: %s changed since %s (merge base %.7s); counts cover %s.",
		gate.Plural(diff.ChangedFiles, "file"), diff.Ref, diff.MergeBase, counted))
}

// ScoreLine sums a report up.
func ScoreLine(report *pb.Report, options Options) string {
	total := gate.Count(report.Files...)
	undecided := total[pb.Status_ERROR] + total[pb.Status_STATUS_UNSPECIFIED]
	head := "Mutation score: " + scoreOf(total)
	var counts, clauses []string
	switch {
	case report.Estimate:
		head = "Estimate: " + gate.Plural(undecided, "mutant") + " to test"
		counts = append(counts, "nothing was run")
	case total.Scored()+undecided+total[pb.Status_ACCEPTED] > 0:
		for _, status := range shownStatuses(total, false) {
			if status != pb.Status_IGNORED {
				counts = append(counts, fmt.Sprint(total[status], " ", statusName(status)))
			}
		}
		if cached := options.Cached; cached != nil {
			clauses = append(clauses, fmt.Sprintf("%d cached, %d tested", *cached, total.Scored()+undecided+total[pb.Status_ACCEPTED]-*cached))
		}
	case report.Incomplete || report.Sample != nil:
		counts = append(counts, "no verdicts")
	case report.Retest != nil:
		counts = append(counts, "nothing to test again")
	case account.HasCode(report.Diff.GetAccount()):
		counts = append(counts, "no changed code was measured")
	default:
		head = "Mutation score: 100.00%"
		counts = append(counts, "no mutations")
	}
	if n := total[pb.Status_IGNORED]; n > 0 {
		counts = append(counts, fmt.Sprint(n, " ignored"))
	}
	if unbuilt := account.Unbuilt(report.Diff.GetAccount()); len(unbuilt) > 0 {
		clauses = append(clauses, gate.Plural(len(unbuilt), "changed file")+" not built")
	}
	if report.Diff != nil {
		clauses = append(clauses, "changed lines since "+report.Diff.Ref)
	}
	if shard := report.Shard; shard != nil {
		clauses = append(clauses, fmt.Sprintf("shard %d/%d", shard.Index, shard.Count))
	}
	if report.Retest != nil {
		clauses = append(clauses, "only what the last run missed")
	}
	if sample := report.Sample; sample.GetTested() < sample.GetOf() && sample.Tested > 0 {
		clauses = append(clauses, fmt.Sprintf("a sample of %d in %d, or %d%%", sample.Tested, sample.Of, 100*uint64(sample.Tested)/uint64(max(sample.Of, 1))))
	} else if sample != nil {
		clauses = append(clauses, "the budget ran out")
	}
	if report.Incomplete {
		clauses = append(clauses, "stopped early")
	}
	return Plain(fmt.Sprintf("%s (%s)", head, strings.Join(slices.Insert(clauses, 0, strings.Join(counts, ", ")), "; ")))
}

func scoreOf(t gate.Tally) string {
	if t.Scored() == 0 {
		return "none"
	}
	return fmt.Sprintf("%.2f%%", t.Score())
}

// table has a heading and a row for each file. It is empty if there are no files.
func table(report *pb.Report) [][]string {
	if len(report.Files) == 0 {
		return nil
	}
	columns := shownStatuses(gate.Count(report.Files...), report.Estimate)
	row := func(name, score string, cell func(pb.Status) string) []string {
		cells := []string{name}
		for _, status := range columns {
			cells = append(cells, cell(status))
		}
		if report.Estimate {
			return cells
		}
		return append(cells, score)
	}
	rows := [][]string{row("File", "Score", func(status pb.Status) string {
		if report.Estimate && status == pb.Status_STATUS_UNSPECIFIED {
			return "Mutants"
		}
		name := statusName(status)
		return strings.ToUpper(name[:1]) + name[1:]
	})}
	for _, file := range report.Files {
		tally, name := gate.Count(file), Plain(file.Path)
		// In a narrowed run that goes without saying.
		if file.Partial && !report.Narrowed && report.Diff == nil {
			name += " (partial)"
		}
		rows = append(rows, row(name, scoreOf(tally), func(status pb.Status) string { return fmt.Sprint(tally[status]) }))
	}
	return rows
}

// Remarks tell what the score leaves out: ignored mutants by reason, unreliable tests, and changed lines that were not measured.
func Remarks(report *pb.Report) []string {
	var lines []string
	if retest := report.Retest; retest != nil {
		still := gate.Count(report.Files...)
		lines = append(lines, fmt.Sprintf("The last run missed %s: %d still missed, %d gone with their code.",
			gate.Plural(retest.Missed, "mutant"), still.Missed()+still[pb.Status_ACCEPTED], retest.Gone))
	}
	if reasons := ignoredReasons(report); reasons != "" {
		lines = append(lines, Plain("Ignored: "+reasons))
	}
	for _, problem := range report.Problems {
		lines = append(lines, problemLine(problem, report.Settings))
	}
	return append(lines, Account(report)...)
}

func ignoredReasons(report *pb.Report) string {
	counts := map[string]int{}
	for _, file := range report.Files {
		for _, mutant := range file.Mutants {
			if mutant.GetVerdict().GetStatus() == pb.Status_IGNORED {
				counts[cmp.Or(mutant.Verdict.Reason, "no reason given")]++
			}
		}
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s (%d)", reason, counts[reason])
	}
	return shorten(strings.Join(reasons, ", "), 1000)
}

var problemWords = map[pb.Problem_Kind]string{
	pb.Problem_FAILING:           "fails without any mutant, so it kills none",
	pb.Problem_FLAKY:             "fails now and then without any mutant, so it kills none",
	pb.Problem_FAILS_ALONE:       "fails when run alone, so it ran with its neighbours",
	pb.Problem_EXCLUSIVE:         "fails beside another copy of the tests, so nothing ran beside it",
	pb.Problem_NEEDS_PLAIN_BUILD: "passes only in a plain build, so each mutant needed one",
	pb.Problem_FAILING_UNRELATED: "fails without any mutant, but cannot reach any mutant of this run",
	pb.Problem_SKIPPED:           "was skipped, and could otherwise reach code with missed mutants",
	pb.Problem_SET_ASIDE:         "was not run, because run.skip_tests names it",
}

func problemLine(problem *pb.Problem, settings *pb.Settings) string {
	test := problem.GetTest()
	words := cmp.Or(problemWords[problem.Kind], "is unreliable")
	if problem.Kind == pb.Problem_NEEDS_PLAIN_BUILD && settings.GetBuildSystem() != "" {
		words = "passes only in a plain build, so it was set aside"
	}
	if problem.Detail != "" {
		words += ": " + strings.TrimSuffix(shorten(problem.Detail, 1000), ".")
	}
	return Plain(fmt.Sprintf("%s of %s %s.", cmp.Or(test.GetName(), "The test binary"), test.GetPackage(), words))
}
