package render

import (
	"bufio"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// GitHub takes comments of up to 65,536 characters. These shares of that, in bytes, leave room for the rest.
const (
	markdownNotes    = 8_000
	markdownFindings = 40_000
	markdownTable    = 12_000
)

// writeMarkdown prints a pull-request comment or a job summary. All text from the repository goes in code spans and
// fences, where nothing is a link, a mention or HTML.
func writeMarkdown(w *bufio.Writer, report *pb.Report, o Options) error {
	score, counts, _ := strings.Cut(ScoreLine(report, o), " (")
	fmt.Fprintf(w, "<!-- mutcone -->\n## %s\n\n%s\n\n", score, codeSpan(shorten(strings.TrimSuffix(counts, ")"), 1000)))

	var notes []string
	for _, failure := range o.Failures {
		notes = append(notes, "- **Gate failed:** "+codeSpan(failure)+"\n")
	}
	for _, remark := range Remarks(report) {
		notes = append(notes, "- "+codeSpan(remark)+"\n")
	}
	writeSome(w, notes, len(notes), markdownNotes, "note")

	top, rest := findingsOf(report, o).top(o, topFindings)
	var blocks []string
	for _, f := range top[:min(len(top), markdownFindings/100)] {
		blocks = append(blocks, markdownFinding(f))
	}
	writeSome(w, blocks, len(top), markdownFindings, "finding")
	if rest != "" {
		fmt.Fprintf(w, "_%s_\n\n", rest)
	}

	rows := table(report)
	if len(rows) == 0 {
		return nil
	}
	fmt.Fprintf(w, "<details><summary>%s</summary>\n\n| %s |\n|:--|%s\n",
		gate.Plural(len(rows)-1, "file"), strings.Join(rows[0], " | "), strings.Repeat("--:|", len(rows[0])-1))
	var lines []string
	for _, row := range rows[1:] {
		row[0] = strings.ReplaceAll(codeSpan(row[0]), "|", `\|`)
		lines = append(lines, "| "+strings.Join(row, " | ")+" |\n")
	}
	writeSome(w, lines, len(lines), markdownTable, "file")
	_, err := w.WriteString("</details>\n")
	return err
}

// writeSome prints as many blocks as fit, and says how many of the total it left out.
func writeSome(w *bufio.Writer, blocks []string, total, budget int, noun string) {
	shown := 0
	for _, block := range blocks {
		if budget -= len(block); budget < 0 {
			break
		}
		fmt.Fprint(w, block)
		shown++
	}
	if shown < total {
		fmt.Fprintf(w, "\n_%s not shown; `mutcone report view --last --all` lists all._\n", gate.Plural(total-shown, "more "+noun))
	}
	if total > 0 {
		fmt.Fprintln(w)
	}
}

func markdownFinding(f Finding) string {
	body := strings.Join(f.details(), "\n")
	fence := "``" + backticks(body)
	return fmt.Sprintf("%s **%s**: %s\n\n%sdiff\n%s\n%[4]s\n\n",
		codeSpan(f.Place()), f.lead.lost(statusName(f.lead.status())), codeSpan(f.subject()), fence, body)
}

func codeSpan(text string) string {
	text = Plain(text)
	ticks := backticks(text)
	if len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticks returns a run of them that is longer than any in text.
func backticks(text string) string {
	ticks := "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}
