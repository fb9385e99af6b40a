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
	for _, glob := range include {
		if !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("--include %q is not a valid glob", glob)
		}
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
		includes := func(glob string) bool { return doublestar.MatchUnvalidated(path.Join(glob, "**"), file) }
		excludes := func(pattern *regexp.Regexp) bool { return pattern.MatchString(file) }
		return (len(include) == 0 || slices.ContainsFunc(include, includes)) && !slices.ContainsFunc(patterns, excludes)
	}, nil
}
