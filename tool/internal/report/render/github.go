package render

import (
	"bufio"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// githubAnnotations is how many warnings GitHub shows for one step.
const githubAnnotations = 10

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub prints workflow commands, which put annotations on a pull request's diff, and then the text format,
// which makes the step's log.
func writeGitHub(w *bufio.Writer, report *pb.Report, o Options) error {
	groups, left := annotations(report)
	for _, group := range groups {
		first := group[0]
		var messages []string
		for _, f := range group[:min(len(group), 4)] {
			messages = append(messages, strings.Join(f.details(report.Settings), "\n"))
		}
		title := "Mutant " + first.title()
		if len(group) > 1 {
			title += fmt.Sprintf(", and %d more on this line", len(group)-1)
		}
		start, end := first.span()
		columns := ""
		if start.Line == end.Line { // GitHub refuses columns otherwise.
			columns = fmt.Sprintf(",col=%d,endColumn=%d", start.Column, end.Column)
		}
		fmt.Fprintf(w, "::warning file=%s,line=%d%s,title=%s::%s\n", githubProperty.Replace(Plain(first.file.Path)), start.Line, columns,
			githubProperty.Replace(Plain(shorten(title, 200))), githubMessage.Replace(strings.Join(messages, "\n\n")))
	}
	if left > 0 {
		fmt.Fprintf(w, "::notice title=mutcone::%d more in the log of this step: GitHub shows only %d warnings.\n", left, githubAnnotations)
	}
	for _, failure := range o.Failures {
		fmt.Fprintf(w, "::error title=mutcone gate::%s\n", githubMessage.Replace(Plain(failure)))
	}
	return writeText(w, report, o)
}

// annotations groups findings by line, to get the most from the few there can be, and counts those left out.
func annotations(report *pb.Report) (groups [][]finding, left int) {
	type line struct {
		file   *pb.File
		number uint32
	}
	first, left := mostUrgent(report, 1000)
	index := map[line]int{}
	for _, f := range first {
		i, ok := index[line{f.file, f.Line}]
		if !ok {
			if i = len(groups); i == githubAnnotations {
				continue
			}
			index[line{f.file, f.Line}] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], f)
		left--
	}
	return groups, left
}
