package gate

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// Limits is one set of gates; nil is off. Scores are percentages.
type Limits struct {
	Total        *float64
	Average      *float64
	File         *float64
	Covered      *float64 // like Total, for the mutants that tests run
	MaxSurvivors *int
}

// Outcome is what the gates make of a report, as sentences for the user.
type Outcome struct {
	Failures []string
	Notes    []string
}

// Check holds a diff run's report against diff, and any other against full.
func Check(report *pb.Report, full, diff Limits) Outcome {
	var out Outcome
	limits, prefix := full, "threshold-"
	if report.Diff != nil {
		limits, prefix = diff, "threshold-diff-"
		if diff == (Limits{}) && full != (Limits{}) {
			out.Notes = append(out.Notes, "no gate was checked: a diff run checks only the --threshold-diff-* gates, and none is set")
		}
	} else if full == (Limits{}) && diff != (Limits{}) {
		out.Notes = append(out.Notes, "no gate was checked: the --threshold-diff-* gates apply only to a run with --diff")
	}
	if report.Estimate {
		return out
	}
	s := score(report)
	reason := s.unfit(report)
	if limits == (Limits{}) {
		if reason != "" {
			out.Notes = append(out.Notes, reason)
		}
		return out
	}
	if report.GetShard().GetCount() > 1 {
		// Part of the mutants can prove that too many were missed, but not that a score is low.
		for _, limit := range []**float64{&limits.Total, &limits.Average, &limits.File, &limits.Covered} {
			if *limit != nil && **limit < 100 {
				*limit = nil
			}
		}
		out.Notes = append(out.Notes, "one shard cannot pass a gate: 'mutcone report merge' checks the gates on all of them")
	}
	if sample := report.Sample; sample.GetTested() > 0 {
		out.Notes = append(out.Notes, fmt.Sprintf("the gates were checked on the %d of %s that the budget lasted for", sample.Tested, Plural(sample.Of, "mutant")))
	}
	if limits.Covered != nil && s.all.Covered().Scored() == 0 && s.all.Scored() > 0 {
		out.Notes = append(out.Notes, prefix+"covered has nothing to check: no test runs any of this code")
	}
	if reason != "" {
		out.Failures = append(out.Failures, "no gate passes: "+reason)
	}
	if unbuilt := unbuilt(report); unbuilt != "" {
		out.Failures = append(out.Failures, "no gate passes: "+unbuilt)
	}
	for _, check := range [][2]string{
		{"total", s.total(limits.Total)},
		{"average", s.average(limits.Average)},
		{"file", s.file(limits.File)},
		{"covered", s.covered(limits.Covered)},
		{"max-survivors", s.survivors(limits.MaxSurvivors)},
	} {
		if check[1] != "" {
			out.Failures = append(out.Failures, prefix+check[0]+": "+check[1])
		}
	}
	return out
}

// TestsFail reports whether some test fails without any mutant, which spoils the score whatever the gates say.
func TestsFail(report *pb.Report) bool {
	return slices.ContainsFunc(report.Problems, func(p *pb.Problem) bool { return p.Kind == pb.Problem_FAILING })
}

// RanOut reports whether a run's budget ended before it had tested anything.
func RanOut(report *pb.Report) bool { return report.Sample != nil && report.Sample.Tested == 0 }

type fileScore struct {
	path string
	Tally
}

type scores struct {
	all   Tally
	files []fileScore // those with a score
}

func score(report *pb.Report) scores {
	s := scores{all: Count(report.Files...)}
	for _, file := range report.Files {
		if tally := Count(file); tally.Scored() > 0 {
			s.files = append(s.files, fileScore{file.Path, tally})
		}
	}
	return s
}

// unfit says why the report can vouch for nothing.
func (s scores) unfit(report *pb.Report) string {
	switch undecided := s.all[pb.Status_ERROR] + s.all[pb.Status_STATUS_UNSPECIFIED]; {
	case undecided > 0:
		return fmt.Sprintf("mutcone could not decide %s", Plural(undecided, "mutant"))
	case report.Incomplete:
		return "the run was stopped early; run it again to finish"
	case RanOut(report):
		return "the budget ran out before any mutant was tested; give the run more time"
	case s.all.Scored()+s.all[pb.Status_ACCEPTED] == 0 && report.Diff == nil && report.Shard == nil && report.Retest == nil:
		return "no mutant was tested; check the packages, --include and --exclude"
	}
	return ""
}

