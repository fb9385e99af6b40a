package mutate

import (
	"go/ast"
	"go/token"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

var branch = mutator{name: "branch", visit: func(p *place) {
	if cond, ok := p.node.(ast.Expr); ok && p.isCondition() {
		p.force(cond)
	} else if body := clauseBody(p.node); len(body) > 0 {
		p.emptyCase(body)
	}
}}

// force replaces a condition with true and false. One that has effects, or holds the last use
// of a name, is still evaluated: f(x) && false.
//
//	ok      becomes   Cond(k, ok)
//	p.ok    becomes   Leave(k, !Enter(k) && (p.ok)), since the mutant does not read p
func (p *place) force(cond ast.Expr) {
	if p.info.Types[cond].Value != nil {
		return
	}
	evaluate := p.hasEffects(cond) || p.orphans(cond)
	s := site{node: cond}
	for _, forced := range []struct {
		value    bool
		op       token.Token
		is, isnt uint32
	}{{true, token.LOR, hook.IsTrue, hook.IsFalse}, {false, token.LAND, hook.IsFalse, hook.IsTrue}} {
		text := p.truth(forced.value)
		if evaluate {
			b, binary := cond.(*ast.BinaryExpr)
			text = enclose(p.text(cond), binary && b.Op == token.LOR && !forced.value) + " " + forced.op.String() + " " + text
		}
		// A loop that is always true mostly hangs, and one that never runs tells what its negation does.
		_, loop := p.parent().(*ast.ForStmt)
		if loop && forced.value {
			continue
		}
		_, operation := cond.(*ast.BinaryExpr)
		s.faults = append(s.faults, fault{
			from: cond.Pos(), to: cond.End(), text: text, variant: forced.is, infection: forced.isnt, extra: loop && operation,
			equivalent: forced.value && (p.forwardsError(cond) || p.alwaysHolds(cond)),
		})
	}
	if p.plainBool(cond) {
		s.wire = func(key string) {
			if evaluate || !p.mayPanic(cond) {
				p.wrap(cond.Pos(), cond.End(), h+"Cond("+key+", ", ")")
			} else {
				p.wrap(cond.Pos(), cond.End(), h+"Leave("+key+", !"+h+"Enter("+key+") && (", "))")
			}
		}
	}
	p.offer(s)
}

func (p *place) emptyCase(body []ast.Stmt) {
	last := lastStatement(body)
	if last == nil || p.down(last).endsFunction() {
		return
	}
	final := last
	for labelled, ok := final.(*ast.LabeledStmt); ok; labelled, ok = final.(*ast.LabeledStmt) {
		final = labelled.Stmt
	}
	if b, ok := final.(*ast.BranchStmt); ok && (b.Tok == token.FALLTHROUGH || b.Tok == token.BREAK && b.Label == nil && len(body) == 1) {
		return
	}
	var nodes []ast.Node
	for _, s := range body {
		if s.Pos() <= last.Pos() {
			nodes = append(nodes, s)
		}
	}
	// The statement mutator removes a lone statement already.
	p.offerRemoval(len(nodes) == 1 && p.down(last).removable(), nodes...)
}
