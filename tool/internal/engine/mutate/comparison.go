package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// comparisons gives each operator's truth table and lean replacements: its boundary and its negation.
var comparisons = map[token.Token]struct {
	table uint32
	lean  []token.Token
}{
	token.LSS: {hook.Less, []token.Token{token.LEQ, token.GEQ}},
	token.LEQ: {hook.Less | hook.Equal, []token.Token{token.LSS, token.GTR}},
	token.GTR: {hook.Greater, []token.Token{token.GEQ, token.LEQ}},
	token.GEQ: {hook.Greater | hook.Equal, []token.Token{token.GTR, token.LSS}},
	token.EQL: {hook.Equal, []token.Token{token.NEQ}},
	token.NEQ: {hook.Less | hook.Greater | hook.Unordered, []token.Token{token.EQL}},
}

// a < b   becomes   Cmp(k, Less, a , b)
// p == q  becomes   Flip(k, p == q)
var comparison = mutator{name: "comparison", visit: func(p *place) {
	e, ok := p.node.(*ast.BinaryExpr)
	if !ok || comparisons[e.Op].table == 0 {
		return
	}
	own, ordered := comparisons[e.Op], p.is(e.X, isOrdered) && p.is(e.Y, isOrdered)
	s, swaps := site{node: e, eager: true}, own.lean
	if ordered {
		swaps = []token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ, token.EQL, token.NEQ}
	}
	for _, op := range swaps {
		if op == e.Op {
			continue
		}
		x := swapToken(e.OpPos, e.Op, op)
		x.variant, x.extra, x.infection = comparisons[op].table, !slices.Contains(own.lean, op), hook.Reached
		if ordered {
			x.infection = own.table ^ x.variant
			x.equivalent = x.infection&p.tellingOutcomes(e) == 0
		}
		s.faults = append(s.faults, x)
	}
	switch {
	case !p.plainBool(e):
	case ordered:
		s.wire = func(key string) {
			p.call(e, e.OpPos, e.Op, fmt.Sprintf("%sCmp(%s, %d, ", h, key, own.table|p.sampleKind(e)), ",", ")")
			p.comparisonSites[e] = p.sites - 1
		}
	case len(s.faults) == 1:
		s.wire = func(key string) { p.flip(e, key) }
	}
	p.offer(s)
}}

// sampleKind says how a probe may read a comparison's operands, or is 0. Bytes and runes are not read, since they spell out text.
func (f *file) sampleKind(e *ast.BinaryExpr) uint32 {
	var kind uint32
	for _, operand := range []ast.Expr{e.X, e.Y} {
		t, ok := f.info.TypeOf(operand).Underlying().(*types.Basic)
		switch {
		case !ok || t.Kind() == types.Uintptr || evaluated(operand, f.isCharacter):
			return 0
		case t.Info()&types.IsString != 0:
			kind = hook.Text
		case t.Info()&types.IsFloat != 0:
			kind = hook.Float
		case t.Info()&types.IsUnsigned != 0:
			kind = hook.Unsigned
		default:
			kind = hook.Signed
		}
	}
	return kind
}

func (f *file) isCharacter(n ast.Node) bool {
	e, ok := n.(ast.Expr)
	if !ok || f.info.TypeOf(e) == nil {
		return false
	}
	lit, _ := e.(*ast.BasicLit)
	t, ok := f.info.TypeOf(e).Underlying().(*types.Basic)
	return ok && (t.Kind() == types.Byte || t.Name() == "rune") || lit != nil && lit.Kind == token.CHAR
}

// comparisonSite returns the site of the comparison that the node is, or is an operand of.
func (p *place) comparisonSite() *uint32 {
	for _, n := range []ast.Node{p.node, p.parent()} {
		if site, ok := p.comparisonSites[n]; ok {
			return &site
		}
	}
	return nil
}

func (f *file) flip(e ast.Expr, key string) { f.wrap(e.Pos(), e.End(), h+"Flip("+key+", ", ")") }
