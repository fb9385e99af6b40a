package render

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// finding is a mutant in its file, and the words that all formats use for it.
type finding struct {
	*pb.Mutant
	file   *pb.File
	source *source
}

// mutantsOf yields every mutant of the files.
func mutantsOf(files ...*pb.File) iter.Seq[finding] {
	return func(yield func(finding) bool) {
		for _, file := range files {
			source := newSource(file.Source)
			for _, mutant := range file.Mutants {
				if !yield(finding{mutant, file, source}) {
					return
				}
			}
		}
	}
}

// findings yields the mutants that the user has to act on.
func findings(files ...*pb.File) iter.Seq[finding] {
	return func(yield func(finding) bool) {
		for f := range mutantsOf(files...) {
			if (gate.IsMissed(f.status()) || f.status() == pb.Status_ERROR) && !yield(f) {
				return
			}
		}
	}
}

// mostUrgent returns up to n findings, and how many there are. Code that no test runs comes last, since a coverage
// report shows that too.
func mostUrgent(report *pb.Report, n int) (first []finding, total int) {
	groups := map[pb.Status][]finding{}
	for f := range findings(report.Files...) {
		total++
		if len(groups[f.status()]) < n {
			groups[f.status()] = append(groups[f.status()], f)
		}
	}
	for _, status := range []pb.Status{pb.Status_ERROR, pb.Status_SURVIVED, pb.Status_FLAKY, pb.Status_NOT_COVERED} {
		first = append(first, groups[status]...)
	}
	return first[:min(len(first), n)], total
}

func (f finding) status() pb.Status { return f.GetVerdict().GetStatus() }

func statusName(status pb.Status) string {
	if status == pb.Status_STATUS_UNSPECIFIED {
		return "untested"
	}
	return strings.ReplaceAll(strings.ToLower(status.String()), "_", " ")
}

func (f finding) place() string { return fmt.Sprintf("%s:%d:%d", f.file.Path, f.Line, f.Column) }

// span runs from where the mutant is shown, which in a diff run is on a changed line, to its end.
func (f finding) span() (start, end position) {
	shown := f.source.offset(int(f.Line), int(f.Column))
	return f.source.position(shown), f.source.position(max(shown, int(f.End)))
}

// title is, for one, "survived: comparison in InRange".
func (f finding) title() string {
	title := statusName(f.status()) + ": " + f.Mutator
	if f.Function != "" {
		title += " in " + f.Function
	}
	return f.lost(title)
}

// lost marks the words about a lost kill as such.
func (f finding) lost(words string) string {
	if f.BaseKiller == nil {
		return words
	}
	return words + " (lost kill)"
}

// loss names the test that detected a lost kill at the base. For any other mutant it is empty.
func (f finding) loss() string {
	if f.BaseKiller == nil {
		return ""
	}
	return "Before this change it was detected by " + testName(f.BaseKiller, f.file.ImportPath) + "."
}

// explanation is the loss, if any, and the advice.
func (f finding) explanation() string { return strings.TrimSpace(f.loss() + " " + f.advice()) }

// change is the mutant in one line.
func (f finding) change() string {
	brief := func(code string) string { return shorten(strings.Join(strings.Fields(shorten(code, 400)), " "), 80) }
	original := brief(string(f.source.text[f.Start:f.End]))
	if f.Replacement == "" {
		return original + " removed"
	}
	return cmp.Or(original, "nothing") + " → " + brief(f.Replacement)
}

// diff is the mutant's lines, before and after, each with its sign.
func (f finding) diff() []string {
	if f.Start == f.End && f.Replacement == "" { // it stands for code that could not be read
		return nil
	}
	before, after := f.source.around(int(f.Start), int(f.End))
	indent := before[:len(before)-len(strings.TrimLeft(before, " \t"))]
	var lines []string
	add := func(sign, code string) {
		const most = 6
		if code = before + code + after; strings.TrimSpace(code) == "" {
			return
		}
		all := strings.Split(strings.TrimRight(code, " \t\r\n"), "\n")
		for _, line := range all[:min(len(all), most)] {
			line = strings.ReplaceAll(strings.TrimPrefix(line, indent), "\t", "    ")
			lines = append(lines, Plain(strings.TrimRight(sign+shorten(line, 300), " \r")))
		}
		if len(all) > most {
			lines = append(lines, sign+"… "+gate.Plural(len(all)-most, "more line"))
		}
	}
	add("- ", string(f.source.text[f.Start:f.End]))
	add("+ ", f.Replacement)
	return lines
}

// advice says what the verdict means and what would change it.
func (f finding) advice() string {
	switch verdict := f.GetVerdict(); {
	case f.status() == pb.Status_NOT_COVERED && verdict.Reason != "":
		return "No test ran this code. " + shorten(verdict.Reason, 1000)
	case f.status() == pb.Status_NOT_COVERED:
		return "No test runs this code: add one."
	case f.status() == pb.Status_FLAKY:
		return "Only tests that also fail on their own noticed: make them reliable."
	case f.status() == pb.Status_ERROR:
		return "mutcone could not decide: " + shorten(verdict.Reason, 1000)
	case verdict.GetInfection() == pb.Infection_NEVER_DIFFERED:
		return "No test saw a different value here: add an input."
	case verdict.GetInfection() == pb.Infection_DIFFERED:
		return "A test saw a different value here and still passed: add an assertion."
	default:
		return "The tests ran this code and still passed: add an assertion on its effect."
	}
}

// tests names the tests that ran the code; it is empty if there are none.
func (f finding) tests() string {
	tests := f.GetVerdict().GetTests()
	if len(tests) == 0 {
		return ""
	}
	var names []string
	for _, test := range tests[:min(len(tests), 5)] {
		names = append(names, testName(test, f.file.ImportPath))
	}
	text := "Tests that ran: " + strings.Join(names, ", ")
	if more := max(int(f.Verdict.TestCount), len(tests)) - len(names); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// testName is the test's name, as code in the package from would write it.
func testName(test *pb.Test, from string) string {
	switch {
	case test.GetName() == "":
		return test.GetPackage() + " (outside any test)"
	case test.Package == from:
		return test.Name
	default:
		return path.Base(test.Package) + "." + test.Name
	}
}

// rerun is the command that tests this mutant alone.
func (f finding) rerun(settings *pb.Settings) string {
	if system := settings.GetBuildSystem(); system != "" {
		return "mutcone " + shellWord(system) + " --mutant " + shellWord(f.Id)
	}
	words := []string{"mutcone", "run", "--mutant", f.Id}
	if settings.GetTests() != "" {
		words = append(words, "--tests", settings.Tests)
	}
	if f.file.ImportPath != "" {
		words = append(words, f.file.ImportPath)
	}
	if flags := settings.GetGoTestFlags(); len(flags) > 0 {
		words = append(append(words, "--"), flags...)
	}
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

// details is all that there is to say below the title.
func (f finding) details(settings *pb.Settings) []string {
	lines := f.diff()
	if tests := f.tests(); tests != "" {
		lines = append(lines, Plain(tests))
	}
	if lines = append(lines, Plain(f.explanation())); f.Mutator == account.ProbeMutator {
		return lines // Only a diff run has it.
	}
	return append(lines, Plain("Run it alone: "+f.rerun(settings)))
}

// sentence is the finding in one line, without its place.
func (f finding) sentence() string {
	return Plain(fmt.Sprintf("Mutant %s (%s). %s", f.title(), f.change(), f.explanation()))
}
