package render

import (
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/finding"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// topFindings is how many findings a reviewer is shown at once.
const topFindings = 10

// A Finding is a finding, and the words that all formats use for it. Its methods return text that has been made Plain.
type Finding struct {
	*finding.Finding
	lead     mutant
	settings *pb.Settings
	tests    *finding.Locator
}

// findings holds a report's, the most important first.
type findings struct {
	ranked   []*finding.Finding
	settings *pb.Settings
	tests    *finding.Locator
	sources  map[*pb.File]*source
}

func findingsOf(report *pb.Report, o Options) findings {
	return findings{finding.All(report.Diff.GetOldCode(), report.Files...), report.Settings, finding.NewLocator(o.Checkout), map[*pb.File]*source{}}
}

// findingsIn returns, for the formats that list mutants, the finding that each missed one of a file is part of.
func findingsIn(report *pb.Report, file *pb.File, tests *finding.Locator) map[*pb.Mutant]Finding {
	byMutant := map[*pb.Mutant]Finding{}
	for f := range (findings{finding.All(report.Diff.GetOldCode(), file), report.Settings, tests, map[*pb.File]*source{}}).all {
		for _, m := range f.Mutants {
			byMutant[m] = f
		}
	}
	return byMutant
}

// Findings returns a report's first n findings, how many of them are the top ones, and how many there are in all.
func Findings(report *pb.Report, o Options, n int) (first []Finding, top, total int) {
	all := findingsOf(report, o)
	return all.first(n), min(n, all.countTop(o, topFindings)), len(all.ranked)
}

func (fs findings) all(yield func(Finding) bool) {
	for _, f := range fs.ranked {
		if fs.sources[f.File] == nil {
			fs.sources[f.File] = newSource(f.File.Source)
		}
		if !yield(Finding{f, mutant{f.Lead, f.File, fs.sources[f.File]}, fs.settings, fs.tests}) {
			return
		}
	}
}

func (fs findings) first(n int) []Finding {
	fs.ranked = fs.ranked[:min(n, len(fs.ranked))]
	return slices.Collect(fs.all)
}

// countTop leaves the minor findings out, unless a gate has failed, since they count against it too.
// If all are minor it keeps the first, so that a score below 100% always comes with something to act on.
func (fs findings) countTop(o Options, n int) int {
	major := slices.IndexFunc(fs.ranked, func(f *finding.Finding) bool { return f.Kind.IsMinor() })
	if o.All {
		return len(fs.ranked)
	} else if major >= 0 && len(o.Failures) == 0 {
		return min(n, max(major, 1))
	}
	return min(n, len(fs.ranked))
}

// top returns up to n findings, and a sentence about the rest, if there are any.
func (fs findings) top(o Options, n int) (top []Finding, rest string) {
	top = fs.first(fs.countTop(o, n))
	var counts []string
	for left := fs.ranked[len(top):]; len(left) > 0; {
		same := slices.IndexFunc(left, func(f *finding.Finding) bool { return f.Kind != left[0].Kind })
		if same < 0 {
			same = len(left)
		}
		counts, left = append(counts, fmt.Sprintf("%s (%d)", left[0].Kind, same)), left[same:]
	}
	if counts == nil {
		return top, ""
	}
	return top, fmt.Sprintf("%s not shown: %s. Add --all to see every finding.", gate.Plural(len(fs.ranked)-len(top), "finding"), strings.Join(counts, ", "))
}

// Place is, for one, "calc/range.go:4:7".
func (f Finding) Place() string { return Plain(f.lead.place()) }

// Title is, for one, "survived: comparison in InRange".
func (f Finding) Title() string {
	return Plain(f.lead.lost(statusName(f.lead.status()) + ": " + f.subject()))
}

func (f Finding) isUncovered() bool { return f.lead.status() == pb.Status_NOT_COVERED }

func (f Finding) subject() string {
	if !f.isUncovered() {
		return f.lead.subject()
	}
	var lines []*pb.LineRange
	uncovered := 0
	for _, m := range f.Mutants {
		if m.Verdict.Status != pb.Status_NOT_COVERED {
			continue
		}
		if uncovered++; len(lines) > 0 && m.Line <= lines[len(lines)-1].Last+1 {
			lines[len(lines)-1].Last = max(lines[len(lines)-1].Last, m.Line)
		} else {
			lines = append(lines, &pb.LineRange{First: m.Line, Last: m.Line})
		}
	}
	return fmt.Sprintf("%s in %s (%s)", gate.Plural(uncovered, "mutant"), f.Lead.Function, shorten(rangeList(lines), 100))
}

// Diff is the leading mutant's lines before and after, each with its sign. Code that no test runs needs none.
func (f Finding) Diff() []string {
	if f.isUncovered() {
		return nil
	}
	return f.lead.diff()
}

// Remarks are the lines below the diff: the other mutants, what the tests did, what to add and where, and whether it is minor.
func (f Finding) Remarks() []string {
	lines := append(f.others(), f.lead.loss(), f.Values, shorten(f.Hint, 1000))
	if test := f.nearest(); test != "" {
		lines = append(lines, "Nearest test: "+test)
	}
	lines = slices.DeleteFunc(append(lines, f.minorMark()), func(line string) bool { return line == "" })
	for i, line := range lines {
		lines[i] = Plain(line)
	}
	return lines
}

// minorMark tells a minor finding from the others, for which it is empty.
func (f Finding) minorMark() string {
	if !f.Kind.IsMinor() {
		return ""
	}
	return fmt.Sprintf("Minor (%s): seldom worth a test, but it counts in the score.", f.Kind)
}

// others names a few of the mutants that the title does not stand for.
func (f Finding) others() (lines []string) {
	const most = 2
	rest := slices.DeleteFunc(slices.Clone(f.Mutants), func(m *pb.Mutant) bool {
		return m == f.Lead || f.isUncovered() && m.Verdict.Status != pb.Status_ERROR
	})
	for _, m := range rest[:min(len(rest), most)] {
		other := mutant{m, f.File, f.lead.source}
		lines = append(lines, fmt.Sprintf("Also at %d:%d: %s: %s", m.Line, m.Column, statusName(other.status()), other.change()))
	}
	if len(rest) > most {
		lines[most-1] += fmt.Sprintf(" (and %d more)", len(rest)-most)
	}
	return lines
}

// nearest is, for one, "TestInRange (calc/range_test.go:12)". It is empty if no test is near.
func (f Finding) nearest() string {
	test, ok := f.tests.Nearest(f.Finding)
	if !ok {
		return ""
	}
	if test.Path == "" {
		return testName(test.Test, f.File.ImportPath)
	}
	return fmt.Sprintf("%s (%s:%d)", test.Name, test.Path, test.Line)
}

// Command tests the leading mutant alone.
func (f Finding) Command() string { return Plain(f.lead.rerun(f.settings)) }

func (f Finding) runItAlone() string {
	if f.isUncovered() {
		return ""
	}
	return "Run it alone: " + f.Command()
}

// details is all that there is to say below the title.
func (f Finding) details() []string {
	return slices.DeleteFunc(slices.Concat(f.Diff(), f.Remarks(), []string{f.runItAlone()}), func(line string) bool { return line == "" })
}

// explanation is the loss, the values and the hint.
func (f Finding) explanation() string {
	return strings.Join(strings.Fields(f.lead.loss()+" "+f.Values+" "+shorten(f.Hint, 1000)), " ")
}

// message is the finding in one line, without its place.
func (f Finding) message() string {
	text := f.Title()
	if !f.isUncovered() {
		text += " (" + f.lead.change() + ")"
	}
	if text += ". " + f.explanation(); f.nearest() != "" {
		text += " Nearest test: " + f.nearest() + "."
	}
	return Plain(strings.TrimSpace(text + " " + f.minorMark()))
}

func (f Finding) sentence() string { return "Mutant " + f.message() }
