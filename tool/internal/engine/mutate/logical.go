package mutate

import (
	"go/ast"
	"go/token"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// By De Morgan's law, flipping both operands and the result swaps && and ||, short circuit included.
//
//	a && b   becomes   Flip(k, Flip(k, a) && Flip(k, b))
var logical = mutator{name: "logical", visit: func(p *place) {
	e, ok := p.node.(*ast.BinaryExpr)
	if !ok || e.Op != token.LAND && e.Op != token.LOR {
		return
	}
	s := site{node: e, faults: []fault{p.swapOperator(e, token.LAND+token.LOR-e.Op)}}
	if p.plainBool(e, e.X, e.Y) {
		s.wire = func(key string) {
			p.flip(e, key)
			p.flip(e.X, key)
			p.flip(e.Y, key)
		}
	}
	p.offer(s)
}}

// !a becomes Flip(k, !a), and -a becomes Neg(k, a).
var unary = mutator{name: "unary", visit: func(p *place) {
	e, ok := p.node.(*ast.UnaryExpr)
	if !ok || e.Op != token.NOT && e.Op != token.SUB && e.Op != token.XOR {
		return
	}
	x := fault{from: e.OpPos, to: e.OpPos + 1, infection: hook.Reached}
	s := site{node: e, eager: true}
	if e.Op == token.NOT {
		if p.plainBool(e) {
			s.wire = func(key string) { p.flip(e, key) }
		}
	} else if argument, ok := p.typeArgument(e); ok && p.is(e, isNumber) {
		name := "Not"
		if e.Op == token.SUB {
			name, x.infection = "Neg", 0
		}
		s.wire = func(key string) {
			p.call(e, e.OpPos, e.Op, h+name+argument+"("+key+", ", "", ")")
		}
	}
	s.faults = []fault{x}
	p.offer(s)
}}
