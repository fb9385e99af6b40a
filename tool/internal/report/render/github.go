package render

import (
	"bufio"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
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
	all := findingsOf(report, o)
	top, _ := all.top(Options{Failures: o.Failures}, githubAnnotations)
	for _, f := range top {
		first, title := f.lead, "Mutant "+f.Title()
		start, end := first.span()
		columns := ""
		if start.Line == end.Line { // GitHub refuses columns otherwise.
			columns = fmt.Sprintf(",col=%d,endColumn=%d", start.Column, end.Column)
		}
		level := "warning"
		if f.Kind.IsMinor() && len(o.Failures) == 0 {
			level = "notice"
		}
		fmt.Fprintf(w, "::%s file=%s,line=%d%s,title=%s::%s\n", level, githubProperty.Replace(Plain(first.file.Path)), start.Line, columns,
			githubProperty.Replace(Plain(shorten(title, 200))), githubMessage.Replace(strings.Join(f.details(), "\n")))
	}
	if left := len(all.ranked) - len(top); left > 0 {
		fmt.Fprintf(w, "::notice title=mutcone::%s without an annotation; with --all, the log of this step lists them.\n", gate.Plural(left, "more finding"))
	}
	for _, failure := range o.Failures {
		fmt.Fprintf(w, "::error title=mutcone gate::%s\n", githubMessage.Replace(Plain(failure)))
	}
	return writeText(w, report, o)
}
