// Package html prints a report as one page that works offline: the findings, and then the stryker format in Stryker's viewer.
package html

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

var (
	//go:embed viewer/mutation-test-elements.js
	viewer string
	//go:embed viewer/LICENSE
	licence string
)

// start gives the viewer's highlighter a grammar of Go. The viewer takes a file whose ending it does not know for plain text.
const start = `
Prism.languages.plain = {
  comment: {pattern: /\/\/.*|\/\*[\s\S]*?\*\//, greedy: true},
  string: {pattern: /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\x60[^\x60]*\x60/, greedy: true},
  keyword: /\b(?:break|case|chan|const|continue|default|defer|else|fallthrough|for|func|go|goto|if|import|interface|map|package|range|return|select|struct|switch|type|var)\b/,
  boolean: /\b(?:true|false|nil|iota)\b/,
  'class-name': /\b(?:any|bool|byte|error|float32|float64|u?int(?:8|16|32|64)?|rune|string|uintptr)\b/,
  function: /\b[A-Za-z_]\w*(?=\()/,
  number: /\b\d[\w.]*/,
};
for (const code of document.querySelectorAll('pre code')) code.innerHTML = Prism.highlight(code.textContent, Prism.languages.plain, 'plain');
const app = document.querySelector('mutation-test-report-app');
const follow = () => Object.assign(document.body.style, {background: app.themeBackgroundColor, colorScheme: app.theme});
app.addEventListener('theme-changed', follow);
app.report = JSON.parse(document.getElementById('report').textContent);
follow();
for (const link of document.querySelectorAll('article a')) link.addEventListener('click', () => document.getElementById('files').scrollIntoView());
`

// The policy lets only these two scripts run, and nothing load, whatever the report holds.
const head = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src %s %s">
<title>mutcone</title>
<style>%s</style>
</head>
<body>
%s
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
	if _, err := fmt.Fprintf(w, head, allow(viewer), allow(start), style, opening(report, options)); err != nil {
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
