package action

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// A rewritten file must compile to the position of the original, whichever way the compiler reads a line directive.
func TestLineDirective(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("out/cart", 0o777), os.Mkdir("cart", 0o777), os.WriteFile("cart/cart.go", []byte("package cart\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	for version, want := range map[string]string{
		"1.24.0": "cart/cart.go", "1.26": "cart/cart.go", "1.27rc1": "../../cart/cart.go", "1.27.3": "../../cart/cart.go", "": "../../cart/cart.go",
	} {
		rewrite := Rewrite{ImportPath: "cart", GoVersion: version, GOOS: "linux", GOARCH: "amd64", Catalogue: "catalogue"}
		rewrite.Sources = []Source{{Path: "cart/cart.go", Output: "out/cart/copy.go"}}
		err := rewrite.Do(t.Context())
		if got, _ := os.ReadFile("out/cart/copy.go"); !strings.HasPrefix(string(got), "//line "+want+":1:1\n") || err != nil {
			t.Errorf("Go %q gets %q, %v", version, got, err)
		}
	}
}
