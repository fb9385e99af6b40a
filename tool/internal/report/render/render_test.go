package render

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/store/storetest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func written(t *testing.T, format string, report *pb.Report) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, report, Options{Version: "v1", Failures: []string{"threshold-diff-total: too low"}}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSample(t *testing.T) {
	for _, format := range []string{"text", "markdown", "github", "junit", "codeclimate", "line", "findings"} {
		got, path := written(t, format, storetest.Sample()), filepath.Join("testdata", format+".golden")
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; got:\n%s", path, got)
		}
	}
}

func TestScoreLine(t *testing.T) {
	one := func(status pb.Status) []*pb.File {
		return []*pb.File{{Mutants: []*pb.Mutant{{Verdict: &pb.Verdict{Status: status}}}}}
	}
	main := &pb.Diff{Ref: "main"}
	for want, report := range map[string]*pb.Report{
		"Mutation score: 100.00% (no mutations; changed lines since main)":                             {Diff: main},
		"Mutation score: 100.00% (1 killed, 0 survived; 0 cached, 1 tested; changed lines since main)": {Diff: main, Files: one(pb.Status_KILLED)},
		"Mutation score: 100.00% (no mutations, 1 ignored)":                                            {Files: one(pb.Status_IGNORED)},
		"Mutation score: none (0 killed, 0 survived, 1 error; 0 cached, 1 tested)":                     {Files: one(pb.Status_ERROR)},
		"Mutation score: none (no verdicts; shard 1/2; stopped early)":                                 {Incomplete: true, Shard: &pb.Shard{Index: 1, Count: 2}},
		"Mutation score: none (no changed code was measured; 1 changed file not built; changed lines since main)": {
			Diff: &pb.Diff{Ref: "main", Account: []*pb.ChangedLines{{Outcome: pb.ChangedLines_NOT_BUILT}}},
		},
		"Estimate: 1 mutant to test (nothing was run)": {Estimate: true, Files: one(0)},
	} {
		if got := ScoreLine(report, Options{Cached: new(0)}); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestEveryFormatAccountsForTheChange(t *testing.T) {
	report := storetest.Sample()
	report.Files[0].Mutants[0].BaseKiller = &pb.Test{Package: "example.com/calc", Name: "TestGone"}
	line := []*pb.LineRange{{First: 7, Last: 7}}
	report.Diff.Account = []*pb.ChangedLines{
		{Path: "a.go", Outcome: pb.ChangedLines_NO_MUTANT, Reason: "a constant", Lines: line},
		{Path: "a_test.go", Outcome: pb.ChangedLines_NOT_COMPARED, Reason: "no base"},
		{Path: "b.go", Outcome: pb.ChangedLines_DELETED, Reason: "deleted code", Lines: line},
		{Path: "c.go", Outcome: pb.ChangedLines_NOT_BUILT, Reason: "another platform", Lines: line},
		{Path: "d.go", Outcome: pb.ChangedLines_LEFT_OUT, Reason: "an exclude", Lines: line},
		{Path: "e.go", Outcome: pb.ChangedLines_IGNORED, Reason: "vendored", Lines: line},
	}
	report.Notes = []*pb.Note{{Path: "mutcone.yaml", Text: "looser"}}
	for format := range formats {
		got, want := written(t, format, report), []string{"TestGone", "mutcone.yaml", "looser"}
		for _, entry := range report.Diff.Account {
			want = append(want, entry.Path, entry.Reason)
		}
		if format == "line" {
			got += strings.Join(Remarks(report), "\n") // The command prints them on stderr.
		}
		for _, text := range want {
			if !strings.Contains(got, text) {
				t.Errorf("%s lacks %q", format, text)
			}
		}
	}
}

func TestRerunUnderBazel(t *testing.T) {
	report := storetest.Sample()
	report.Settings.BuildSystem = "bazel"
	if got := written(t, "text", report); !strings.Contains(got, "Run it alone: mutcone bazel --mutant comparison-0 --no-store\n") {
		t.Error(got)
	}
}

func TestColor(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, "text", storetest.Sample(), Options{Color: true}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "\x1b[32m+ if n <= lo {\x1b[0m") {
		t.Errorf("no green line in %q", out.String())
	}
	if regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(out.String(), "") != written(t, "text", storetest.Sample()) {
		t.Error("colour changes the text")
	}
}

func reports() []*pb.Report {
	return []*pb.Report{storetest.Sample(), storetest.Hostile(), {FormatVersion: 1}}
}

func TestJSONRoundTrip(t *testing.T) {
	for _, report := range reports() {
		got := &pb.Report{}
		if err := protojson.Unmarshal([]byte(written(t, "json", report)), got); err != nil || !proto.Equal(got, report) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestPublishedSchemas(t *testing.T) {
	for format, path := range map[string]string{
		"stryker": "html/viewer/mutation-testing-report-schema.json",
		"sarif":   "testdata/sarif-schema-2.1.0.json",
	} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		schema, err := gojsonschema.NewSchema(gojsonschema.NewBytesLoader(data))
		if err != nil {
			t.Fatal(err)
		}
		for _, report := range reports() {
			if result, err := schema.Validate(gojsonschema.NewStringLoader(written(t, format, report))); err != nil || !result.Valid() {
				t.Errorf("%s: %v, %v", format, result, err)
			}
		}
	}
}

func TestStrykerFlaky(t *testing.T) {
	if got := written(t, "stryker", storetest.Sample()); !strings.Contains(got, `"status":"Survived","statusReason":"flaky"`) {
		t.Error(got)
	}
}

func TestColumnsAfterWideText(t *testing.T) {
	report := storetest.Hostile()
	report.Files[0].Mutants = report.Files[0].Mutants[:1]
	for format, want := range map[string]string{
		"text":     ".go:2:14: survived",
		"markdown": ".go:2:14 ",
		"junit":    ".go:2:14: survived",
		"stryker":  `"location":{"start":{"line":2,"column":11},"end":{"line":2,"column":14}}`,
		"sarif":    `"region":{"endColumn":14,"endLine":2,"startColumn":11,"startLine":2}`,
		"github":   ",line=2,col=11,endColumn=14,",
	} {
		if got := written(t, format, report); !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestHostileTextStaysText(t *testing.T) {
	command := regexp.MustCompile(`(?m)^\s*::(\w+)|##\[`)
	for _, format := range slices.Sorted(maps.Keys(formats)) {
		got := written(t, format, storetest.Hostile())
		if strings.ContainsAny(got, "\x1b\r") {
			t.Errorf("%s has a control character: %q", format, got)
		}
		switch format {
		case "text", "markdown", "line":
			if found := command.FindString(got); found != "" {
				t.Errorf("%s has the command %q", format, found)
			}
		case "github":
			if found := command.FindAllString(got, -1); !slices.Equal(found, []string{"::warning", "::error"}) {
				t.Errorf("github has the commands %q", found)
			}
		case "junit":
			var parsed struct {
				Suites []junitSuite `xml:"testsuite"`
			}
			if err := xml.Unmarshal([]byte(got), &parsed); err != nil || len(parsed.Suites[0].Cases) != 3 || len(parsed.Suites[1].Cases) != 2 {
				t.Errorf("junit: %v in %s", err, got)
			}
		default:
			if !json.Valid([]byte(got)) || format == "stryker" && strings.Contains(got, "<") {
				t.Errorf("%s: %s", format, got)
			}
		}
	}
}

func TestHostileMarkdownIsAllCode(t *testing.T) {
	got := written(t, "markdown", storetest.Hostile())
	// Attack holds three backticks, so four delimit code.
	if prose := regexp.MustCompile("(?s)````.*?````").ReplaceAllString(got, ""); strings.Contains(prose, "<img") {
		t.Errorf("outside code:\n%s", prose)
	}
	row := regexp.MustCompile(`(?m)^\| ` + "`.*").FindString(got)
	if cells := strings.Count(row, "|") - strings.Count(row, `\|`) - 1; cells != 6 {
		t.Errorf("%d cells in %s", cells, row)
	}
}

func TestConsumersLimits(t *testing.T) {
	report := storetest.Large(40_000)
	if got := written(t, "markdown", report); len(got) > 65_536 || !strings.Contains(got, "11990 findings not shown") {
		t.Errorf("markdown has %d bytes", len(got))
	}
	var all strings.Builder
	if err := Write(&all, "markdown", report, Options{All: true}); err != nil || all.Len() > 65_536 || !strings.Contains(all.String(), "more findings not shown") {
		t.Errorf("markdown with every finding has %d bytes: %v", all.Len(), err)
	}
	if got := written(t, "github", report); strings.Count(got, "::warning ") != 10 || !strings.Contains(got, "::11990 more") {
		t.Error("github: want 10 warnings and a notice of the rest")
	}
	if got := written(t, "sarif", report); strings.Count(got, `"ruleId"`) != 5000 || !strings.Contains(got, "7000 results left out") {
		t.Error("sarif: want 5000 results and a notice of the rest")
	}
}

// A stored report is checked only for offsets that fit, so any that fit must print.
func TestAnyOffsets(t *testing.T) {
	source := []byte("\ufeffé\r\n\n" + strings.Repeat("😀", 3))
	file := &pb.File{Source: source}
	for start := range uint32(len(source) + 1) {
		for end := start; int(end) <= len(source); end++ {
			file.Mutants = append(file.Mutants, &pb.Mutant{Start: start, End: end, Line: end, Column: start, Verdict: &pb.Verdict{Status: pb.Status_SURVIVED}})
		}
	}
	for format := range formats {
		if got := []byte(written(t, format, &pb.Report{Files: []*pb.File{file}})); !bytes.Equal(got, bytes.ToValidUTF8(got, nil)) {
			t.Errorf("%s is not UTF-8", format)
		}
	}
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"a::b\té'":             "a::b\té'",
		" ::error::x":          ` \::error::x`,
		"é'\x1b[0m\n":          `é'\x1b[0m\n`,
		"a\u202eb\u061c\u2028": `a\u202eb\u061c\u2028`,
		"\xff##[group]":        "\ufffd" + `##\[group]`,
	} {
		if got := Plain(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
