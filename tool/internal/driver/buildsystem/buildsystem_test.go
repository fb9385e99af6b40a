package buildsystem

import (
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/driver/action"
)

func TestPatternsNameFolders(t *testing.T) {
	for patterns, want := range map[string]bool{
		"": true, "//...": true, "//a/...": true, "//a/b": true, "//a/b:lib": true, "b:all": true, "...": true, "@//a/...:all": true,
		"//a:all": false, "//a/bb/...": false, "//... -//a/...": false, "//... -//a/b:one": true, "-//a/... //a/b:all": true,
	} {
		r := Request{Patterns: strings.Fields(patterns), Selection: action.Selection{Prefix: "ws/"}}
		if got := r.Names("ws/a/b/x.go", "a"); got != want || r.Names("a/b/x.go", "a") {
			t.Errorf("%q: got %t, want %t, and false outside the workspace", patterns, got, want)
		}
	}
}
