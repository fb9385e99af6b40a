package html

import (
	"fmt"
	"html"
	"net/url"
	"path"
	"regexp"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// mostFindings keeps the page quick to open. The viewer has the mutants of the rest.
const mostFindings = 2000

var quotedCode = regexp.MustCompile("`([^`]+)`")

const style = `
body{margin:0;color:CanvasText}
main{font:15px/1.5 system-ui,sans-serif;max-width:62rem;margin:auto;padding:0 16px}
h1{font-size:1.25rem}h2{font-size:1.1rem}h3{font-size:1rem;margin:0}h3 span{font-weight:400}
main p{margin:.25rem 0;overflow-wrap:anywhere}a{color:LinkText}summary{cursor:pointer;margin:.75rem 0}
article{border:1px solid #8885;border-radius:6px;padding:.6rem .9rem;margin:.75rem 0}
small{float:right;opacity:.7}.failure{color:light-dark(#b91c1c,#f87171)}.command{opacity:.7;font:13px ui-monospace,monospace}
pre{font:13px/1.5 ui-monospace,monospace;margin:.5rem 0;overflow-x:auto}
del,ins{display:block;text-decoration:none;padding:0 .4rem}del{background:#f003}ins{background:#0b03}
.keyword{color:light-dark(#a21caf,#e879f9)}.string{color:light-dark(#15803d,#86efac)}.comment{opacity:.6}
.number,.boolean{color:light-dark(#b45309,#fcd34d)}.function,.class-name{color:light-dark(#1d4ed8,#93c5fd)}
`

// opening is what the page shows first: the score, the findings, and what the score leaves out.
func opening(report *pb.Report, options render.Options) string {
	var page strings.Builder
	fmt.Fprintf(&page, "<main><h1>%s</h1>", html.EscapeString(render.ScoreLine(report, options)))
	for _, failure := range options.Failures {
		fmt.Fprintf(&page, `<p class="failure">Gate failed: %s</p>`, html.EscapeString(render.Plain(failure)))
	}
	findings, open, total := render.Findings(report, options, mostFindings)
	fmt.Fprintf(&page, "<h2>%s</h2>", gate.Plural(total, "finding"))
	shared := sharedFolder(report.Files)
	for i, f := range findings {
		if i == open {
			fmt.Fprintf(&page, "<details><summary>%s</summary>", gate.Plural(total-open, "more finding"))
		}
		writeFinding(&page, f, shared)
	}
	if total > len(findings) {
		fmt.Fprintf(&page, "<p>The other %d are in their files, below.</p>", total-len(findings))
	}
	if open < len(findings) {
		page.WriteString("</details>")
	}
	for _, line := range render.Account(report) {
		fmt.Fprintf(&page, "<p>%s</p>", html.EscapeString(line))
	}
	page.WriteString(`<h2 id="files">Every mutant, in its file</h2></main>`)
	return page.String()
}

// sharedFolder returns the start that all the paths have, up to a slash. The viewer leaves it out of its addresses.
func sharedFolder(files []*pb.File) (folder string) {
	for i, file := range files {
		if i == 0 {
			folder, _ = path.Split(file.Path)
		}
		for !strings.HasPrefix(file.Path, folder) {
			folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		}
	}
	return folder
}

func writeFinding(page *strings.Builder, f render.Finding, shared string) {
	route := (&url.URL{Fragment: "mutant/" + strings.TrimPrefix(f.File.Path, shared)}).String()
	fmt.Fprintf(page, `<article><small>%s</small><h3><a href="%s">%s</a> <span>%s</span></h3>`,
		f.Kind, html.EscapeString(route), html.EscapeString(f.Place()), html.EscapeString(f.Title()))
	if diff := f.Diff(); diff != nil {
		page.WriteString("<pre>")
		for _, line := range diff {
			fmt.Fprintf(page, "<%s><code>%s</code></%[1]s>", map[byte]string{'-': "del", '+': "ins"}[line[0]], html.EscapeString(line))
		}
		page.WriteString("</pre>")
	}
	for _, line := range f.Remarks() {
		fmt.Fprintf(page, "<p>%s</p>", quotedCode.ReplaceAllString(html.EscapeString(line), "<code>$1</code>"))
	}
	fmt.Fprintf(page, `<p class="command">%s</p></article>`, html.EscapeString(f.Command()))
}
