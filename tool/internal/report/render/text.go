package render

import (
	"bufio"
	"fmt"
	"strings"
	"unicode/utf8"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// writeText puts the sums last, where they stay on the screen.
func writeText(w *bufio.Writer, report *pb.Report, o Options) error {
	if line := diffLine(report); line != "" {
		fmt.Fprint(w, line, "\n\n")
	}
	for _, file := range report.Files {
		writeFindings(w, file, report.Settings, o)
	}
	writeTable(w, table(report), o)
	if lines := remarks(report); len(lines) > 0 {
		fmt.Fprint(w, strings.Join(lines, "\n"), "\n\n")
	}
	_, err := fmt.Fprintln(w, o.paint(bold, ScoreLine(report, o)))
	return err
}

func writeFindings(w *bufio.Writer, file *pb.File, settings *pb.Settings, o Options) {
	var uncovered [][]finding
	for f := range findings(file) {
		if f.status() == pb.Status_NOT_COVERED {
			if n := len(uncovered); n == 0 || uncovered[n-1][0].Function != f.Function || uncovered[n-1][0].loss() != f.loss() {
				uncovered = append(uncovered, nil)
			}
			uncovered[len(uncovered)-1] = append(uncovered[len(uncovered)-1], f)
			continue
		}
		fmt.Fprintln(w, heading(f.place(), f.title(), f.status(), o))
		details := f.details(settings)
		for i, line := range details {
			switch {
			case line[0] == '-':
				line = o.paint(red, line)
			case line[0] == '+':
				line = o.paint(green, line)
			case i == len(details)-1:
				line = o.paint(faint, line)
			}
			fmt.Fprintln(w, "   ", line)
		}
		fmt.Fprintln(w)
	}
	// One missing test leaves a whole function uncovered, so each takes one line.
	for _, group := range uncovered {
		title := fmt.Sprintf("not covered: %s in %s (%s)", gate.Plural(len(group), "mutant"), group[0].Function, lineList(group))
		fmt.Fprintln(w, heading(group[0].place(), group[0].lost(title), pb.Status_NOT_COVERED, o))
		if loss := group[0].loss(); loss != "" {
			fmt.Fprintln(w, "   ", Plain(loss))
		}
		if group[0].Verdict.Reason != "" {
			fmt.Fprintln(w, "   ", Plain(group[0].advice()))
		}
	}
	if len(uncovered) > 0 {
		fmt.Fprintln(w)
	}
}

func heading(place, title string, status pb.Status, o Options) string {
	colour := yellow
	if status == pb.Status_ERROR {
		colour = red
	}
	return o.paint(bold, Plain(place)+":") + " " + o.paint(colour, Plain(title))
}

func lineList(group []finding) string {
	var ranges []*pb.LineRange
	for _, f := range group {
		if n := len(ranges); n > 0 && f.Line <= ranges[n-1].Last+1 {
			ranges[n-1].Last = max(ranges[n-1].Last, f.Line)
		} else {
			ranges = append(ranges, &pb.LineRange{First: f.Line, Last: f.Line})
		}
	}
	return rangeList(ranges)
}

func writeTable(w *bufio.Writer, rows [][]string, o Options) {
	if len(rows) == 0 {
		return
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range rows {
		line := fmt.Sprintf("%-*s", widths[0], row[0])
		for i, cell := range row[1:] {
			line += fmt.Sprintf("  %*s", widths[i+1], cell)
		}
		if n == 0 {
			line = o.paint(bold, line)
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprintln(w)
}

// Brief is one line about a mutant that has just been judged.
func Brief(file *pb.File, mutant *pb.Mutant, o Options) string {
	f := finding{mutant, file, &source{text: file.Source}}
	return heading(f.place(), statusName(f.status())+":", f.status(), o) + " " + Plain(f.change())
}
