package recorder

import (
	"strings"
	"testing"
)

func TestLoopsThatDependOnOrder(t *testing.T) {
	for body, want := range map[string]bool{
		"for range m { n++ }":                                                        false,
		"for k, v := range m { out[k] = f(v) }":                                      false,
		"for k := range m { if k == `` { continue }; delete(out, k) }":               false,
		"for _, v := range m { if v > 0 { n++ } }":                                   false,
		"for _, v := range m { seen[v] = true }":                                     false,
		"for k, v := range m { header.Set(k, v) }":                                   false,
		"for k := range m { keys = append(keys, k) }; n++; sort.Strings(keys)":       false,
		"for k, v := range m { if got := f(k); got != v { t.Errorf(`%v`, got) } }":   false,
		"for k, v := range m { t.Run(k, func(t *T) { tree.Insert(v); return }) }":    false,
		"for k := range m { return k }":                                              true,
		"for k := range m { last = k }":                                              true,
		"for k := range m { text += k }":                                             true,
		"for k, v := range m { out[v] = k }":                                         true,
		"for k := range m { if f(k) { break } }":                                     true,
		"for k := range m { keys = append(keys, k) }":                                true,
		"for k := range m { keys = append(keys, k) }; f(keys); sort.Strings(keys)":   true,
		"for k := range m { keys = append(keys, k) }; sort.Slice(keys, byLength)":    true,
		"for k := range m { tree.Insert(k) }":                                        true,
		"for k := range m { register(k) }":                                           true,
		"for k := range m { if err := tree.Insert(k); err != nil { t.Fatal(err) } }": true,
		"for k := range m { require.NoError(t, insert(tree, k)) }":                   true,
		"for k := range m { if n == 0 { out[k] = 1 }; n++ }":                         true,
		"for k := range m { if !found { out[k] = 1 }; found = true }":                true,
		"for k, v := range m { out[k] = len(out) + v }":                              true,
		"for k := range m { ch <- k }":                                               true,
		"for k := range m { defer f(k) }":                                            true,
		"for last, n = range m {}":                                                   true,
	} {
		code := "package p\nfunc g(t *T, m, out, seen, header, tree M, keys []string) { var n, found, last, text X; " + body + " }"
		done := instrument(source{path: "p.go", content: []byte(code), hook: "h", generics: true})
		if got := strings.Contains(string(done.content), "MarkLoop"); got != want || done.content == nil {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}
