package graph

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// An upgrade is a reason why the third-party code of a module differs. The empty module stands for all.
type upgrade struct {
	module, cause string
	versions      bool // a go.mod or go.work names other versions, and both may be in the module cache
}

// addModules seeds what uses third-party code that has changed, and the test binaries whose module's settings have.
func (change *Change) addModules(ctx context.Context, base *snapshot.Snapshot, changes []snapshot.Change) error {
	g := change.graph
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
				return err
			}
			after, err := g.cache.Read(ctx, g.from, c.Path)
			if err != nil {
				return err
			}
			modules, all := roots.Compare(before, after)
			add(upgrade{dir, c.Path, true}, modules...)
			for _, p := range g.Packages {
				if _, below := roots.Below(dir, p.Dir); all && below && (name == "go.work" || p.Module == module) {
					change.seeds = append(change.seeds, seed{p.start[library], RuleModule, c.Path})
				}
			}
		case name == "go.sum":
			before, beforeErr := g.cache.Read(ctx, base, c.Path)
			after, afterErr := g.cache.Read(ctx, g.from, c.Path)
			if err := errors.Join(beforeErr, afterErr); err != nil {
				return err
			}
			add(upgrade{dir, c.Path, false}, g.roots.LostSums(dir, before, after)...)
		case isVendored && vendored != "":
			add(upgrade{module, path.Join(module, "vendor"), false}, vendored)
		case c.Old.Kind == git.Submodule || c.New.Kind == git.Submodule, IsGo(name) && g.folder(dir) == nil && !isVendored:
			add(upgrade{"", dirOf(c.Path + "/"), false}, "") // which import paths lead there is not known
		}
	}
	for _, u := range order {
		if err := change.addUpgrade(ctx, base, u, upgraded[u]); err != nil {
			return err
		}
	}
	return nil
}

// addUpgrade seeds the declarations that use what differs in the changed modules. Where that is not known,
// or acts on start, it seeds the test binaries that link it.
func (change *Change) addUpgrade(ctx context.Context, base *snapshot.Snapshot, u upgrade, modules []string) (err error) {
	g, follow := change.graph, change.graph.roots.Upgrade(u.module, modules)
	sees := func(p *Package) bool { return u.module == "" || p.Module == u.module || g.roots.Workspace }
	affected := func(p *Package, i *imported) bool {
		if u.module == "" {
			return i.origin == thirdParty && g.local(i.path)
		}
		return i.origin == thirdParty && follow.Affects(i.path) || i.origin == own && i.packages[0].Module != p.Module && follow.Holds(i.path)
	}
	binaries := func(of func(*imported) bool) map[*Package]bool {
		found := g.linking(func(p *Package, s side) bool {
			return slices.ContainsFunc(p.imports[s], func(i *imported) bool { return affected(p, i) && of(i) })
		})
		maps.DeleteFunc(found, func(p *Package, _ bool) bool { return !sees(p) })
		return found
	}
	linking := binaries(func(*imported) bool { return true })
	maps.Copy(change.linking, linking)
	change.upgrades = change.upgrades || len(linking) > 0

	var used []string
	for _, p := range g.Packages {
		for _, i := range slices.Concat(p.imports[library], p.imports[tests]) {
			if i.origin == thirdParty && affected(p, i) && sees(p) {
				used = append(used, i.path)
				change.touch(p)
			}
		}
	}
	var differences map[string]*difference
	if u.versions && len(used) > 0 {
		if differences, err = g.compareLibraries(ctx, base, u.module, follow, used); err != nil {
			return err
		}
	}
	// A module may take code from another folder of the repository, and then builds it with its own versions.
	whole := binaries(func(i *imported) bool {
		return i.origin != thirdParty || differences[i.path] == nil || differences[i.path].whole
	})
	for _, p := range g.Packages {
		if whole[p] {
			change.seeds = append(change.seeds, seed{p.start[tests], RuleDependency, u.cause})
		}
		if len(differences) > 0 {
			for _, s := range p.usersOfDifferences(differences) {
				change.seeds, change.sources[s.cause] = append(change.seeds, s), u.cause
			}
		}
	}
	return nil
}

// local reports whether a third-party package's source may be in the repository.
func (g *Graph) local(importPath string) bool {
	return roots.Within(g.options.External, importPath) || len(g.roots.Dirs(importPath)) > 0
}
