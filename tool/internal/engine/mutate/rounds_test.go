package mutate

import (
	"go/ast"
	"go/parser"
	"testing"
)

func TestCountsToBound(t *testing.T) {
	for loop, want := range map[string]bool{
		"for i := 0; i < n; i++ { x = i }":              true,
		"for i := len(s) - 1; i >= 0; i-- {}":           true,
		"for i := 0; i < len(s); i++ { s[i] = 0 }":      true,
		"for i := 0; i < len(s); i++ { s = s[1:] }":     false,
		"for i := 0; i < p.n; i++ { p.n++ }":            false,
		"for i := 0; i < n; i++ { i-- }":                false,
		"for i := 0; i < size(); i++ {}":                false,
		"for i := 0; i != n; i++ {}":                    false,
		"for i := 0; j < n; i++ {}":                     false,
		"for i := 0; i < n || more; i++ {}":             false,
		"for i := 0; i < n; i += step {}":               false,
		"for p != nil { p = p.next }":                   false,
		"for i := 0; ; i++ { if i > n { return nil } }": false,
	} {
		e, err := parser.ParseExpr("func() { " + loop + " }")
		if err != nil {
			t.Fatal(err)
		}
		if got := countsToBound(e.(*ast.FuncLit).Body.List[0].(*ast.ForStmt)); got != want {
			t.Errorf("%s: %v", loop, got)
		}
	}
}
