package validate

import (
	"cmp"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// Lines describes one checked change.
func Lines(c *pb.CheckedChange) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s  selected %d of %d (%d by package), checked %d\n", plan.Short(c.GetName()), c.GetSelected(), c.GetTotal(), c.GetByPackage(), c.GetChecked())
	for _, miss := range c.GetMisses() {
		fmt.Fprintf(&out, "  MISS %s %s\n", render.Plain(miss.GetId()), render.Plain(miss.GetWhy()))
	}
	for _, why := range c.GetUnchecked() {
		fmt.Fprintf(&out, "  not checked: %s\n", render.Plain(why))
	}
	return out.String()
}

// Sum pools the checked changes.
func Sum(v *pb.Validation) *pb.CheckedChange {
	sum := &pb.CheckedChange{Rules: map[string]uint32{}}
	for _, c := range v.GetChanges() {
		sum.Total += c.GetTotal()
		sum.ByPackage += c.GetByPackage()
		sum.Selected += c.GetSelected()
		sum.Checked += c.GetChecked()
		sum.TotalSeconds += c.GetTotalSeconds()
		sum.ByPackageSeconds += c.GetByPackageSeconds()
		sum.SelectedSeconds += c.GetSelectedSeconds()
		sum.Misses = append(sum.Misses, c.GetMisses()...)
		sum.Unchecked = append(sum.Unchecked, c.GetUnchecked()...)
		if use, all := c.GetRecording(), sum.GetRecording(); use != nil {
			sum.Recording = &pb.RecordingUse{
				Commit: use.Commit, Unused: cmp.Or(all.GetUnused(), use.Unused), Dropped: all.GetDropped() + use.Dropped, Added: all.GetAdded() + use.Added,
			}
		}
		for rule, n := range c.GetRules() {
			sum.Rules[rule] += n
		}
	}
	return sum
}

// Summary closes the text form. noun is what was checked: "change" or "mutant".
func Summary(v *pb.Validation, noun string) string {
	sum := Sum(v)
	var out strings.Builder
	out.WriteString(plan.RecordingNote(&pb.Plan{Recording: sum.GetRecording()}))
	fmt.Fprintf(&out, "Tests: selected %d of %d; by package it would be %d.\n", sum.GetSelected(), sum.GetTotal(), sum.GetByPackage())
	if sum.GetTotalSeconds() > 0 {
		fmt.Fprintf(&out, "Test time: selected %.1f s of %.1f s; by package it would be %.1f s.\n", sum.GetSelectedSeconds(), sum.GetTotalSeconds(), sum.GetByPackageSeconds())
	}
	if len(sum.GetRules()) > 0 {
		fmt.Fprintf(&out, "Rules: %s.\n", plan.RuleCounts(sum.GetRules()))
	}
	fmt.Fprintf(&out, "Missed %s in %s (%d checked", gate.Plural(len(sum.GetMisses()), "test"), gate.Plural(len(v.GetChanges()), noun), sum.GetChecked())
	if n := len(sum.GetUnchecked()); n > 0 {
		fmt.Fprintf(&out, "; %s could not be", gate.Plural(n, "case"))
	}
	return out.String() + ").\n"
}