// unbuilt names the changed files that the run could not build.
func unbuilt(report *pb.Report) string {
	var files []fileScore
	why := map[string]string{}
	for _, entry := range account.Unbuilt(report.Diff.GetAccount()) {
		files, why[entry.Path] = append(files, fileScore{path: entry.Path}), entry.Reason
	}
	if len(files) == 0 {
		return ""
	}
	setting := "--allow-unbuilt GLOB, or run.allow_unbuilt in mutcone.yaml"
	if report.Settings.GetBuildSystem() == "bazel" {
		setting += ", or allow_unbuilt on a mutcone_test"
	}
	return fmt.Sprintf("this run could not build %s. %s. If another run tests that code, accept it with %s",
		Plural(len(files), "changed file"), lookAt(files, func(f fileScore) string { return why[f.path] }), setting)
}

func (s scores) total(limit *float64) string {
	if limit == nil || s.all.Score() >= *limit {
		return ""
	}
	more := sort.Search(s.all.Missed(), func(n int) bool {
		return Tally{pb.Status_KILLED: s.all.Detected() + n, pb.Status_SURVIVED: s.all.Missed() - n}.Score() >= *limit
	})
	return fmt.Sprintf("the score is %s; detect %s. %s", below(s.all.Score(), *limit), Plural(more, "more mutant"), s.mostMissed())
}

func (s scores) covered(limit *float64) string {
	covered := scores{all: s.all.Covered()}
	for _, file := range s.files {
		covered.files = append(covered.files, fileScore{file.path, file.Covered()})
	}
	if failure := covered.total(limit); failure != "" {
		return "of the code that tests run, " + failure
	}
	return ""
}

func (s scores) average(limit *float64) string {
	if limit == nil || len(s.files) == 0 {
		return ""
	}
	sum := 0.0
	for _, file := range s.files {
		sum += file.exact()
	}
	mean := round(sum / float64(len(s.files)))
	if mean >= *limit {
		return ""
	}
	return fmt.Sprintf("the mean of the files' scores is %s. %s", below(mean, *limit), lowest(s.below(*limit)))
}

func (s scores) file(limit *float64) string {
	if limit == nil {
		return ""
	}
	low := s.below(*limit)
	if len(low) == 0 {
		return ""
	}
	return fmt.Sprintf("%s under the limit, the worst at %s. %s", Plural(len(low), "file"), below(low[0].Score(), *limit), lowest(low))
}

func (s scores) survivors(limit *int) string {
	if limit == nil || s.all.Missed() <= *limit {
		return ""
	}
	return fmt.Sprintf("the tests missed %s, %d over the limit of %d. %s",
		Plural(s.all.Missed(), "mutant"), s.all.Missed()-*limit, *limit, s.mostMissed())
}

// below lists the files that score under the limit, the worst first.
func (s scores) below(limit float64) []fileScore {
	low := slices.DeleteFunc(slices.Clone(s.files), func(f fileScore) bool { return f.Score() >= limit })
	slices.SortStableFunc(low, func(a, b fileScore) int { return cmp.Compare(a.exact(), b.exact()) })
	return low
}

func (s scores) mostMissed() string {
	files := s.below(100)
	slices.SortStableFunc(files, func(a, b fileScore) int { return b.Missed() - a.Missed() })
	return lookAt(files, func(f fileScore) string { return fmt.Sprint(f.Missed(), " missed") })
}

func lowest(files []fileScore) string {
	return lookAt(files, func(f fileScore) string { return fmt.Sprintf("%.2f%%", f.Score()) })
}

func lookAt(files []fileScore, detail func(fileScore) string) string {
	const shown = 5
	var names []string
	for _, file := range files[:min(len(files), shown)] {
		names = append(names, fmt.Sprintf("%s (%s)", file.path, detail(file)))
	}
	if len(files) > shown {
		names = append(names, fmt.Sprint("and ", len(files)-shown, " more"))
	}
	return "Look at " + strings.Join(names, ", ")
}

func below(score, limit float64) string {
	return fmt.Sprintf("%.2f%%, %.2f below %g%%", score, limit-score, limit)
}

// Plural counts a regular noun: "1 file", "2 files".
func Plural[N int | uint32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
