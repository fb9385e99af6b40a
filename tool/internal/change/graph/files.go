package graph

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

var (
	nativeSource = regexp.MustCompile(`\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|f|F|for|f90|s|S|sx|swig|swigcxx|syso|a|o|so)$`)
	buildSetting = regexp.MustCompile(`(^|/)(MODULE\.bazel|WORKSPACE(\.bazel|\.bzlmod)?|\.bazelrc|\.bazelversion|\.plzconfig)$|\.(bzl|build_defs)$`)
	// inert matches the names of files that no test is taken to read unless it names them.
	inert = regexp.MustCompile(`(?i)^(\..*|readme.*|licen[cs]e.*|copying.*|notice|changelog.*|authors|contributors|(code)?owners|maintainers|makefile|dockerfile.*|mutcone\.yaml|go\.(work\.)?sum|.*\.(md|rst|adoc|go))$`)
)

// otherFiles seeds what depends on the changed files in any way but by being compiled with them.
func (g *Graph) otherFiles(ctx context.Context, base *snapshot.Snapshot, changes []snapshot.Change) ([]seed, error) {
	seeds, err := g.modules(ctx, base, changes)
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	seeds = append(seeds, g.usersOfFiles(names)...)
	for _, w := range g.watches {
		if i := slices.IndexFunc(names, w.matches); i >= 0 {
			for _, user := range w.users {
				seeds = append(seeds, seed{user, RuleEdge, names[i]})
			}
		}
	}
	return seeds, err
}

// usersOfFiles seeds what reads files, or has them built in.
func (g *Graph) usersOfFiles(names []string) []seed {
	seeds, claimed := g.readers(names)
	seen := map[seed]bool{}
	var unclaimed []string
	add := func(p *Package, s side, rule, name string) {
		if p != nil && !seen[seed{node: p.start[s], rule: rule}] {
			seen[seed{node: p.start[s], rule: rule}] = true
			seeds = append(seeds, seed{p.start[s], rule, name})
		}
	}
	for _, name := range names {
		dir, base := dirOf(name), path.Base(name)
		owner := g.owner(dir)
		switch before, _, inTestdata := strings.Cut("/"+name+"/", "/testdata/"); {
		case inTestdata:
			add(g.owner(path.Clean("."+before)), tests, RuleTestdata, name)
		case nativeSource.MatchString(name):
			for _, p := range g.Packages { // any of them may include C source from anywhere
				if p.native && (p.Dir == dir || nativeRule(name) == RuleCgo) || p.Dir == dir && nativeRule(name) == RuleAssembly {
					add(p, library, nativeRule(name), name)
				}
			}
		case buildSetting.MatchString(name):
			for _, p := range g.Packages {
				add(p, tests, RuleBuildFile, name)
			}
		case base == "BUILD" || base == "BUILD.bazel" || base == "BUILD.plz":
			add(g.packageIn(dir), library, RuleBuildFile, name)
		case claimed[name] || roots.Defines(name) || inert.MatchString(base):
		default:
			if owner != nil && (owner.Dir == dir || owner.Dir != owner.Module) {
				add(owner, tests, RulePackageFile, name)
			}
			// A folder such as .github is for other tools, and vendored files come with their module.
			if _, vendored := roots.Below(path.Join(g.roots.Module(dir), "vendor"), dir); !vendored && !strings.Contains("/"+name, "/.") {
				unclaimed = append(unclaimed, name)
			}
		}
	}
	return slices.Concat(seeds, g.possibleReaders(unclaimed), g.sourceReaders(names))
}

func nativeRule(name string) string {
	if ext := path.Ext(name); ext == ".s" || ext == ".syso" {
		return RuleAssembly
	}
	return RuleCgo
}

// owner returns the closest package at or above a folder, or nil.
func (g *Graph) owner(dir string) *Package {
	for at := range roots.Ancestors(dir) {
		if p := g.packageIn(at); p != nil && !p.hidden {
			return p
		}
	}
	return nil
}

// modules seeds the test binaries whose third-party code, or whose module's settings, have changed.
func (g *Graph) modules(ctx context.Context, base *snapshot.Snapshot, changes []snapshot.Change) (seeds []seed, err error) {
	type upgrade struct{ module, cause string }
	var order []upgrade
	upgraded := map[upgrade][]string{}
	add := func(u upgrade, modules ...string) {
		if len(upgraded[u]) == 0 && len(modules) > 0 {
			order = append(order, u)
		}
		upgraded[u] = append(upgraded[u], modules...)
	}
	for _, c := range changes {
		dir, name := dirOf(c.Path), path.Base(c.Path)
		module := g.roots.Module(dir)
		vendored, isVendored := roots.Below(path.Join(module, "vendor"), dir)
		switch {
		case name == "go.mod" || name == "go.work":
			before, err := g.cache.Read(ctx, base, c.Path)
			if err != nil {
				return nil, err
			}
			after, err := g.cache.Read(ctx, g.from, c.Path)
			if err != nil {
				return nil, err
			}
			modules, all := roots.Compare(before, after)
			add(upgrade{dir, c.Path}, modules...)
			for _, p := range g.Packages {
				if _, below := roots.Below(dir, p.Dir); all && below && (name == "go.work" || p.Module == module) {
					seeds = append(seeds, seed{p.start[library], RuleModule, c.Path})
				}
			}
		case name == "go.sum":
			before, beforeErr := g.cache.Read(ctx, base, c.Path)
			after, afterErr := g.cache.Read(ctx, g.from, c.Path)
			if err := errors.Join(beforeErr, afterErr); err != nil {
				return nil, err
			}
			add(upgrade{dir, c.Path}, g.roots.LostSums(dir, before, after)...)
		case isVendored && vendored != "":
			add(upgrade{module, path.Join(module, "vendor")}, vendored)
		case c.Old.Kind == git.Submodule || c.New.Kind == git.Submodule, IsGo(name) && g.folder(dir) == nil && !isVendored:
			add(upgrade{"", dirOf(c.Path + "/")}, "") // which import paths lead there is not known
		}
	}
	for _, u := range order {
		seeds = append(seeds, g.importersOf(u.module, upgraded[u], u.cause)...)
	}
	return seeds, nil
}

// importersOf seeds a module's test binaries that link one of the changed modules. The empty module stands for all.
func (g *Graph) importersOf(module string, changed []string, cause string) (seeds []seed) {
	upgrade := g.roots.Upgrade(module, changed)
	binaries := g.linking(func(p *Package, s side) bool {
		return slices.ContainsFunc(p.imports[s], func(i *imported) bool {
			if module == "" {
				return i.origin == thirdParty && g.local(i.path)
			}
			return i.origin == thirdParty && upgrade.Affects(i.path) || i.origin == own && i.packages[0].Module != p.Module && upgrade.Holds(i.path)
		})
	})
	for _, p := range g.Packages {
		if binaries[p] && (module == "" || p.Module == module || g.roots.Workspace) {
			seeds = append(seeds, seed{p.start[tests], RuleDependency, cause})
		}
	}
	return seeds
}

// local reports whether a third-party package's source may be in the repository.
func (g *Graph) local(importPath string) bool {
	return roots.Within(g.options.External, importPath) || len(g.roots.Dirs(importPath)) > 0
}
