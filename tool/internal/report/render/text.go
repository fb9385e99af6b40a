package render

import (
	"bufio"
	"fmt"
	"strings"
	"unicode/utf8"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// writeText puts the sums last, where they stay on the screen.
func writeText(w *bufio.Writer, report *pb.Report, o Options) error {
	if line := diffLine(report); line != "" {
		fmt.Fprint(w, line, "\n\n")
	}
	top, rest := findingsOf(report, o).top(o, topFindings)
	for _, f := range top {
		writeFinding(w, f, o)
	}
	if rest != "" {
		fmt.Fprint(w, rest, "\n\n")
	}
	writeTable(w, table(report), o)
	if lines := Remarks(report); len(lines) > 0 {
		fmt.Fprint(w, strings.Join(lines, "\n"), "\n\n")
	}
	_, err := fmt.Fprintln(w, o.paint(bold, ScoreLine(report, o)))
	return err
}

func writeFinding(w *bufio.Writer, f Finding, o Options) {
	fmt.Fprintln(w, heading(f.Place(), f.Title(), f.lead.status(), o))
	for _, line := range f.Diff() {
		colour := green
		if line[0] == '-' {
			colour = red
		}
		fmt.Fprintln(w, "   ", o.paint(colour, line))
	}
	for _, line := range f.Remarks() {
		fmt.Fprintln(w, "   ", line)
	}
	if command := f.runItAlone(); command != "" {
		fmt.Fprintln(w, "   ", o.paint(faint, command))
	}
	fmt.Fprintln(w)
}

func heading(place, title string, status pb.Status, o Options) string {
	colour := yellow
	if status == pb.Status_ERROR {
		colour = red
	}
	return o.paint(bold, Plain(place)+":") + " " + o.paint(colour, Plain(title))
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

// Brief is one line about a mutant, for while the run goes on.
func Brief(file *pb.File, judged *pb.Mutant, o Options) string {
	f := mutant{judged, file, &source{text: file.Source}}
	what := f.change()
	if f.status() == pb.Status_NOT_COVERED {
		what = "code in " + f.Function
	}
	return heading(f.place(), statusName(f.status())+":", f.status(), o) + " " + Plain(what)
}
