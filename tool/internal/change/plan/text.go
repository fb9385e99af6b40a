package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// WriteText prints a plan for a person: the tests by package, each with its way to the change.
func WriteText(w io.Writer, plan *pb.Plan) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s changed from %s to %s.\n", gate.Plural(plan.GetChangedFiles(), "file"), Short(plan.GetBase()), Short(plan.GetHead()))
	writePackages(out, plan, plan.GetSelected(), true)
	fmt.Fprint(out, "\n", Summary(plan))
	rules := Rules(plan)
	if delete(rules, graph.RuleReference); len(rules) > 0 {
		fmt.Fprintf(out, "Tests selected by a rule other than reference: %s.\n", RuleCounts(rules))
	}
	return out.Flush()
}

// WriteReach prints the answer of Reach for one line, which lies in the named declaration.
func WriteReach(w io.Writer, plan *pb.Plan, line, declaration string) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s is in %s.\n", render.Plain(line), render.Plain(declaration))
	recorded := plan.GetRecording() != nil && plan.GetRecording().GetUnused() == ""
	var sure, unsure []*pb.Target
	for _, t := range plan.GetSelected() {
		if recorded && t.GetReasons()[0].GetKept() == "" {
			sure = append(sure, t)
		} else {
			unsure = append(unsure, t)
		}
	}
	if recorded {
		fmt.Fprintf(out, "\nThe recording shows it in %s.\n", gate.Plural(len(sure), "test"))
		writePackages(out, plan, sure, false)
	}
	if len(unsure) > 0 || !recorded {
		fmt.Fprintf(out, "\nGoing by the code alone, %s may run it.\n", gate.Plural(len(unsure), "test"))
		writePackages(out, plan, unsure, false)
	}
	if plan.GetRecording().GetUnused() != "" {
		fmt.Fprint(out, "\n", RecordingNote(plan))
	}
	return out.Flush()
}

// Summary is the lines that sum a plan up.
func Summary(plan *pb.Plan) string {
	return RecordingNote(plan) +
		fmt.Sprintf("Selected %d of %s; by package it would be %d.\n", len(plan.GetSelected()), gate.Plural(plan.GetTotal(), "test"), plan.GetByPackage())
}

// RecordingNote is the line that says what the recording did to a plan. It is empty if there is none.
func RecordingNote(plan *pb.Plan) string {
	use, name := plan.GetRecording(), "The recording"
	if use.GetCommit() != "" {
		name += " of " + render.Plain(Short(use.GetCommit()))
	}
	switch {
	case use == nil:
		return ""
	case use.GetUnused() != "":
		return fmt.Sprintf("%s was not used: %s.\n", name, render.Plain(use.GetUnused()))
	case use.GetAdded() > 0:
		return fmt.Sprintf("%s ruled out %s, and added %d.\n", name, gate.Plural(use.GetDropped(), "test"), use.GetAdded())
	}
	return fmt.Sprintf("%s ruled out %s.\n", name, gate.Plural(use.GetDropped(), "test"))
}

// writePackages prints some of a plan's targets. Without changes, their ways end in code that is only asked about.
func writePackages(out io.Writer, plan *pb.Plan, targets []*pb.Target, changes bool) {
	groups, totals := map[string][]*pb.Target{}, map[string]int{}
	for _, t := range targets {
		groups[t.GetPackage()] = append(groups[t.GetPackage()], t)
	}
	for _, pkg := range plan.GetPackages() {
		totals[pkg.GetImportPath()] = len(pkg.GetTests()) + len(pkg.GetSkipped())
	}
	for _, pkg := range slices.Sorted(maps.Keys(groups)) {
		total := max(totals[pkg], len(groups[pkg]))
		fmt.Fprintf(out, "\n%s (%d of %d)\n", render.Plain(cmp.Or(pkg, "Other targets")), len(groups[pkg]), total)
		var ways []string
		names := map[string][]string{}
		for _, t := range groups[pkg] {
			w := way(pkg, t.GetReasons()[0], totals, changes)
			if names[w] = append(names[w], render.Plain(cmp.Or(t.GetName(), t.GetId()))); len(names[w]) == 1 {
				ways = append(ways, w)
			}
		}
		writeWays(out, ways, names, total)
	}
}

