// Package needs finds the programs that tests need beyond Go and git.
package needs

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the first of the names that is on PATH. Without one it skips the test, or in CI fails it.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is not on PATH", names[0])
	}
	tb.Skipf("%s is not on PATH", names[0])
	return ""
}
