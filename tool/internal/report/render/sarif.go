package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// sarifResults is how many results of a run GitHub code scanning keeps.
const sarifResults = 5000

var sarifRules = []struct {
	status      pb.Status
	level, text string
}{
	{pb.Status_SURVIVED, "warning", "The tests still pass when this code is changed"},
	{pb.Status_NOT_COVERED, "note", "No test runs this code"},
	{pb.Status_FLAKY, "warning", "A test of this code also fails without any mutant"},
	{pb.Status_ERROR, "error", "mutcone could not decide this mutant"},
}

// Brackets would make links, and braces placeholders.
var sarifText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func ruleID(status pb.Status) string { return strings.ReplaceAll(statusName(status), " ", "-") }

// writeSARIF prints SARIF 2.1.0.
func writeSARIF(w *bufio.Writer, report *pb.Report, o Options) error {
	var rules []object
	levels := map[pb.Status]string{}
	for _, rule := range sarifRules {
		levels[rule.status] = rule.level
		text := object{"text": rule.text}
		rules = append(rules, object{
			"id": ruleID(rule.status), "shortDescription": text, "fullDescription": text, "help": text,
			"defaultConfiguration": object{"level": rule.level},
		})
	}
	all := findingsOf(report, o)
	first, total := all.first(sarifResults), len(all.ranked)
	results := []object{}
	for _, f := range first {
		start, end := f.lead.span()
		level := levels[f.lead.status()]
		if f.Kind.IsMinor() {
			level = "note"
		}
		results = append(results, object{
			"ruleId": ruleID(f.lead.status()), "level": level,
			"message":             object{"text": sarifText.Replace(f.sentence())},
			"partialFingerprints": object{"mutantId/v1": f.Lead.Id},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": (&url.URL{Path: f.File.Path}).String(), "uriBaseId": "%SRCROOT%"},
				"region":           object{"startLine": start.Line, "startColumn": start.Column, "endLine": end.Line, "endColumn": end.Column},
			}}},
		})
	}
	invocation := object{"executionSuccessful": !report.Incomplete}
	var notifications []object
	notify := func(level, text string) {
		notifications = append(notifications, object{"level": level, "message": object{"text": sarifText.Replace(text)}})
	}
	if total > len(first) {
		notify("warning", fmt.Sprintf("%s left out, to keep to the limit of %d.", gate.Plural(total-len(first), "result"), sarifResults))
	}
	for _, sum := range accountSums(report) {
		notify("note", sum)
	}
	for _, r := range fileRemarks(report) {
		notify(map[bool]string{false: "note", true: "error"}[r.unbuilt], r.String())
	}
	if notifications != nil {
		invocation["toolExecutionNotifications"] = notifications
	}
	return json.NewEncoder(w).Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":        object{"driver": object{"name": "mutcone", "version": o.Version, "rules": rules}},
			"columnKind":  "utf16CodeUnits",
			"invocations": []object{invocation},
			"results":     results,
		}},
	})
}