// writeWays prints a test that has a way to itself beside it, and the tests that share a way under it.
func writeWays(out io.Writer, ways []string, names map[string][]string, total int) {
	const longestAligned, few = 48, 3
	if len(names[ways[0]]) == total && total > few {
		fmt.Fprintf(out, "  all  %s\n", ways[0])
		return
	}
	width := 0
	for _, w := range ways {
		if len(names[w]) == 1 {
			width = max(width, min(len(names[w][0]), longestAligned))
		}
	}
	for _, w := range ways {
		if len(names[w]) == 1 {
			fmt.Fprintf(out, "  %-*s  %s\n", width, names[w][0], w)
		}
	}
	for _, w := range ways {
		if len(names[w]) > 1 {
			fmt.Fprintf(out, "  %d tests  %s\n    %s\n", len(names[w]), w, strings.Join(names[w], "\n    "))
		}
	}
}

// way shortens a reason's path, as Go code in pkg would name its steps.
func way(pkg string, reason *pb.Reason, packages map[string]int, changes bool) string {
	var words []string
	steps := reason.GetPath()[1:]
	for i, step := range steps {
		rest, own := strings.CutPrefix(step, pkg+".")
		name, _, _ := strings.Cut(path.Base(step), ".")
		_, isSymbol := packages[path.Join(path.Dir(step), name)] // the last step may be a file, whose path stays whole
		switch {
		case step == pkg && i < len(steps)-1:
			continue
		case own:
			step = rest
		case isSymbol || i < len(steps)-1:
			step = path.Base(step)
		}
		words = append(words, "→", render.Plain(step))
	}
	var notes []string
	switch file := render.Plain(reason.GetFile()); {
	case !changes || reason.GetChange() == "":
	case file == "":
		notes = append(notes, reason.GetChange())
	case reason.GetRule() == graph.RuleRunsGo, reason.GetRule() == graph.RuleImport, reason.GetRule() == graph.RuleDependency:
		notes = append(notes, file+" changed") // the way ends in a tool or a package, and not in that file
	default:
		notes = append(notes, reason.GetChange()+" in "+file)
	}
	if reason.GetUnmatched() && len(steps) == 0 {
		notes = append(notes, "selected because it names no dependency")
	} else if reason.GetUnmatched() {
		notes = append(notes, "selected because this matches nothing")
	}
	if reason.GetKept() != "" {
		notes = append(notes, "kept because "+render.Plain(reason.GetKept()))
	}
	if len(notes) > 0 {
		words = append(words, "("+strings.Join(notes, "; ")+")")
	}
	if reason.GetRule() != graph.RuleReference {
		words = append(words, "["+reason.GetRule()+"]")
	}
	return cmp.Or(strings.Join(words, " "), "itself")
}

// Rules counts the targets that each rule selected.
func Rules(plan *pb.Plan) map[string]uint32 {
	rules := map[string]uint32{}
	for _, t := range plan.GetSelected() {
		rules[t.GetReasons()[0].GetRule()]++
	}
	return rules
}

// RuleCounts lists rules, the costliest first.
func RuleCounts(rules map[string]uint32) string {
	names := slices.SortedFunc(maps.Keys(rules), func(a, b string) int { return cmp.Or(cmp.Compare(rules[b], rules[a]), cmp.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s %d", name, rules[name])
	}
	return strings.Join(names, ", ")
}

// Short abbreviates a commit id, and leaves any other name alone.
func Short(name string) string {
	if len(name) >= 40 {
		return name[:7]
	}
	return name
}
