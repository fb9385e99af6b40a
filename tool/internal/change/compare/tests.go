// Package compare finds out whether a change to the tests lost a kill: whether a mutant on unchanged code is detected
// by the tests of the merge base, and not by those of the working tree. It runs no test itself.
package compare

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/filter"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// Tests is what a change does to the tests. In its plans, each package lists its tests by name.
type Tests struct {
	// AtRisk holds the tests of the base that the change could have weakened.
	AtRisk *pb.Plan
	// Changed holds the tests of the working tree that are new or changed.
	Changed *pb.Plan
	// OnlyIfRead holds, by folder, the packages whose tests are in those plans only because a string in them may name some changed
	// files, with those files. A test that has "docs" in a fixture does not read docs/a.md, and running it once shows that.
	OnlyIfRead map[string][]string

	change *scope.Change
	files  []string // the changed files that put tests at risk
}

// Select finds the tests that a change touches through their code, their helpers or their data.
func Select(ctx context.Context, planner *plan.Planner, change *scope.Change) (*Tests, error) {
	t := &Tests{AtRisk: &pb.Plan{}, Changed: &pb.Plan{}, change: change}
	var all, risky []string
	for _, file := range change.Tests {
		if embedded, err := isEmbedded(ctx, change.Head, file.Path); err != nil {
			return nil, err
		} else if embedded || file.Obstacle != "" {
			continue
		}
		paths := slices.DeleteFunc([]string{file.Path, file.From}, func(name string) bool { return name == "" })
		if all = append(all, paths...); !file.OnlyAdds {
			risky = append(risky, paths...)
		}
	}
	var err error
	if len(risky) > 0 {
		// A test that moved to a new file of its folder has not changed.
		beside := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
			return !graph.IsGo(name) || !slices.ContainsFunc(risky, func(r string) bool { return graph.IsGo(r) && path.Dir(r) == path.Dir(name) })
		})
		if t.AtRisk, err = planner.Touched(ctx, change.Base.Taking(change.Head, slices.Concat(risky, beside)), change.Base); err != nil {
			return nil, err
		}
	}
	t.files = slices.DeleteFunc(risky, func(name string) bool {
		return !graph.IsGo(name) && !slices.ContainsFunc(t.AtRisk.Selected, func(test *pb.Target) bool {
			return slices.Contains(test.Reasons[0].Path, name)
		})
	})
	if len(all) > 0 && (change.TestsAlone || len(t.AtRisk.Packages) > 0) {
		if t.Changed, err = planner.Touched(ctx, change.Base, change.Base.Taking(change.Head, all)); err == nil {
			err = t.findOnlyIfRead(ctx, planner, all)
		}
	}
	return t, err
}

func (t *Tests) findOnlyIfRead(ctx context.Context, planner *plan.Planner, changed []string) error {
	isCertain := func(name string) bool { return graph.IsGo(name) || strings.Contains("/"+name, "/testdata/") }
	loose := slices.DeleteFunc(slices.Clone(changed), isCertain)
	if len(loose) == 0 {
		return nil
	}
	// A plan gives one reason for each test, so the other changes are asked about by themselves.
	base := t.change.Base
	others := base.Taking(t.change.Head, slices.DeleteFunc(slices.Clone(changed), func(name string) bool { return !isCertain(name) }))
	certain := map[string]bool{}
	for _, sides := range [][2]*snapshot.Snapshot{{base, others}, {others, base}} {
		touched, err := planner.Touched(ctx, sides[0], sides[1])
		if err != nil {
			return err
		}
		for _, pkg := range touched.Packages {
			certain[pkg.ImportPath] = true
		}
	}
	for _, test := range slices.Concat(t.AtRisk.Selected, t.Changed.Selected) {
		certain[test.Package] = certain[test.Package] || slices.ContainsFunc(test.Reasons, func(r *pb.Reason) bool { return r.Rule != graph.RuleNamedFile })
	}
	t.OnlyIfRead = map[string][]string{}
	for _, pkg := range slices.Concat(t.AtRisk.Packages, t.Changed.Packages) {
		if !certain[pkg.ImportPath] {
			t.OnlyIfRead[pkg.Dir] = loose
		}
	}
	return nil
}

// Alone reports whether the change is to tests and to nothing else.
func (t *Tests) Alone() bool { return t.change.TestsAlone && t.Count() > 0 }

// Needed reports whether there is anything to compare.
func (t *Tests) Needed() bool { return t.Alone() || len(t.AtRisk.Packages) > 0 }

// Count returns how many tests the change touches, on either side.
func (t *Tests) Count() int {
	ids := map[string]bool{}
	for _, test := range slices.Concat(t.AtRisk.Selected, t.Changed.Selected) {
		ids[test.Id] = true
	}
	return len(ids)
}

// isEmbedded reports whether a file is built into code other than tests, which makes it source and not a test's data.
func isEmbedded(ctx context.Context, from *snapshot.Snapshot, name string) (embedded bool, err error) {
	if graph.IsGo(name) || strings.Contains("/"+name, "/testdata/") {
		return false, nil
	}
	var above []git.Entry
	for dir := range roots.Ancestors(path.Dir(name)) {
		above = append(above, slices.DeleteFunc(goFilesIn(from, dir), func(f git.Entry) bool { return isTest(f.Path) })...)
	}
	err = from.Read(ctx, above, func(i int, content []byte) {
		if !bytes.Contains(content, []byte("//go:embed")) {
			return
		}
		rest, _ := roots.Below(path.Dir(above[i].Path), name)
		_, symbols := symbol.Parse(content, false)
		for _, s := range symbols.Symbols {
			embedded = embedded || len(filter.Unmatched(s.Embeds, []string{rest})) < len(s.Embeds)
		}
	})
	return embedded, err
}

// Enter completes an account's entries for the tests at risk. With an obstacle they were not compared, and otherwise they were.
func (t *Tests) Enter(entries []*pb.ChangedLines, obstacle string) []*pb.ChangedLines {
	fateOf := func(name string) account.Fate {
		for _, gap := range slices.Concat(t.AtRisk.Discovery, t.Changed.Discovery) {
			if gap.Path == name {
				return account.Fate{Outcome: pb.ChangedLines_NOT_COMPARED, Reason: gap.Why}
			}
		}
		switch {
		case len(t.AtRisk.Packages) == 0:
			return account.Fate{Outcome: pb.ChangedLines_TESTS, Reason: "no test of the base is changed by it"}
		case obstacle != "":
			return account.Fate{Outcome: pb.ChangedLines_NOT_COMPARED, Reason: obstacle}
		}
		return account.Fate{Outcome: pb.ChangedLines_TESTS, Reason: "compared with the base"}
	}
	book := account.Open(entries)
	book.Revise(func(name string, fate account.Fate) account.Fate {
		// New tests can lose no kill, but a change of them alone has nothing else to be scored on.
		if fate.Reason == scope.NoBase {
			return fateOf(name)
		} else if fate.Outcome == pb.ChangedLines_TESTS && t.Alone() && obstacle != "" {
			return account.Fate{Outcome: pb.ChangedLines_NOT_COMPARED, Reason: obstacle}
		}
		return fate
	})
	for _, name := range t.files {
		if _, exists := t.change.Head.Find(name); len(t.AtRisk.Packages) > 0 && (exists || !graph.IsGo(name)) {
			book.Set(name, account.WholeFile, fateOf(name))
		}
	}
	return book.Close()
}
