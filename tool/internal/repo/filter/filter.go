// Package filter narrows a run to some files.
package filter

import (
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Paths returns the test of --include and --exclude, over slash-separated paths from the repository root.
// A glob that matches a folder includes all below it, and an exclusion wins.
func Paths(include, exclude []string) (func(path string) bool, error) {
	included, err := Globs("--include", include)
	if err != nil {
		return nil, err
	}
	var patterns []*regexp.Regexp
	for _, text := range exclude {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("--exclude takes a regular expression, not a glob: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	return func(file string) bool {
		excludes := func(pattern *regexp.Regexp) bool { return pattern.MatchString(file) }
		return (len(include) == 0 || included(file)) && !slices.ContainsFunc(patterns, excludes)
	}, nil
}

// Globs returns a test of whether any of a flag's globs matches a path, or a folder above it.
func Globs(flag string, globs []string) (func(path string) bool, error) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%s %q is not a valid glob", flag, glob)
		}
	}
	return func(file string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, file) })
	}, nil
}

// Unmatched returns the globs that match none of the paths.
func Unmatched(globs, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return slices.ContainsFunc(paths, func(file string) bool { return matches(glob, file) })
	})
}

func matches(glob, file string) bool { return doublestar.MatchUnvalidated(path.Join(glob, "**"), file) }
