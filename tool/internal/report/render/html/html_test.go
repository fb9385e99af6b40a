package html

import (
	"bytes"
	"context"
	"fmt"
	"html"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/needs"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/store/storetest"
)

// reader visits each route, clicks its first mutant, and puts what a user would see, shadow trees and all, in the title.
const reader = `
const all = node => [node, ...[...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].flatMap(all)];
const pause = () => new Promise(done => setTimeout(done, 200));
(async () => {
  let seen = '';
  for (const route of ROUTES) {
    location.hash = route;
    await pause();
    all(document.body).find(node => node.matches?.('.mutant-dot'))?.dispatchEvent(new MouseEvent('click', {bubbles: true, composed: true}));
    await pause();
    for (const node of all(document.body)) {
      if (node.matches?.('img[src=x]')) seen += 'INJECTED';
      if (node.matches?.('.token.keyword')) seen += node.getRootNode() === document ? 'COLOURED FINDING' : 'COLOURED SOURCE';
      if (node.nodeType === Node.TEXT_NODE && !node.parentElement?.matches('script,style')) seen += node.data;
    }
  }
  document.title = seen;
})();
`

func browse(t *testing.T, report *pb.Report, routes ...string) string {
	t.Helper()
	browser := needs.Program(t, "chromium", "chromium-browser", "google-chrome")
	var out bytes.Buffer
	if err := Write(&out, report, render.Options{}); err != nil {
		t.Fatal(err)
	}
	script := strings.Replace(reader, "ROUTES", fmt.Sprintf("%q.split(' ')", strings.Join(routes, " ")), 1)
	page := strings.Replace(out.String(), "script-src ", "script-src "+allow(script)+" ", 1) + "<script>" + script + "</script>"
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir=" + dir, "--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String())...).Output()
	if err != nil {
		t.Fatal(err)
	}
	title := regexp.MustCompile(`(?s)<title>(.*?)</title>`).FindSubmatch(dom)
	return strings.Join(strings.Fields(html.UnescapeString(string(title[1]))), " ")
}

func TestAFindingLinksToItsFile(t *testing.T) {
	report := storetest.Sample()
	report.Files[0].Path = "deep/calc/calc.go"
	report.Files = append(report.Files, &pb.File{Path: "deep/other.go", Source: []byte("package other")})
	route := regexp.MustCompile(`href="#([^"]*)"`).FindStringSubmatch(opening(report, render.Options{}))[1]
	if seen := browse(t, report, route); !strings.Contains(seen, "InRange(n, lo, hi int) bool") {
		t.Errorf("%s shows %s", route, seen)
	}
}

func TestPageInChromium(t *testing.T) {
	report := storetest.Sample()
	hostile := storetest.Hostile()
	hostile.Files[0].Path = "calc/hostile.go"
	report.Files = append(report.Files, hostile.Files[0], storetest.Hostile().Files[0])
	report.Diff = hostile.Diff
	seen := browse(t, report, "mutant", "mutant/calc/calc.go", "mutant/calc/hostile.go", "test", "test/calc")
	for _, want := range []string{
		"Mutation score: 22.22%", "COLOURED FINDING", "COLOURED SOURCEfunc InRange(n, lo, hi int) bool", "Survived (3)", "6 findings", "Add a case in which", "TestInRange",
		"\"é😀\" <", "</script><img src=x onerror=alert(1)>",
	} {
		if !strings.Contains(seen, want) {
			t.Errorf("the page does not show %q", want)
		}
	}
	if t.Failed() || strings.Contains(seen, "INJECTED") {
		t.Error("it shows:", seen)
	}
}
