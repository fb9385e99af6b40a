package load

import (
	"context"
	"path/filepath"
	"slices"
)

// Names reports whether any of the patterns, as typed in the folder from, names the package with this absolute folder
// and import path. Unlike Load, it lets a wildcard enter another module.
func Names(patterns []string, from, dir, importPath string) bool {
	return slices.ContainsFunc(patterns, func(text string) bool {
		p := parsePattern(text, from, nil)
		if p.dir == "" {
			return p.matches.MatchString(importPath)
		}
		return p.matches.MatchString(filepath.ToSlash(dir))
	})
}

// Modules returns the import paths of the repository's modules, by their folders from the root.
func Modules(ctx context.Context, root, from string) (map[string]string, error) {
	set, err := readRoots(ctx, root, from)
	modules := map[string]string{}
	for _, dir := range set.Modules() {
		own, _ := set.Of(dir)
		modules[dir] = own.Prefix
	}
	return modules, err
}
