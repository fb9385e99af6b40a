package main

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// modulesLeftOut returns the folders of the modules that a full run's patterns seem to take in, but that no wildcard enters.
func modulesLeftOut(ctx context.Context, o gotool.Options, built map[string]bool) ([]string, error) {
	modules, err := load.Modules(ctx, o.Root, o.Dir)
	if err != nil {
		return nil, err
	}
	patterns := o.Patterns
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	missing := maps.Clone(modules)
	maps.DeleteFunc(missing, func(dir, importPath string) bool {
		return !load.Names(patterns, o.Dir, filepath.Join(o.Root, dir), importPath)
	})
	for name := range built {
		for dir := range roots.Ancestors(path.Dir(name)) {
			if _, ok := modules[dir]; ok {
				delete(missing, dir)
				break
			}
		}
	}
	return slices.Sorted(maps.Keys(missing)), nil
}
