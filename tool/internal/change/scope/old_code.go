package scope

import (
	"cmp"
	"math"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope/origin"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// oldCode returns the changed lines that only move or adapt code which the change removes.
func (c *Change) oldCode() (all []*pb.OldCode) {
	var files []origin.File
	for _, edit := range c.edits {
		name, before, after := cmp.Or(edit.New, edit.Old), c.before[edit.Old], c.after[edit.New]
		if isTest(name) || isTestdata(name) || c.isVendored(name) || before.isGenerated() || after.isGenerated() || c.switchesOn(edit) {
			continue
		}
		file := origin.File{Path: name, Before: before.text, After: after.text, Hunks: edit.Hunks}
		if edit.Old == "" || edit.New == "" {
			file.Hunks = []git.Hunk{{Old: git.Span{First: 1, Count: len(before.code)}, New: git.Span{First: 1, Count: len(after.code)}}}
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b origin.File) int { return cmp.Compare(a.Path, b.Path) })
	for i, lines := range origin.Trace(files) {
		if len(lines[origin.Moved])+len(lines[origin.Adapted]) > 0 {
			all = append(all, &pb.OldCode{
				Path: files[i].Path, Moved: ranges(lines[origin.Moved], math.MaxInt32), Adapted: ranges(lines[origin.Adapted], math.MaxInt32),
			})
		}
	}
	return all
}
