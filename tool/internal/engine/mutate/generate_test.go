package mutate_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes random functions over the helpers in testdata/support.go.txt.
type generator struct{ *rand.Rand }

// expand picks one of the forms, and fills each of its $ holes.
func (g generator) expand(depth int, inLoop bool, leaves, forms []string) string {
	if depth > 0 {
		leaves = append(leaves[:len(leaves):len(leaves)], forms...)
		leaves = append(leaves, forms...)
	}
	parts := strings.Split(leaves[g.IntN(len(leaves))], "$")
	for i, part := range parts[1:] {
		hole := map[byte]func() string{
			'i': func() string { return g.integer(depth - 1) },
			'b': func() string { return g.boolean(depth - 1) },
			'v': func() string { return g.expand(0, false, variables, nil) },
			's': func() string { return g.statement(depth-1, inLoop) },
			'l': func() string { return g.statement(depth-1, true) },
		}[part[0]]
		parts[i+1] = hole() + part[1:]
	}
	return strings.Join(parts, "")
}

var variables = []string{"a", "b", "n", "shared", "p.x", "xs[1]", "m[s]"}

func (g generator) integer(depth int) string {
	return g.expand(depth, false, []string{"$v", "$v", "len(s)", "(a + 1)", "(b * 2)", "(3 - a)"}, []string{
		"$i + $i", "$i - $i", "$i * $i", "($i) / $v", "$i % $v", "$i & $i", "($i | $i)", "$i ^ 5", "($i) << 1", "(-($i))", "(^($i))",
		"(1<<uint(a&3) + $i)", "note($i)", "bump(&n)", "bumpShared()", "p.grow()", "xs[$i]", "int(level($i) + 200)", "int(float64($i) * 0.5)", "min($i, 2)",
	})
}

func (g generator) boolean(depth int) string {
	return g.expand(depth, false, []string{"a < b", `s == ""`, "ok", "$v >= 1"}, []string{
		"$i < $i", "$i == $i", "$i >= $i", "$i != 0", "$b && $b", "$b || $b", "($b || $b)", "!($b)", "note($b)", "bool(flag($b) && $i > 0)", "fail($i) == nil",
	})
}

func (g generator) statement(depth int, inLoop bool) string {
	simple := []string{"$v = $i", "$v += $i", "$v &^= $i", "$v++", "ok = $b", "note($i)", "defer note($i)", "n, ok = $i, $b", "note([]any{$i, $b, $i})", "if $b { return $i, fail($i) }"}
	if inLoop {
		simple = append(simple, "if $b { break }", "if $b { continue }")
	}
	return g.expand(depth, inLoop, simple, []string{
		"$s\n$s", "if $b {\n$s\n} else {\n$s\n}", "if x := $i; $b {\nnote(x)\n$s\n}", "{\nx, y := $i, $i\nn = x\nnote(y)\n}",
		"for i := 0; i < 2 && ($b); i++ {\nstep() //mutcone:ignore\n$l\n$l\n}", "for range xs {\n$l\n}",
		"switch {\ncase $b:\n$s\n$s\ncase $b:\n$s\ndefault:\n$s\n}", "switch $i {\ncase 0, 2:\n$s\ncase 1:\n$s\n}",
		"func() {\ndefer func() { note(recover() != nil) }()\nn = $i\n}()", "$v -= $i", "note($b)", "ok = $b",
	})
}

func generate(seed uint64, functions int) string {
	g := generator{rand.New(rand.NewPCG(seed, 0))}
	src := "package subject\n"
	for i := range functions {
		src += fmt.Sprintf(`
func F%d(a, b int, s string) (int, error) {
//mutcone:ignore
n, ok, p, xs, m := 1, false, &point{}, []int{0, 1, 2}, map[string]int{}
defer func() { note([]any{a, b, n, ok, *p, xs, m, shared}) }() //mutcone:ignore
%s
return %s, nil
}
`, i, g.statement(3, false), g.integer(2))
	}
	return src
}
