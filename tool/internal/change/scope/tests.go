package scope

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// TestFile is a changed file that tests may be made of.
type TestFile struct {
	Path     string
	From     string // its path at the base, if it moved
	OnlyAdds bool   // every test of the base is still there as it was, so no kill can be lost
	Obstacle string // why this run cannot use it, or ""
}

// notData matches the files that say how to build, or that are built.
var notData = regexp.MustCompile(`(^|/)(go\.(mod|sum|work|work\.sum)|mutcone\.yaml|BUILD(\.\w+)?|MODULE\.bazel|WORKSPACE[.\w]*)$|(^|/)vendor/|\.(c|cc|cpp|h|s|S|bzl|build_defs)$`)

// findTests fills c.Tests.
func (c *Change) findTests(ctx context.Context, changes []snapshot.Change) error {
	helpers := helperFinder{Change: c, folders: map[string]bool{}}
	for _, edit := range c.edits {
		file := TestFile{Path: cmp.Or(edit.New, edit.Old)}
		if edit.Old != file.Path {
			file.From = edit.Old
		}
		old, current := c.before[edit.Old], c.after[edit.New]
		wasBuilt, isBuilt := edit.Old != "" && c.isBuilt(edit.Old, old), edit.New != "" && c.isBuilt(edit.New, current)
		// A move within a folder is no change, unless it takes the file into or out of the build.
		stays := wasBuilt == isBuilt && path.Dir(edit.Old) == path.Dir(edit.New)
		if isTestdata(file.Path) || stays && !c.altersCode(edit) || c.isVendored(file.Path) {
			continue
		}
		if !isTest(file.Path) {
			helper, err := helpers.isHelper(ctx, edit)
			if err != nil {
				return err
			}
			if !helper {
				continue
			}
		}
		if !wasBuilt && !isBuilt {
			file.Obstacle = "build constraints leave these tests out"
		}
		file.OnlyAdds = !wasBuilt && onlyAdds(nil, current.text) || stays && onlyAdds(old.text, current.text)
		c.Tests = append(c.Tests, file)
	}
	for _, change := range changes {
		if isTestdata(change.Path) || !isGo(change.Path) && !notData.MatchString(change.Path) {
			c.Tests = append(c.Tests, TestFile{Path: change.Path, OnlyAdds: change.Old.ID == ""})
		}
	}
	for i, file := range c.Tests {
		if c.isSparse(file.Path) {
			c.Tests[i].Obstacle = outsideCheckout
		}
	}
	return nil
}

// helperFinder tells the code that serves tests from the code that they test.
type helperFinder struct {
	*Change
	roots   *roots.Set
	folders map[string]bool
}

// isHelper accepts a file of the base that imports package testing, or whose package has no tests and only tests for importers.
func (h *helperFinder) isHelper(ctx context.Context, edit git.Edit) (helper bool, err error) {
	if edit.Old == "" || h.before[edit.Old].imports("testing") {
		return edit.Old != "", nil
	}
	dir := path.Dir(edit.Old)
	helper, known := h.folders[dir]
	if known || slices.ContainsFunc(h.Base.Under(dir), func(f git.Entry) bool { return isTest(f.Path) && path.Dir(f.Path) == dir }) {
		return helper, nil
	}
	if h.roots == nil {
		if h.roots, err = roots.Find(ctx, h.Base, blobcache.Open("", ""), nil); err != nil {
			return false, err
		}
	}
	var importers []string
	if root, ok := h.roots.Of(dir); ok {
		importers, err = h.repo.GoFilesWith(ctx, h.Base.Name, `"`+root.ImportPath(dir)+`"`)
	}
	h.folders[dir] = len(importers) > 0 && !slices.ContainsFunc(importers, func(name string) bool { return !isTest(name) })
	return h.folders[dir], err
}
