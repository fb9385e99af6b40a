// Package origin tells the lines that a change really adds from those that only move, rename or adapt the code that it removes.
// It goes by syntax and can be wrong, so its answers only rank findings.
package origin

import (
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// An Origin says where a changed line comes from. A greater one is newer.
type Origin int

// The origins.
const (
	// Moved code was there before, apart from its place, its layout and the names that the change renames.
	Moved Origin = iota
	// Adapted code decides and calculates as before, with other names, arguments or strings, or at another point of its function.
	Adapted
	New
)

// File is one changed file. A new or deleted one has an empty side, and one hunk.
type File struct {
	Path          string
	Before, After []byte
	Hunks         []git.Hunk
}

const (
	// mostCandidates keeps a huge change from taking quadratic time. A step is compared with this many others in each pass.
	mostCandidates = 200
	// tellingNames is how many names and strings a step needs to be recognised in another function. "return nil, err" is everywhere.
	tellingNames = 4
	// sweep is how many uses a name must lose to count as replaced everywhere, though it is still declared.
	sweep = 3
)

// change is the steps of the changed lines, in the order of the source.
type change struct {
	removed, added []*step
	declared, used map[string]int // how many more there are of a name after the change
}

// Trace returns the changed lines of each file, by origin.
func Trace(files []File) []map[Origin][]git.Span {
	c := change{declared: map[string]int{}, used: map[string]int{}}
	lines := make([]map[Origin][]git.Span, len(files))
	origins := make([]map[int]Origin, len(files))
	for i, file := range files {
		before, after := parse(file.Before), parse(file.After)
		origins[i] = map[int]Origin{}
		c.removed = append(c.removed, c.changedSteps(i, before, -1, file.Hunks, func(h git.Hunk) git.Span { return h.Old })...)
		c.added = append(c.added, c.changedSteps(i, after, +1, file.Hunks, func(h git.Hunk) git.Span { return h.New })...)
	}
	c.match()
	hasOld := make([]bool, len(files))
	for _, s := range c.added {
		if s.origin == Moved && s.isReordered() {
			s.origin = Adapted
		}
		hasOld[s.file] = hasOld[s.file] || s.origin != New
		for _, line := range s.lines {
			origins[s.file][line] = max(origins[s.file][line], s.origin)
		}
	}
	for i, file := range files {
		if lines[i] = map[Origin][]git.Span{}; !hasOld[i] {
			continue
		}
		for _, hunk := range file.Hunks {
			// A line without a step, such as a closing bracket, brings nothing new.
			for line := hunk.New.First; line < hunk.New.First+hunk.New.Count; line++ {
				lines[i][origins[i][line]] = append(lines[i][origins[i][line]], git.Span{First: line, Count: 1})
			}
		}
	}
	return lines
}

// changedSteps returns the steps of one side that have a line in a hunk, and counts their names with a sign.
func (c *change) changedSteps(file int, s side, sign int, hunks []git.Hunk, spanOf func(git.Hunk) git.Span) (changed []*step) {
	for _, name := range s.declared {
		c.declared[name] += sign
	}
	hunkAt := map[int]int{}
	for i, hunk := range hunks {
		span := spanOf(hunk)
		for line := span.First; line < span.First+span.Count; line++ {
			hunkAt[line] = i + 1
		}
	}
	for _, step := range s.steps {
		if i := slices.IndexFunc(step.lines, func(line int) bool { return hunkAt[line] > 0 }); i >= 0 {
			step.file, step.hunk, step.origin = file, hunkAt[step.lines[i]], New
			changed = append(changed, step)
			for _, name := range step.names {
				c.used[name] += sign
			}
		}
	}
	return changed
}

// match gives each removed step to at most one added step, so that a copy is new. The surest rules come first.
func (c *change) match() {
	type key struct {
		file, hunk     int
		function, form string
	}
	inHunk := func(s *step) key { return key{file: s.file, hunk: s.hunk} }
	inFunction := func(s *step) key { return key{file: s.file, function: s.function} }
	anywhere := func(*step) key { return key{} }
	pass := func(origin Origin, place func(*step) key, form func(*step) string, fits func(old, added *step) bool) {
		keyOf := func(s *step) key {
			k := place(s)
			k.form = form(s)
			return k
		}
		candidates := map[key][]*step{}
		for _, old := range c.removed {
			if !old.taken {
				candidates[keyOf(old)] = append(candidates[keyOf(old)], old)
			}
		}
		for _, s := range c.added {
			list := candidates[keyOf(s)]
			if s.origin != New {
				continue
			}
			if i := slices.IndexFunc(list[:min(len(list), mostCandidates)], func(old *step) bool { return fits(old, s) }); i >= 0 {
				s.origin, s.source, list[i].taken = origin, list[i], true
				copy(list[1:], list[:i])
				candidates[keyOf(s)] = list[1:]
			}
		}
	}
	exactly := func(s *step) string { return s.shape + strings.Join(s.names, " ") }
	shape := func(s *step) string { return s.shape }
	kind := func(s *step) string { return s.kind }
	telling := func(fits func(old, added *step) bool) func(old, added *step) bool {
		return func(old, added *step) bool { return len(added.words()) >= tellingNames && fits(old, added) }
	}
	adapts := func(share float64) func(old, added *step) bool {
		return func(old, added *step) bool { return c.isAdapted(old, added) && likeness(old, added) >= share }
	}

	pass(Moved, inFunction, exactly, c.isRenamed)
	pass(Moved, anywhere, exactly, telling(c.isRenamed))
	pass(Moved, inHunk, shape, c.isRenamed)
	pass(Moved, inFunction, shape, c.isRenamed)
	pass(Moved, anywhere, shape, telling(c.isRenamed))
	c.spread()
	pass(Adapted, inHunk, kind, adapts(0.7))
	pass(Adapted, inFunction, kind, adapts(0.7))
	pass(Adapted, anywhere, kind, telling(adapts(0.7)))
	pass(Adapted, inHunk, kind, adapts(0.3))
	c.spread()
}

// spread matches the steps that are too common to be recognised alone: those that have moved along with their neighbour.
func (c *change) spread() {
	index := map[*step]int{}
	for i, old := range c.removed {
		index[old] = i
	}
	follow := func(i, direction int) {
		s, neighbour := c.added[i], c.added[i-direction]
		at := index[neighbour.source] + direction
		if s.origin != New || neighbour.source == nil || at < 0 || at >= len(c.removed) {
			return
		}
		switch old := c.removed[at]; {
		case old.taken:
		case old.shape == s.shape && c.isRenamed(old, s):
			s.origin, s.source, old.taken = Moved, old, true
		case old.kind == s.kind && c.isAdapted(old, s) && likeness(old, s) >= 0.5:
			s.origin, s.source, old.taken = Adapted, old, true
		}
	}
	for i := 1; i < len(c.added); i++ {
		follow(i, +1)
	}
	for i := len(c.added) - 2; i >= 0; i-- {
		follow(i, -1)
	}
}

// isRenamed reports whether two steps of one shape differ only where a name that has lost a declaration gives way to one that has
// gained one. So "n < lo" to "n < hi" is no renaming, unless the change renames lo.
func (c *change) isRenamed(old, added *step) bool {
	return slices.EqualFunc(old.names, added.names, func(was, is string) bool { return was == is || c.declared[was] < 0 && c.declared[is] > 0 })
}

// isAdapted reports whether a step brings no decision, calculation or further call that an old one of its kind lacks.
func (c *change) isAdapted(old, added *step) bool {
	if added.calls > old.calls {
		return false
	} else if !added.decides {
		return len(without(added.logic, old.logic)) == 0
	}
	// A condition about something else is a new decision, unless the change has done away with what it was about.
	return slices.Equal(old.logic, added.logic) &&
		!slices.ContainsFunc(without(old.names, added.names), func(name string) bool { return c.declared[name] >= 0 && c.used[name] > -sweep })
}

// isReordered reports whether a step has stayed in its function and now comes after something else. That may be the point of the change.
func (s *step) isReordered() bool {
	before, now := s.source.previous, s.previous
	if s.file != s.source.file || s.function != s.source.function || before == nil && now == nil {
		return false
	}
	return before == nil || now == nil || now.source != before && now.shape != before.shape
}

func (s *step) words() []string { return slices.Concat(s.names, s.strings) }

// likeness is the share of their names and strings that two steps have in common, from 0 to 1.
func likeness(a, b *step) float64 {
	x, y := a.words(), b.words()
	return float64(2*(len(x)-len(without(x, y)))) / float64(max(len(x)+len(y), 1))
}

// without takes a word out of a once for each time that it is in b.
func without(a, b []string) (rest []string) {
	count := map[string]int{}
	for _, word := range b {
		count[word]++
	}
	for _, word := range a {
		if count[word]--; count[word] < 0 {
			rest = append(rest, word)
		}
	}
	return rest
}
