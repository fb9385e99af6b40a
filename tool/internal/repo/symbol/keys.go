package symbol

import (
	"go/ast"
)

// keys follows the types of composite literals. A name as the key of a struct is a field, and as any other key a constant or variable.
type keys struct {
	typed                       // the keys in literals of named types, which only the whole package can tell apart
	types map[ast.Node]ast.Expr // for an element yet to be visited, the type of its literal; for a literal that leaves its type out, that type
}

func (k *keys) noteLiteral(literal *ast.CompositeLit) {
	own := literal.Type
	if own == nil {
		own = k.take(literal)
	}
	var element ast.Expr
	switch t := own.(type) {
	case nil:
		return
	case *ast.ArrayType:
		element = t.Elt
	case *ast.MapType:
		element = t.Value
	}
	if pointer, ok := element.(*ast.StarExpr); ok {
		element = pointer.X
	}
	if k.types == nil {
		k.types = map[ast.Node]ast.Expr{}
	}
	for _, value := range literal.Elts {
		if pair, ok := value.(*ast.KeyValueExpr); ok {
			k.types[pair], value = own, pair.Value
		}
		if inner, ok := value.(*ast.CompositeLit); ok && inner.Type == nil {
			k.types[inner] = element
		}
	}
}

func (k *keys) take(node ast.Node) ast.Expr {
	defer delete(k.types, node)
	return k.types[node]
}

// key walks the key of an element of a composite literal.
func (u *uses) key(pair *ast.KeyValueExpr) {
	owner := u.keys.take(pair)
	name, global := u.global(pair.Key)
	if !global {
		walk(u, pair.Key)
	} else if _, isField := owner.(*ast.StructType); !isField {
		u.ref(":" + name)
		u.keys.note(name, u.typeRef(owner))
	}
}
