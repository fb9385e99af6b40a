// Package load finds the packages to mutate in any of a repository's modules, and the tests that depend on them.
package load

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// Query says which packages are wanted.
type Query struct {
	Root     string   // absolute and free of symlinks
	Dir      string   // where patterns are resolved
	Patterns []string // none means ./..., or with Only, all of those
	Only     []string // if not nil, the only folders to mutate; slash-separated and relative to Root
	Tests    string   // whose tests count: "" for all dependants, "own", or a pattern
	// Candidates, if not nil, are the only other folders whose tests can be affected, which saves listing the rest.
	Candidates []string
	Flags      gocmd.Flags
	Temp       string // for the go command's temporary files
}

// Package is a package that the go command listed.
type Package struct {
	*gocmd.Package
	Rel     string // its folder, slash-separated and relative to Root
	Go      gocmd.Go
	Imports []*Package
	Testers []*Tester // for a subject: the tests that may kill its mutants, its own first
	build   *build
}

// Tester is a package with tests.
type Tester struct {
	*Package
	Subjects []*Package // what its tests link, or may build
	Main     *Package   // the test binary's main package
	RunsGo   bool       // its tests may start the go command, and so depend on code that they do not import
	size     int        // how many packages that links
}

// Graph is the answer to a Query.
type Graph struct {
	Subjects []*Package // the packages to mutate, sorted by folder
	Testers  []*Tester  // the smallest first
	// Outside lists the go.work files and the modules beyond Root that the builds use, as paths from it such as "../lib".
	Outside []string
}

// Load runs go list once for each module or workspace that matters.
func Load(ctx context.Context, q Query) (*Graph, error) {
	set, err := readRoots(ctx, q.Root, q.Dir)
	if err != nil {
		return nil, err
	}
	modules := modulesOf(q.Root, set, gocmd.Go{Flags: q.Flags, Temp: q.Temp})
	if len(modules) == 0 {
		return nil, fmt.Errorf("there is no go.mod under %s; run go mod init, or for a Bazel or Please workspace use mutcone bazel or mutcone plz", q.Root)
	}
	l := &loader{Query: q, roots: set, modules: modules, listed: map[*build]map[string]*Package{}}
	if len(q.Patterns) == 0 && q.Only == nil {
		l.Patterns = []string{"./..."}
	}
	subjects, err := l.subjects(ctx)
	if err != nil {
		return nil, err
	}
	testers, err := l.testers(ctx, subjects)
	return &Graph{subjects, testers, set.Outside()}, err
}

type loader struct {
	Query
	roots   *roots.Set
	modules []*module
	listed  map[*build]map[string]*Package // by import path
}

func (l *loader) subjects(ctx context.Context) ([]*Package, error) {
	var subjects []*Package
	for _, text := range l.Patterns {
		matches, err := l.expand(ctx, text)
		if err != nil {
			return nil, err
		}
		subjects = append(subjects, matches...)
	}
	if len(l.Patterns) == 0 {
		var builds []*build
		for _, rel := range l.Only {
			if m := moduleOf(l.modules, resolve(l.Root, rel)); m != nil && !slices.Contains(builds, m.build) {
				builds = append(builds, m.build)
			}
		}
		for _, b := range builds {
			own, err := l.list(ctx, b)
			if err != nil {
				return nil, err
			}
			subjects = append(subjects, own...)
		}
	}
	only := slices.Sorted(slices.Values(l.Only))
	subjects = slices.DeleteFunc(subjects, func(p *Package) bool {
		_, wanted := slices.BinarySearch(only, p.Rel)
		return l.Only != nil && !wanted || p.Error != nil && strings.Contains(p.Error.Err, "build constraints exclude all")
	})
	slices.SortFunc(subjects, func(a, b *Package) int { return cmp.Compare(a.Rel, b.Rel) })
	for _, p := range subjects {
		if p.Error != nil {
			return nil, fmt.Errorf("%s does not build: %s", p.ImportPath, p.Error.Err)
		}
	}
	return slices.Compact(subjects), nil
}

// expand returns the packages that a pattern matches.
func (l *loader) expand(ctx context.Context, text string) (matches []*Package, err error) {
	p := parsePattern(text, l.Dir, l.modules)
	var builds []*build
	for _, m := range l.modules {
		if p.mayMatch(m) && !slices.Contains(builds, m.build) {
			builds = append(builds, m.build)
			own, err := l.list(ctx, m.build)
			if err != nil {
				return nil, err
			}
			matches = append(matches, slices.DeleteFunc(own, func(pkg *Package) bool { return !p.match(pkg) })...)
		}
	}
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s matches no package in %s; check the pattern and any build tags", text, l.Root)
	}
	return matches, nil
}

