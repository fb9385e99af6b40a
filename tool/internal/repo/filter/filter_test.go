package filter

import (
	"slices"
	"strings"
	"testing"
)

func TestPaths(t *testing.T) {
	for _, tc := range []struct{ include, exclude, want string }{
		{"", "", "a.go api/b.go api/v1/c.pb.go apis/d.go"},
		{"*.go", "", "a.go"},
		{"./api/", "", "api/b.go api/v1/c.pb.go"},
		{"**/{a,d}.go", "", "a.go apis/d.go"},
		{"api/** a.go", `\.pb\.go$`, "a.go api/b.go"},
	} {
		keep, err := Paths(strings.Fields(tc.include), strings.Fields(tc.exclude))
		if err != nil {
			t.Fatal(err)
		}
		kept := slices.DeleteFunc(strings.Fields("a.go api/b.go api/v1/c.pb.go apis/d.go"), func(path string) bool { return !keep(path) })
		if got := strings.Join(kept, " "); got != tc.want {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	if _, err := Paths([]string{"a{"}, nil); err == nil || !strings.Contains(err.Error(), "not a valid glob") {
		t.Error(err)
	}
	if _, err := Paths(nil, []string{"*.go"}); err == nil || !strings.Contains(err.Error(), "not a glob") {
		t.Error(err)
	}
}
