package mutate

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

// These mutators only patch: offer finds the constant expression around a literal, and wires that.
var (
	boolean        = mutator{name: "boolean", visit: func(p *place) { p.offerLiteral(p.otherTruth()) }}
	numbers        = mutator{name: "numbers", visit: func(p *place) { p.offerLiteral(p.otherNumbers()) }}
	stringLiterals = mutator{name: "string", optIn: true, visit: func(p *place) {
		// The linker's -X flag can set only a variable that is initialised with a constant.
		if _, variable := p.parent().(*ast.ValueSpec); !variable || p.signature() != nil {
			p.offerLiteral(p.otherString())
		}
	}}
	constants = mutator{name: constantsName, optIn: true, visit: func(p *place) {
		p.offerLiteral(p.otherTruth())
		p.offerLiteral(p.otherNumbers())
		p.offerLiteral(p.otherString())
	}}
)

// constantsName is the one mutator that works in const declarations.
const constantsName = "constant"

// offerLiteral takes the replacements, the lean one first.
func (p *place) offerLiteral(texts []string) {
	if len(texts) == 0 || p.info.Types[p.node.(ast.Expr)].Value == nil {
		return
	}
	s := site{node: p.node}
	for i, text := range texts {
		s.faults = append(s.faults, fault{from: p.node.Pos(), to: p.node.End(), text: text, extra: i > 0})
	}
	p.offer(s)
}

func (p *place) otherTruth() []string {
	id, ok := p.node.(*ast.Ident)
	if !ok || !isTruthName(id) || p.info.Uses[id] != types.Universe.Lookup(id.Name) {
		return nil
	}
	other := p.truth(id.Name == "false")
	return []string{enclose(other, !token.IsIdentifier(other))}
}

// otherNumbers returns n+1, n-1 and 0, in the literal's own base and kind.
func (p *place) otherNumbers() (texts []string) {
	lit, ok := p.node.(*ast.BasicLit)
	if !ok || lit.Kind != token.INT && lit.Kind != token.FLOAT {
		return nil
	}
	n, one := constant.MakeFromLiteral(lit.Value, lit.Kind, 0), constant.MakeInt64(1)
	if n.Kind() == constant.Unknown {
		return nil
	}
	values := []constant.Value{constant.BinaryOp(n, token.ADD, one), constant.BinaryOp(n, token.SUB, one)}
	if constant.Sign(n) != 0 && !sameValue(n, one) {
		values = append(values, constant.MakeInt64(0))
	}
	for _, v := range values {
		text := formatLike(lit, v)
		texts = append(texts, enclose(text, text[0] == '-'))
	}
	return texts
}

func formatLike(lit *ast.BasicLit, v constant.Value) string {
	if lit.Kind == token.FLOAT {
		f, _ := constant.Float64Val(v)
		text := strconv.FormatFloat(f, 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	}
	format := "%d"
	if len(lit.Value) > 1 && lit.Value[0] == '0' {
		format = map[byte]string{'x': "%#x", 'b': "%#b", 'o': "%O"}[lit.Value[1]|0x20]
		if format == "" {
			format = "%#o"
		}
	}
	return fmt.Sprintf(format, constant.Val(v))
}

func (p *place) otherString() []string {
	lit, ok := p.node.(*ast.BasicLit)
	switch {
	case !ok || lit.Kind != token.STRING:
		return nil
	case len(lit.Value) == len(`""`):
		return []string{`"mutcone"`}
	}
	return []string{`""`}
}