// list returns a build's own packages.
func (l *loader) list(ctx context.Context, b *build) (own []*Package, err error) {
	if l.listed[b] == nil {
		listed, err := b.List(ctx, l.listPatterns(b))
		if err != nil {
			return nil, err
		}
		byPath := make(map[string]*Package, len(listed))
		for _, p := range listed {
			rel, _ := filepath.Rel(l.Root, p.Dir) // only packages under Root need it
			byPath[p.ImportPath] = &Package{Package: p, Rel: filepath.ToSlash(rel), Go: b.Go, build: b}
		}
		for _, p := range byPath {
			for _, path := range p.Package.Imports {
				if imported := byPath[path]; imported != nil {
					p.Imports = append(p.Imports, imported)
				}
			}
		}
		l.listed[b] = byPath
	}
	for path, p := range l.listed[b] {
		tested := l.listed[b][strings.TrimSuffix(path, ".test")]
		if !p.DepOnly && p.ForTest == "" && p.Dir != "" && (tested == p || tested == nil || tested.Dir != p.Dir) {
			own = append(own, p)
		}
	}
	return own, nil
}

func (l *loader) listPatterns(b *build) (patterns []string) {
	const few = 200 // more would not fit every command line, and would save little
	narrow := l.Candidates != nil && len(l.Only)+len(l.Candidates) <= few && len(l.Patterns) == 0 && !isPattern(l.Tests)
	if narrow {
		for _, rel := range slices.Concat(l.Only, l.Candidates) {
			dir := resolve(l.Root, rel)
			if m := moduleOf(l.modules, dir); m != nil && m.build == b && !l.roots.Hidden(rel) {
				patterns = append(patterns, dir)
			}
		}
	}
	if patterns == nil {
		for _, m := range b.modules {
			// Relative, since an absolute wildcard matches nothing under a folder such as _work.
			rel, _ := filepath.Rel(b.Dir, m.dir)
			patterns = append(patterns, "./"+filepath.ToSlash(filepath.Join(rel, "...")))
		}
	}
	return patterns
}

func isPattern(tests string) bool { return tests != "" && tests != "own" }

func (l *loader) testers(ctx context.Context, subjects []*Package) (testers []*Tester, err error) {
	candidates, err := l.candidates(ctx, subjects)
	if err != nil {
		return nil, err
	}
	byDir := map[string]*Package{}
	for _, p := range subjects {
		byDir[p.Dir] = p
	}
	var withTests []*Tester
	for _, p := range candidates {
		if main := l.listed[p.build][p.ImportPath+".test"]; main != nil {
			withTests = append(withTests, &Tester{Package: p, Main: main})
		}
	}
	runsGo := l.goRunners(withTests)
	for _, t := range withTests {
		linked := t.Main.Closure()
		for _, dep := range linked {
			if subject := byDir[dep.Dir]; subject != nil && (l.Tests != "own" || subject == t.Package) {
				t.Subjects = append(t.Subjects, subject)
			}
		}
		if t.size, t.RunsGo = len(linked), runsGo[t]; l.Tests != "own" && t.RunsGo {
			t.Subjects, t.size = slices.Clone(subjects), 1<<30
		}
		slices.SortFunc(t.Subjects, func(a, b *Package) int { return cmp.Compare(a.Rel, b.Rel) })
		if t.Subjects = slices.Compact(t.Subjects); len(t.Subjects) > 0 {
			testers = append(testers, t)
		}
	}
	slices.SortFunc(testers, func(a, b *Tester) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.Rel, b.Rel)) })
	for _, t := range testers {
		for _, subject := range t.Subjects {
			if subject == t.Package {
				subject.Testers = slices.Insert(subject.Testers, 0, t)
			} else {
				subject.Testers = append(subject.Testers, t)
			}
		}
	}
	return testers, nil
}

// candidates returns the packages whose tests may count.
func (l *loader) candidates(ctx context.Context, subjects []*Package) (candidates []*Package, err error) {
	switch {
	case l.Tests == "own" || len(subjects) == 0:
		return subjects, nil
	case l.Tests != "":
		return l.expand(ctx, l.Tests)
	}
	homes := map[string]bool{}
	for _, p := range subjects {
		homes[p.Module.Dir] = true
	}
	done := map[*build]bool{}
	for _, m := range l.modules {
		if !done[m.build] && (homes[m.dir] || slices.ContainsFunc(m.replaced, func(dir string) bool { return homes[dir] })) {
			done[m.build] = true
			own, err := l.list(ctx, m.build)
			if err != nil {
				return nil, err
			}
			candidates = append(candidates, own...)
		}
	}
	return candidates, nil
}

// Closure returns the package and all that it imports, outside the standard library.
func (p *Package) Closure() []*Package {
	closure, seen := []*Package{p}, map[*Package]bool{p: true}
	for i := 0; i < len(closure); i++ {
		for _, imported := range closure[i].Imports {
			if !seen[imported] && !imported.Standard {
				seen[imported], closure = true, append(closure, imported)
			}
		}
	}
	return closure
}
