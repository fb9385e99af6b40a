package render

import (
	"bufio"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

type findingJSON struct {
	mutantJSON
	File       string       `json:"file"`
	Function   string       `json:"function"`
	Kind       string       `json:"kind"`
	Minor      bool         `json:"minor"`
	Values     string       `json:"values,omitempty"`
	Hint       string       `json:"hint"`
	Test       *testJSON    `json:"test,omitempty"`
	BaseKiller *testJSON    `json:"baseKiller,omitempty"`
	Command    string       `json:"command"`
	Mutants    []mutantJSON `json:"mutants"`
}

type mutantJSON struct {
	ID      string `json:"id"`
	Status  string `json:"status"`
	Mutator string `json:"mutator"`
	Line    uint32 `json:"line"`
	Column  uint32 `json:"column"`
	Before  string `json:"before"`
	After   string `json:"after"`
}

type testJSON struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// writeFindings prints every finding as JSON, one to a line, and then the score and what that leaves out.
func writeFindings(w *bufio.Writer, report *pb.Report, o Options) error {
	fmt.Fprint(w, `{"findings":[`)
	i := 0
	for f := range findingsOf(report, o).all {
		if err := writeValue(w, separator(i), f.toJSON()); err != nil {
			return err
		}
		i++
	}
	tally := gate.Count(report.Files...)
	var score *float64
	if tally.Scored() > 0 {
		percent := tally.Score()
		score = &percent
	}
	if err := writeValue(w, "\n],\"score\":", score); err != nil {
		return err
	}
	for _, field := range []struct {
		name  string
		value any
	}{
		{"detected", tally.Detected()}, {"missed", tally.Missed()}, {"accepted", tally[pb.Status_ACCEPTED]},
		{"summary", ScoreLine(report, Options{})}, {"failures", append([]string{}, o.Failures...)}, {"remarks", append([]string{}, Remarks(report)...)},
	} {
		if err := writeValue(w, fmt.Sprintf(",%q:", field.name), field.value); err != nil {
			return err
		}
	}
	_, err := w.WriteString("}\n")
	return err
}

func (f Finding) toJSON() findingJSON {
	out := findingJSON{
		mutantJSON: f.lead.toJSON(), File: f.File.Path, Function: f.Lead.Function, Kind: f.Kind.String(), Minor: f.Kind.IsMinor(),
		Values: f.Values, Hint: f.Hint, Command: f.lead.rerun(f.settings),
	}
	if test, ok := f.tests.Nearest(f.Finding); ok {
		out.Test = &testJSON{test.Package, test.Name, test.Path, test.Line}
	}
	if killer := f.Lead.BaseKiller; killer != nil {
		out.BaseKiller = &testJSON{Package: killer.Package, Name: killer.Name}
	}
	for _, m := range f.Mutants {
		out.Mutants = append(out.Mutants, mutant{m, f.File, f.lead.source}.toJSON())
	}
	return out
}

func (m mutant) toJSON() mutantJSON {
	before, after := m.source.around(int(m.Start), int(m.End))
	code := func(middle string) string { return strings.TrimSpace(before + shorten(middle, 2000) + after) }
	return mutantJSON{m.Id, statusName(m.status()), m.Mutator, m.Line, m.Column, code(string(m.source.text[m.Start:m.End])), code(m.Replacement)}
}
