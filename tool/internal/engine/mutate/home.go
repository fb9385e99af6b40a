package mutate

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// home is what a node's surroundings mean for a switch at that node.
type home struct {
	constant    *constantExpr // the whole constant expression that the node is part of
	declaration bool          // in a const declaration, where no switch can stand
	unreachable bool          // never evaluated, or required to be constant
	fragile     bool          // pointer arithmetic, which must stay one expression
}

// constantExpr is a constant expression that is no part of a larger one.
type constantExpr struct {
	*place
	expr ast.Expr
}

func (p *place) findHome() (found home) {
	q := p
	for ; ; q = q.up() {
		e, ok := q.node.(ast.Expr)
		if !ok || p.info.Types[e].Value == nil {
			break
		}
		found.constant = &constantExpr{q, e}
	}
	for ; len(q.stack) > 0; q = q.up() {
		switch n := q.node.(type) {
		case *ast.GenDecl:
			found.declaration = n.Tok == token.CONST
			return found
		case ast.Stmt:
			return found
		case *ast.KeyValueExpr:
			if p.node.Pos() < n.Colon && !q.inMapLiteral() {
				found.unreachable = true
			}
		case ast.Expr:
			tv := p.info.Types[n]
			found.unreachable = found.unreachable || tv.Value != nil // as in len(array[i+1])
			found.fragile = found.fragile || tv.Type == types.Typ[types.UnsafePointer]
		}
	}
	return found
}

// inMapLiteral is asked of a key and value.
func (p *place) inMapLiteral() bool {
	t := p.info.TypeOf(p.parent().(ast.Expr))
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// accepts reports whether the patched constant still compiles where it stands, and marks the fault if its value is the same.
func (c *constantExpr) accepts(x *fault) bool {
	code, old := c.patched(c.expr, *x), c.info.Types[c.expr]
	got, ok := c.eval(code)
	if !ok || got.Value == nil {
		return false
	}
	x.equivalent = x.equivalent || sameValue(got.Value, old.Value)
	if basic, ok := old.Type.Underlying().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
		// Otherwise it is left untyped only beside something from C, whose range is unknown.
		spec, declared := c.parent().(*ast.ValueSpec)
		return (declared && spec.Type == nil || c.isShiftCount() || basic.Info()&types.IsBoolean != 0) && c.suitsParent(*x, got)
	}
	name, ok := c.spell(old.Type)
	if !ok {
		name = old.Type.Underlying().String()
	}
	_, fits := c.eval(name + "(" + code + ")")
	return fits && c.suitsParent(*x, got)
}

func (c *constantExpr) isShiftCount() bool {
	switch n := c.parent().(type) {
	case *ast.BinaryExpr:
		return n.Y == c.expr && (n.Op == token.SHL || n.Op == token.SHR)
	case *ast.AssignStmt:
		return n.Tok == token.SHL_ASSIGN || n.Tok == token.SHR_ASSIGN
	}
	return false
}

// suitsParent applies the compiler's checks on divisors, shift counts, indices, sizes and duplicates.
func (c *constantExpr) suitsParent(x fault, got types.TypeAndValue) bool {
	compiles := func(code string) bool { _, ok := c.eval(code); return ok }
	switch n := c.parent().(type) {
	case *ast.BinaryExpr:
		return n.Y != c.expr || !restrictsOperand(n.Op) || compiles(c.patched(n, x))
	case *ast.AssignStmt:
		op := operatorOf(n.Tok)
		return !restrictsOperand(op) || compiles(c.text(n.Lhs[0])+op.String()+"("+c.patched(c.expr, x)+")")
	case *ast.IndexExpr, *ast.SliceExpr:
		return compiles(c.patched(n, x))
	case *ast.CallExpr:
		return c.builtin(n) == "" || c.builtin(n) == "append" || compiles(c.patched(n, x))
	case *ast.CaseClause:
		return c.isNewIn(c.up().parent(), got.Value)
	case *ast.KeyValueExpr:
		return n.Key != c.expr || c.isNewIn(c.up().parent(), got.Value)
	}
	return true
}

// isNewIn reports whether no other case of a switch's body, or key of a map literal, has the value.
func (c *constantExpr) isNewIn(container ast.Node, v constant.Value) bool {
	if c.constantsIn[container] == nil {
		var exprs []ast.Expr
		switch n := container.(type) {
		case *ast.BlockStmt:
			for _, clause := range n.List {
				exprs = append(exprs, clause.(*ast.CaseClause).List...)
			}
		case *ast.CompositeLit:
			for _, element := range n.Elts {
				exprs = append(exprs, element.(*ast.KeyValueExpr).Key)
			}
		}
		c.constantsIn[container] = map[string]ast.Expr{}
		for _, e := range exprs {
			if v := c.info.Types[e].Value; v != nil {
				c.constantsIn[container][valueKey(v)] = e
			}
		}
	}
	other := c.constantsIn[container][valueKey(v)]
	return other == nil || other == c.expr
}

// valueKey rounds a fraction, as converting it to its type would.
func valueKey(v constant.Value) string {
	if whole := constant.ToInt(v); whole.Kind() == constant.Int {
		return whole.ExactString()
	} else if v.Kind() == constant.Float {
		return v.String()
	}
	return v.ExactString()
}

func restrictsOperand(op token.Token) bool {
	return operators[op].code&(hook.Quo|hook.Rem|hook.Shl|hook.Shr) != 0
}

// wirePick switches between two constants. It returns nil if their type cannot be written here.
//
//	2*time.Second   becomes   Pick(k, 2*time.Second, 3*time.Second)
func (c *constantExpr) wirePick(x fault) func(key string) {
	code, want, argument := flatten(c.patched(c.expr, x)), types.Default(c.info.TypeOf(c.expr)), ""
	got, _ := c.eval(code)
	if c.isShiftCount() && types.Default(got.Type) != got.Type {
		want = types.Typ[types.Uint64]
	}
	if !types.Identical(types.Default(got.Type), want) {
		name, ok := c.spell(want)
		if !ok {
			return nil
		}
		argument = "[" + name + "]"
	}
	return func(key string) {
		c.wrap(c.expr.Pos(), c.expr.End(), h+"Pick"+argument+"("+key+", ", ", "+code+")")
	}
}
