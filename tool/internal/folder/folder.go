// Package folder compares the paths of this machine's files. For slash-separated names in a repository, see roots.Below.
package folder

import (
	"os"
	"strings"
)

// Holds reports whether a clean, absolute path is dir or lies under it. An empty dir holds nothing.
func Holds(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}
