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

	groups, skipped := map[string][]*pb.Target{}, map[string]int{}
	for _, t := range plan.GetSelected() {
		groups[t.GetPackage()] = append(groups[t.GetPackage()], t)
	}
	for _, pkg := range plan.GetPackages() {
		skipped[pkg.GetImportPath()] = len(pkg.GetSkipped())
	}
	for _, pkg := range slices.Sorted(maps.Keys(groups)) {
		group := groups[pkg]
		fmt.Fprintf(out, "\n%s (%d of %d)\n", render.Plain(cmp.Or(pkg, "Other targets")), len(group), len(group)+skipped[pkg])
		writeGroup(out, pkg, group, skipped)
	}

	fmt.Fprint(out, "\n", Summary(plan))
	rules := Rules(plan)
	if delete(rules, graph.RuleReference); len(rules) > 0 {
		fmt.Fprintf(out, "Widened by: %s.\n", RuleCounts(rules))
	}
	return out.Flush()
}

// Summary is the line that sums a plan up.
func Summary(plan *pb.Plan) string {
	return fmt.Sprintf("Selected %d of %s; by package it would be %d.\n", len(plan.GetSelected()), gate.Plural(plan.GetTotal(), "test"), plan.GetByPackage())
}

// writeGroup prints one package. skipped has an entry for each package of the plan.
func writeGroup(out io.Writer, pkg string, group []*pb.Target, skipped map[string]int) {
	const longestAligned = 48
	names, ways, width := make([]string, len(group)), make([]string, len(group)), 0
	for i, t := range group {
		names[i], ways[i] = render.Plain(cmp.Or(t.GetName(), t.GetId())), way(pkg, t.GetReasons()[0], skipped)
		width = max(width, min(len(names[i]), longestAligned))
	}
	if skipped[pkg] == 0 && len(group) > 3 && len(slices.Compact(slices.Clone(ways))) == 1 {
		fmt.Fprintf(out, "  all  %s\n", ways[0])
		return
	}
	for i := range group {
		fmt.Fprintf(out, "  %-*s  %s\n", width, names[i], ways[i])
	}
}

// way shortens a reason's path, as Go code in pkg would name its steps.
func way(pkg string, reason *pb.Reason, packages map[string]int) string {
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
	if reason.GetRule() != graph.RuleReference {
		words = append(words, "["+reason.GetRule()+"]")
	}
	return cmp.Or(strings.Join(words, " "), "changed")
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
