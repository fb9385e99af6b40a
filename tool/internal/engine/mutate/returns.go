package mutate

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

var (
	returns      = mutator{name: "return", visit: func(p *place) { p.zeroResults(false) }}
	errorResults = mutator{name: "error", visit: func(p *place) { p.zeroResults(true) }}
)

// bareReturn removes a return that leaves a function early and names no result.
var bareReturn = mutator{name: "bare-return", visit: func(p *place) {
	s, ok := p.node.(*ast.ReturnStmt)
	// The branch mutator empties a case that holds nothing else.
	if ok && len(s.Results) == 0 && len(clauseBody(p.parent())) != 1 && !p.isLastInFunction() && !p.endsFunction() {
		p.offerRemoval(false, s)
	}
}}

// zeroResults replaces each result that is an error, or each that is not, with its zero value.
//
//	return n, err   becomes   if Enter(k) { return 0, err } else { return Result(k, n), err }
func (p *place) zeroResults(errors bool) {
	s, ok := p.node.(*ast.ReturnStmt)
	if !ok {
		return
	}
	sig := p.signature()
	if sig == nil || sig.Results().Len() != len(s.Results) {
		return
	}
	for i, e := range s.Results {
		t := sig.Results().At(i).Type()
		if types.Identical(t, types.Universe.Lookup("error").Type()) != errors || p.isZero(e, t) || isTruthName(e) {
			continue
		}
		zero, ok := p.zero(t)
		if !ok {
			continue
		}
		x := fault{from: e.Pos(), to: e.End(), text: zero}
		if p.orphans(e) {
			keep := p.neverRun(s.Pos(), s.End())
			if id, ok := e.(*ast.Ident); ok && p.info.Types[e].Value == nil {
				keep = "_ = " + id.Name
			}
			x = fault{from: s.Pos(), to: s.End(), text: keep + "; " + p.patched(s, fault{from: x.from, to: x.to, text: p.padded(x)})}
		}
		x.equivalent = p.knownZero(e, t)
		watch := !p.hasEffects(e) && !p.borrowsType(e) && types.Identical(p.info.TypeOf(e), t) &&
			!p.is(e, types.IsBoolean) && !p.down(e).readsEarly()
		test := "On"
		if watch {
			test, x.infection = "Enter", hook.Differs
		} else if p.info.Types[e].Value != nil {
			x.infection = hook.Reached
		}
		p.offer(site{node: s, faults: []fault{x}, wire: func(key string) {
			x.text = p.padded(x)
			p.copyStatement(x, test, key)
			if watch {
				p.wrap(e.Pos(), e.End(), h+"Result("+key+", ", ")")
			}
		}})
	}
}

// isZero reports whether e is written as the zero value of t.
func (f *file) isZero(e ast.Expr, t types.Type) bool {
	tv := f.info.Types[e]
	switch {
	case tv.IsNil():
		return true
	case !types.Identical(tv.Type, t):
		return false
	case tv.Value != nil:
		return sameValue(tv.Value, constant.MakeInt64(0)) || sameValue(tv.Value, constant.MakeString("")) || sameValue(tv.Value, constant.MakeBool(false))
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.CompositeLit:
		switch t.Underlying().(type) {
		case *types.Struct, *types.Array:
			return len(e.Elts) == 0
		}
	case *ast.StarExpr:
		call, ok := e.X.(*ast.CallExpr)
		return ok && f.builtin(call) == "new" && f.info.Types[call.Args[0]].IsType()
	}
	return false
}

// zero returns how to write t's zero value at the node, if it can be written there.
func (p *place) zero(t types.Type) (string, bool) {
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		name, ok := p.spell(t)
		return "*new(" + name + ")", ok && p.predeclared("new")
	}
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		name, ok := p.spell(t)
		return name + "{}", ok
	case *types.Basic:
		switch {
		case u.Info()&types.IsBoolean != 0:
			return p.truth(false), true
		case u.Info()&types.IsString != 0:
			return `""`, true
		case u.Kind() != types.UnsafePointer:
			return "0", u.Info()&types.IsNumeric != 0
		}
	}
	return "nil", p.predeclared("nil")
}
