package please

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTestLabels(t *testing.T) {
	for content, want := range map[string]string{
		"load('a', 'b')\n# note\ngo_library(name = 'l')\ngo_test(name = 'x')\r\ngo_test(name = 'y')": "//:x //:y",
		"go_test(name = 'x')\nour_test(name = 'y')":                                                  "//:all",
		"go_test(name = 'x')\n[go_test(name = n) for n in NAMES]":                                    "//:all",
		"go_test(name = NAME)":                   "//:all",
		"go_test(name = 'x', tags = ['manual'])": "//:all",
		"go_test(":                               "//:all",
	} {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, "BUILD"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := TestLabels(root, "no/build/file"); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, %v; want %s", content, got, err, want)
		}
	}
	if got, err := TestLabels(t.TempDir(), "a"); err == nil {
		t.Errorf("without any build file: %v", got)
	}
}

func TestFilterUsesThePluginsNames(t *testing.T) {
	for pattern, want := range map[string]string{
		"^(ExampleFree|ExampleCart_Add|TestA)$": "Free Cart_Add TestA",
		"^(Example|TestA)$":                     "",
	} {
		if got := strings.Join(TestFilter(pattern), " "); got != want {
			t.Errorf("%s gives %q, want %q", pattern, got, want)
		}
	}
}
