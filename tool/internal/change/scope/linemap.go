package scope

import "github.com/mutcone/mutcone/tool/internal/repo/git"

// LineMap leads from the lines on one side of a change to the same lines on the other.
type LineMap map[string]git.Edit

// LineMaps returns the maps from the base to the head, and back.
func (c *Change) LineMaps() (toHead, toBase LineMap) {
	toHead, toBase = LineMap{}, LineMap{}
	for _, edit := range c.edits {
		back := git.Edit{Old: edit.New, New: edit.Old}
		for _, hunk := range edit.Hunks {
			back.Hunks = append(back.Hunks, git.Hunk{Old: hunk.New, New: hunk.Old})
		}
		toHead[edit.Old], toBase[edit.New] = edit, back
	}
	return toHead, toBase
}

// Follow returns where a line is on the other side. It fails for a line that changed.
func (m LineMap) Follow(name string, line uint32) (otherName string, otherLine uint32, ok bool) {
	edit, edited := m[name]
	if !edited {
		return name, line, true
	}
	shift := 0
	for _, hunk := range edit.Hunks {
		if holds(hunk.Old, int(line)) {
			return "", 0, false
		}
		// An empty span starts at the line before it.
		if hunk.Old.First < int(line) {
			shift += hunk.New.Count - hunk.Old.Count
		}
	}
	return edit.New, uint32(int(line) + shift), edit.New != ""
}
