package symbol

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// typed follows the types that cost nothing to know: those that a declaration gives its parameters and variables in so many words.
type typed struct {
	locals  map[string]string // the ref of each one's type, or "" if that is not known or the name has had two
	known   []string          // in the form of Symbol.typed_selectors
	unknown []string          // the selectors that it uses on anything else
}

// TypedSeparator parts a selector from its type in Symbol.typed_selectors.
const TypedSeparator = ":"

func (t *typed) declare(name, typeRef string) {
	if t.locals == nil {
		t.locals = map[string]string{}
	}
	if known, twice := t.locals[name]; twice && known != typeRef { // from here on, a use could be of either
		typeRef = ""
	}
	t.locals[name] = typeRef
}

// typeRef returns the ref of a type such as T, *T or pkg.T, or "" for any other.
func (u *uses) typeRef(expr ast.Expr) string {
	if star, ok := expr.(*ast.StarExpr); ok {
		expr = star.X
	}
	if selector, ok := expr.(*ast.SelectorExpr); ok {
		if pkg, global := u.global(selector.X); global {
			return pkg + "." + selector.Sel.Name
		}
	} else if name, global := u.global(expr); global {
		return name
	}
	return ""
}

// typeOfValue returns the ref of the type of T{} or &T{}, or "" for any other value.
func (u *uses) typeOfValue(value ast.Expr) string {
	if address, ok := value.(*ast.UnaryExpr); ok && address.Op == token.AND {
		value = address.X
	}
	if literal, ok := value.(*ast.CompositeLit); ok {
		return u.typeRef(literal.Type)
	}
	return ""
}

// noteSelector takes a selector on a local name, or on any other operand if that is "".
func (t *typed) noteSelector(local, selector string) { t.note(selector, t.locals[local]) }

func (t *typed) note(selector, typeRef string) {
	if typeRef != "" {
		t.known = append(t.known, selector+TypedSeparator+typeRef)
	} else if !slices.Contains(t.unknown, selector) {
		t.unknown = append(t.unknown, selector)
	}
}

func (t *typed) list() string {
	return list(slices.DeleteFunc(t.known, func(word string) bool {
		selector, _, _ := strings.Cut(word, TypedSeparator)
		return slices.Contains(t.unknown, selector)
	}))
}
