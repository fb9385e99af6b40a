package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// remark is something that the score does not show, about one file or folder.
type remark struct {
	path    string
	line    uint32 // where to show it; 0 for anywhere
	kind    string // the same from run to run
	text    string
	unbuilt bool // it fails any gate
}

func (r remark) String() string {
	if r.kind == noteKind && r.line > 0 {
		return Plain(fmt.Sprintf("%s:%d: %s", r.path, r.line, r.text))
	}
	return Plain(r.path + ": " + r.text)
}

func (r remark) id() string { return strings.NewReplacer(", ", "-", " ", "-").Replace(r.kind) }

const noteKind = "note"

// headings names the outcomes that the reader has to be told of.
var headings = map[pb.ChangedLines_Outcome]string{
	pb.ChangedLines_IGNORED:      "ignored",
	pb.ChangedLines_NO_MUTANT:    "not measured, no mutant",
	pb.ChangedLines_DELETED:      "not measured, no mutant",
	pb.ChangedLines_LEFT_OUT:     "not measured, left out",
	pb.ChangedLines_NOT_BUILT:    "not measured, not built",
	pb.ChangedLines_NOT_COMPARED: "not compared with the base",
}

// settled returns a report's account. Where the report lacks some mutants, it cannot tell which lines have none.
func settled(report *pb.Report) []*pb.ChangedLines {
	if report.Retest != nil {
		return account.Unbuilt(report.Diff.GetAccount()) // The run before it has given the rest.
	}
	partial := report.Incomplete || report.Shard.GetCount() > 1
	return slices.DeleteFunc(slices.Clone(report.Diff.GetAccount()), func(entry *pb.ChangedLines) bool {
		return partial && entry.Outcome == pb.ChangedLines_NO_MUTANT
	})
}

// fileRemarks returns the changed lines that were not measured, as one remark for each file and heading, and then the report's notes.
func fileRemarks(report *pb.Report) (remarks []remark) {
	for _, entry := range settled(report) {
		heading := headings[entry.Outcome]
		if heading == "" {
			continue
		}
		text, line := shorten(entry.Reason, 1000), uint32(0)
		if entry.Outcome == pb.ChangedLines_DELETED {
			text = fmt.Sprintf("%s of the base (%s)", rangeList(entry.Lines), text)
		} else if len(entry.Lines) > 0 {
			text, line = fmt.Sprintf("%s (%s)", rangeList(entry.Lines), text), entry.Lines[0].First
		}
		if n := len(remarks) - 1; n >= 0 && remarks[n].path == entry.Path && remarks[n].kind == heading {
			remarks[n].text += "; " + text
		} else {
			remarks = append(remarks, remark{entry.Path, line, heading, heading + ": " + text, entry.Outcome == pb.ChangedLines_NOT_BUILT})
		}
	}
	return append(remarks, noteRemarks(report)...)
}

func noteRemarks(report *pb.Report) (remarks []remark) {
	for _, note := range report.Notes {
		remarks = append(remarks, remark{path: note.Path, line: note.Line, kind: noteKind, text: shorten(note.Text, 1000)})
	}
	return remarks
}

// Notes returns a report's notes, one to a line.
func Notes(report *pb.Report) []string { return texts(noteRemarks(report)) }

// Account returns all that a report says of its changed lines and tests, and its notes, one to a line.
func Account(report *pb.Report) []string {
	return append(accountSums(report), texts(fileRemarks(report))...)
}

func texts(remarks []remark) (lines []string) {
	for _, r := range remarks {
		lines = append(lines, r.String())
	}
	return lines
}

// accountSums counts the changed lines by what became of them, and sums up the comparison with the base.
func accountSums(report *pb.Report) (lines []string) {
	counts := map[string]int{}
	order := []string{"measured", "ignored", "not measured", "deleted", "in tests"}
	for _, entry := range settled(report) {
		counts[map[pb.ChangedLines_Outcome]string{
			pb.ChangedLines_MEASURED: "measured", pb.ChangedLines_IGNORED: "ignored", pb.ChangedLines_DELETED: "deleted",
			pb.ChangedLines_NO_MUTANT: "not measured", pb.ChangedLines_LEFT_OUT: "not measured", pb.ChangedLines_NOT_BUILT: "not measured",
			pb.ChangedLines_TESTS: "in tests", pb.ChangedLines_NOT_COMPARED: "in tests",
		}[entry.Outcome]] += account.Count(entry)
	}
	var parts []string
	for _, name := range order {
		if counts[name] > 0 {
			parts = append(parts, fmt.Sprint(counts[name], " ", name))
		}
	}
	if parts != nil {
		lines = append(lines, "Changed lines: "+strings.Join(parts, ", ")+".")
	}
	if comparison := report.Diff.GetComparison(); comparison != nil && !report.Estimate && report.Retest == nil {
		lost := 0
		for m := range mutantsOf(report.Files...) {
			if m.BaseKiller != nil && gate.IsMissed(m.status()) {
				lost++
			}
		}
		sum := gate.Plural(lost, "lost kill")
		if comparison.TestsAlone {
			sum += ", " + gate.Plural(comparison.NewlyKilled, "mutant") + " newly killed"
		}
		base := map[bool]string{true: "the base's stored report"}[comparison.StoredBase]
		lines = append(lines, fmt.Sprintf("Changed tests, compared with %s: %s.", cmp.Or(base, "the base"), sum))
	}
	return lines
}

// rangeList is, for one, "lines 3-5, 9".
func rangeList(ranges []*pb.LineRange) string {
	var parts []string
	for _, r := range ranges {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%d-%d", r.First, r.Last), fmt.Sprintf("-%d", r.First)))
	}
	list := strings.Join(parts, ", ")
	if strings.ContainsAny(list, "-,") {
		return "lines " + list
	}
	return "line " + list
}
