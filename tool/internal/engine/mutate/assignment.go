package mutate

import (
	"go/ast"
	"go/token"
)

var assignment = mutator{name: "assignment", visit: func(p *place) {
	s, ok := p.node.(*ast.AssignStmt)
	if !ok || operatorOf(s.Tok) == token.ILLEGAL || !p.is(s.Lhs[0], isNumber) {
		return
	}
	o := operation{operatorOf(s.Tok), s.Lhs[0], s.Rhs[0]}
	p.offerUpdate(o, s.TokPos, s.Tok, p.swaps(o, func(op token.Token) fault {
		return swapToken(s.TokPos, s.Tok, op+assignOffset)
	}))
}}

var increment = mutator{name: "increment", visit: func(p *place) {
	s, ok := p.node.(*ast.IncDecStmt)
	if !ok {
		return
	}
	o, other := operation{op: token.ADD, x: s.X}, token.DEC
	if s.Tok == token.DEC {
		o.op, other = token.SUB, token.INC
	}
	p.offerUpdate(o, s.TokPos, s.Tok, p.swaps(o, func(token.Token) fault { return swapToken(s.TokPos, s.Tok, other) })[:1])
}}

const assignOffset = token.ADD_ASSIGN - token.ADD

// operatorOf returns + for +=, and so on; ILLEGAL for any other token.
func operatorOf(tok token.Token) token.Token {
	if tok < token.ADD_ASSIGN || tok > token.AND_NOT_ASSIGN {
		return token.ILLEGAL
	}
	return tok - assignOffset
}

// offerUpdate wires an update by naming its target twice, which also suits the post statement of a for.
//
//	m[k] += n   becomes   m[k] = Int(k, Add, m[k], n)
func (p *place) offerUpdate(o operation, pos token.Pos, tok token.Token, faults []fault) {
	s := site{node: p.node, faults: faults}
	if p.is(o.x, isNumber) && isPath(o.x) && (o.y == nil || !p.mayWrite(o.y) || !p.readsShared(o.x)) {
		s.wire = func(key string) {
			call, separator, end := p.hookCall(o, "", key)
			call = " = " + call + flatten(p.text(o.x)) + separator
			if o.y == nil {
				p.replace(pos, tok, call+"1"+end)
				return
			}
			p.replace(pos, tok, call)
			p.wrap(pos, o.y.End(), "", end)
		}
	}
	p.offer(s)
}

// isPath reports whether e only names a variable, with no effect and nothing to mutate inside.
func isPath(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident:
		return true
	case *ast.SelectorExpr:
		return isPath(e.X)
	case *ast.StarExpr:
		return isPath(e.X)
	case *ast.ParenExpr:
		return isPath(e.X)
	case *ast.IndexExpr:
		return isPath(e.X) && isPath(e.Index) && !isTruthName(e.Index)
	}
	return false
}

func isTruthName(e ast.Expr) bool {
	id, ok := ast.Unparen(e).(*ast.Ident)
	return ok && (id.Name == "true" || id.Name == "false")
}
