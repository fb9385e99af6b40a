// Package html prints a report as one page that works offline: the stryker format and Stryker's viewer for it.
package html

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

var (
	//go:embed viewer/mutation-test-elements.js
	viewer string
	//go:embed viewer/LICENSE
	licence string
)

const start = `
const app = document.querySelector('mutation-test-report-app');
const follow = () => Object.assign(document.body.style, {background: app.themeBackgroundColor, colorScheme: app.theme});
app.addEventListener('theme-changed', follow);
app.report = JSON.parse(document.getElementById('report').textContent);
follow();
`

// The policy lets only these two scripts run, and nothing load, whatever the report holds.
const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src %s %s">
<title>mutcone</title>
<style>body{margin:0;color:CanvasText}header{font:14px/1.5 system-ui,sans-serif;padding:12px 16px 0;text-align:center;white-space:pre-line}</style>
</head>
<body>
<header>%s</header>
<noscript>The rest of this report needs JavaScript.</noscript>
<mutation-test-report-app title-postfix="mutcone"></mutation-test-report-app>
<script id="report" type="application/json">`

const tail = `</script>
<!-- The viewer is mutation-testing-elements, of the Stryker project, under this licence:
%s-->
<script>%s</script>
<script>%s</script>
</body>
</html>
`

// Write prints the page.
func Write(w io.Writer, report *pb.Report, options render.Options) error {
	summary := slices.Concat([]string{render.ScoreLine(report, options)}, options.Failures, render.Account(report))
	if _, err := fmt.Fprintf(w, head, allow(viewer), allow(start), html.EscapeString(render.PlainLines(strings.Join(summary, "\n")))); err != nil {
		return err
	}
	if err := render.Write(w, "stryker", report, options); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, tail, licence, viewer, start)
	return err
}

func allow(script string) string {
	sum := sha256.Sum256([]byte(script))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
