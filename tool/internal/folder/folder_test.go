package folder

import (
	"path/filepath"
	"testing"
)

func TestHolds(t *testing.T) {
	for _, c := range []struct {
		dir, path string
		want      bool
	}{
		{"/a", "/a", true},
		{"/a", "/a/b/c", true},
		{"/", "/a", true},
		{"/a", "/ab", false},
		{"/a/b", "/a", false},
		{"/a", "/b/a", false},
		{"", "/a", false},
		{"", "", false},
	} {
		if got := Holds(filepath.FromSlash(c.dir), filepath.FromSlash(c.path)); got != c.want {
			t.Errorf("Holds(%q, %q) = %t", c.dir, c.path, got)
		}
	}
}
