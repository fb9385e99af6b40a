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
			if n := len(uncovered); n == 0 || uncovered[n-1][0].Function != f.Function {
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
		fmt.Fprintln(w, heading(group[0].place(), title, pb.Status_NOT_COVERED, o))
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

// lineList is, for one, "lines 3-5, 9".
func lineList(group []finding) string {
	var ranges []string
	for i := 0; i < len(group); {
		first, last := group[i].Line, group[i].Line
		for ; i < len(group) && group[i].Line <= last+1; i++ {
			last = max(last, group[i].Line)
		}
		if first == last {
			ranges = append(ranges, fmt.Sprint(first))
		} else {
			ranges = append(ranges, fmt.Sprint(first, "-", last))
		}
	}
	list := strings.Join(ranges, ", ")
	if strings.ContainsAny(list, "-,") {
		return "lines " + list
	}
	return "line " + list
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
