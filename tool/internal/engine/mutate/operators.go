package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// operators gives each arithmetic and bitwise operator its hook code and its replacements, the lean one first.
var operators = map[token.Token]struct {
	code  uint32
	swaps []token.Token
}{
	token.ADD:     {hook.Add, []token.Token{token.SUB, token.MUL, token.QUO, token.REM}},
	token.SUB:     {hook.Sub, []token.Token{token.ADD, token.MUL, token.QUO, token.REM}},
	token.MUL:     {hook.Mul, []token.Token{token.QUO, token.ADD, token.SUB, token.REM}},
	token.QUO:     {hook.Quo, []token.Token{token.MUL, token.ADD, token.SUB, token.REM}},
	token.REM:     {hook.Rem, []token.Token{token.QUO, token.ADD, token.SUB, token.MUL}},
	token.AND:     {hook.And, []token.Token{token.OR, token.XOR, token.AND_NOT}},
	token.OR:      {hook.Or, []token.Token{token.AND, token.XOR, token.AND_NOT}},
	token.XOR:     {hook.Xor, []token.Token{token.OR, token.AND, token.AND_NOT}},
	token.AND_NOT: {hook.AndNot, []token.Token{token.AND, token.OR, token.XOR}},
	token.SHL:     {hook.Shl, []token.Token{token.SHR}},
	token.SHR:     {hook.Shr, []token.Token{token.SHL}},
}

const arithmeticCodes = hook.Add | hook.Sub | hook.Mul | hook.Quo | hook.Rem

var (
	arithmetic = mutator{name: "arithmetic", visit: func(p *place) { p.swapBinary(arithmeticCodes) }}
	bitwise    = mutator{name: "bitwise", visit: func(p *place) { p.swapBinary(^uint32(arithmeticCodes)) }}
)

// operation is x op y, from an expression or an assignment.
type operation struct {
	op   token.Token
	x, y ast.Expr // y is nil for ++ and --
}

// swapBinary mutates a binary operator that is among codes.
//
//	a + b   becomes   Int(k, Add, a , b)
func (p *place) swapBinary(codes uint32) {
	e, ok := p.node.(*ast.BinaryExpr)
	if !ok || operators[e.Op].code&codes == 0 || !p.is(e, isNumber) {
		return
	}
	o := operation{e.Op, e.X, e.Y}
	s := site{node: e, eager: true, faults: p.swaps(o, func(op token.Token) fault {
		x := p.swapOperator(e, op)
		x.extra = p.info.Types[e].Value != nil // its literals are mutated already
		return x
	})}
	if argument, ok := p.typeArgument(e); ok {
		s.wire = func(key string) {
			call, separator, end := p.hookCall(o, argument, key)
			p.call(e, e.OpPos, e.Op, call, separator, end)
		}
	}
	p.offer(s)
}

// swaps returns a fault for each operator that can stand in for o's.
func (p *place) swaps(o operation, patch func(token.Token) fault) (faults []fault) {
	integer := p.is(o.x, types.IsInteger)
	for _, op := range operators[o.op].swaps {
		code := operators[op].code
		if code == hook.Rem && !integer || code&(hook.Quo|hook.Rem) != 0 && p.isConstant(o.y, 0) {
			continue
		}
		x := patch(op)
		x.variant, x.extra = code, x.extra || len(faults) > 0
		if integer {
			x.infection = code
		}
		x.equivalent = p.leavesAlone(code, o) && p.leavesAlone(operators[o.op].code, o)
		faults = append(faults, x)
	}
	return faults
}

// leavesAlone reports whether o's right operand is the operator's identity.
func (f *file) leavesAlone(code uint32, o operation) bool {
	if code&(hook.Mul|hook.Quo) != 0 {
		return f.isConstant(o.y, 1)
	}
	return code&(hook.Rem|hook.And) == 0 && f.isConstant(o.y, 0) && f.is(o.x, types.IsInteger)
}

// hookCall returns the text before, between and after o's operands.
func (f *file) hookCall(o operation, typeArgument, key string) (call, separator, end string) {
	name, code := "Num", operators[o.op].code
	separator, end = ",", ")"
	switch {
	case code&(hook.Shl|hook.Shr) != 0:
		name = "Shift"
		if f.borrowsType(o.y) {
			separator, end = ", "+h+"Count(", "))"
		}
	case f.is(o.x, types.IsInteger):
		name = "Int"
	}
	return fmt.Sprintf("%s%s%s(%s, %d, ", h, name, typeArgument, key, code), separator, end
}

// swapOperator patches e's operator, with parentheses where its precedence would regroup the operands.
func (p *place) swapOperator(e *ast.BinaryExpr, op token.Token) fault {
	looser := func(operand ast.Expr, than int) bool {
		b, ok := operand.(*ast.BinaryExpr)
		return ok && b.Op.Precedence() < than
	}
	left, right, whole := looser(e.X, op.Precedence()), looser(e.Y, op.Precedence()+1), false
	if parent, ok := p.parent().(*ast.BinaryExpr); ok {
		whole = op.Precedence() < parent.Op.Precedence() || op.Precedence() == parent.Op.Precedence() && parent.Y == e
	}
	if !left && !right && !whole {
		return swapToken(e.OpPos, e.Op, op)
	}
	text := enclose(p.text(e.X), left) + " " + op.String() + " " + enclose(p.text(e.Y), right)
	return fault{from: e.Pos(), to: e.End(), text: enclose(text, whole)}
}

func swapToken(pos token.Pos, old, tok token.Token) fault {
	return fault{from: pos, to: pos + token.Pos(len(old.String())), text: tok.String()}
}

func enclose(code string, needed bool) string {
	if needed {
		return "(" + code + ")"
	}
	return code
}
