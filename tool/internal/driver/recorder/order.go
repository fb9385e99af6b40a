package recorder

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// dependsOnOrder reports whether a loop could do something else if its rounds came in another order, as those over a map do.
// It says no only for the common forms in which no round leaves anything behind that another could see. around holds the loop's parents.
func dependsOnOrder(loop *ast.RangeStmt, around []ast.Node) bool {
	if loop.Key == nil {
		return false
	}
	o := order{loop: loop, outer: declared(around[0], loop), after: following(loop, around[len(around)-1])}
	for name := range declared(loop, nil) {
		o.inner = append(o.inner, name)
	}
	return loop.Tok != token.DEFINE || !o.isFree(loop.Body, false)
}

type order struct {
	loop  *ast.RangeStmt
	outer map[string]bool // the local names from outside the loop
	inner []string        // the names that are declared in it
	after []ast.Stmt      // the rest of its block
}

// declared returns the local names that are declared in a node, but for one part of it.
func declared(root, except ast.Node) map[string]bool {
	names := map[string]bool{}
	add := func(exprs ...ast.Expr) {
		for _, e := range exprs {
			names[nameOf(e)] = true
		}
	}
	ast.Inspect(root, func(node ast.Node) bool {
		var ids []*ast.Ident
		switch n := node.(type) {
		case *ast.AssignStmt:
			if n.Tok == token.DEFINE {
				add(n.Lhs...)
			}
		case *ast.RangeStmt:
			if n.Tok == token.DEFINE && node != except {
				add(n.Key, n.Value)
			}
		case *ast.ValueSpec:
			ids = n.Names
		case *ast.Field:
			ids = n.Names
		}
		for _, id := range ids {
			add(id)
		}
		return node != except
	})
	delete(names, "")
	return names
}

func following(loop ast.Stmt, parent ast.Node) []ast.Stmt {
	if block, ok := parent.(*ast.BlockStmt); ok {
		return block.List[slices.Index(block.List, loop)+1:]
	}
	return nil
}

func nameOf(expr ast.Expr) string {
	if id, ok := expr.(*ast.Ident); ok {
		return id.Name
	}
	return ""
}

// rootOf returns the x of x.f[i], *x and &x.
func rootOf(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.SelectorExpr:
		return rootOf(e.X)
	case *ast.IndexExpr:
		return rootOf(e.X)
	case *ast.StarExpr:
		return rootOf(e.X)
	case *ast.UnaryExpr:
		return rootOf(e.X)
	case *ast.ParenExpr:
		return rootOf(e.X)
	}
	return nameOf(expr)
}

func (o order) isKey(expr ast.Expr) bool {
	return nameOf(expr) != "" && nameOf(expr) == nameOf(o.loop.Key)
}

func (o order) isInner(expr ast.Expr) bool {
	return nameOf(expr) == "_" || slices.Contains(o.inner, rootOf(expr))
}

// isFree reports whether the order does not matter to a part of the loop's body. In a function literal, a return leaves only that.
func (o order) isFree(root ast.Node, inLiteral bool) bool {
	free := true
	ast.Inspect(root, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncLit:
			free = free && o.isFree(n.Body, true)
			return false
		case *ast.ReturnStmt:
			free = free && inLiteral
		case *ast.BranchStmt:
			free = free && (inLiteral || n.Tok == token.CONTINUE && n.Label == nil)
		case *ast.DeferStmt:
			free = free && inLiteral
		case *ast.SendStmt:
			free = false
		case *ast.UnaryExpr:
			free = free && n.Op != token.ARROW
		case *ast.IncDecStmt:
			free = free && (o.isInner(n.X) || o.uses(rootOf(n.X)) == 1)
		case *ast.AssignStmt:
			free = free && o.isFreeAssignment(n)
		case *ast.ExprStmt:
			call, isCall := n.X.(*ast.CallExpr)
			free = free && isCall && (isCheck(call) || o.isKeyed(call) || o.isInner(call.Fun) || inLiteral)
		case *ast.CallExpr:
			if isSubtest(n) { // it is judged as if it ran alone, like any test
				return false
			}
			free = free && (isCheck(n) || o.isKeyed(n) || !o.sharesLocal(n))
		}
		return free
	})
	return free
}

// uses counts how often the loop's body has a name.
func (o order) uses(name string) (n int) {
	for node := range ast.Preorder(o.loop.Body) {
		if id, ok := node.(*ast.Ident); ok && id.Name == name {
			n++
		}
	}
	return n
}

func (o order) isFreeAssignment(n *ast.AssignStmt) bool {
	return n.Tok == token.DEFINE || !slices.ContainsFunc(n.Lhs, func(target ast.Expr) bool {
		if index, ok := target.(*ast.IndexExpr); ok && o.isKey(index.Index) && o.onlyByKey(rootOf(target)) || o.isInner(target) {
			return false
		}
		return len(n.Lhs) > 1 || !o.setsFlag(target, n.Rhs[0]) && !o.collectsToSort(target, n.Rhs[0])
	})
}

// onlyByKey reports whether the loop's body has a name only in the likes of x[key] and x.f[key].
func (o order) onlyByKey(name string) bool {
	keyed := 0
	for node := range ast.Preorder(o.loop.Body) {
		if index, ok := node.(*ast.IndexExpr); ok && o.isKey(index.Index) && rootOf(index) == name {
			keyed++
		}
	}
	return keyed == o.uses(name)
}

// setsFlag recognises "found = true" and "seen[x] = struct{}{}", where the loop has no other use for the variable.
func (o order) setsFlag(target, value ast.Expr) bool {
	literal, isLiteral := value.(*ast.CompositeLit)
	return o.uses(rootOf(target)) == 1 && (nameOf(value) == "true" || nameOf(value) == "false" || isLiteral && len(literal.Elts) == 0)
}

// collectsToSort recognises "keys = append(keys, k)", where the next statement to have keys sorts it by its elements alone.
func (o order) collectsToSort(target, value ast.Expr) bool {
	name := nameOf(target)
	if call, ok := value.(*ast.CallExpr); !ok || name == "" || nameOf(call.Fun) != "append" || o.uses(name) != 2 {
		return false
	}
	for _, next := range o.after {
		if (order{loop: &ast.RangeStmt{Body: &ast.BlockStmt{List: []ast.Stmt{next}}}}).uses(name) == 0 {
			continue
		}
		statement, _ := next.(*ast.ExprStmt)
		if statement == nil {
			return false
		}
		call, _ := statement.X.(*ast.CallExpr)
		return call != nil && slices.Contains([]string{"sort.Strings", "sort.Ints", "sort.Float64s", "slices.Sort"}, calleeOf(call))
	}
	return false
}

// calleeOf returns "f" or "x.F" for a call of that form.
func calleeOf(call *ast.CallExpr) string {
	if fun, ok := call.Fun.(*ast.SelectorExpr); ok {
		return nameOf(fun.X) + "." + fun.Sel.Name
	}
	return nameOf(call.Fun)
}

// isCheck recognises t.Errorf, assert.Equal and the like, which do nothing that matters in a test that passes.
func isCheck(call *ast.CallExpr) bool {
	first, method, _ := strings.Cut(calleeOf(call), ".")
	return first == "assert" || first == "require" ||
		(first == "t" || first == "tb") && slices.Contains([]string{"Error", "Fatal", "Log", "Fail", "Helper", "Run", "Parallel"}, strings.TrimSuffix(method, "f"))
}

func isSubtest(call *ast.CallExpr) bool { return calleeOf(call) == "t.Run" }

// isKeyed recognises delete(m, k) and x.Set(k, v), which touch one entry for each key.
func (o order) isKeyed(call *ast.CallExpr) bool {
	if fun, ok := call.Fun.(*ast.SelectorExpr); ok {
		return len(call.Args) > 0 && o.isKey(call.Args[0]) && slices.Contains([]string{"Set", "Setenv", "Del", "Get"}, fun.Sel.Name)
	}
	return nameOf(call.Fun) == "delete" && len(call.Args) == 2 && o.isKey(call.Args[1])
}

// sharesLocal reports whether a call is given a variable from outside the loop, in which it could leave something for the next round.
func (o order) sharesLocal(call *ast.CallExpr) bool {
	first, _, _ := strings.Cut(calleeOf(call), ".")
	if slices.Contains([]string{"len", "cap", "append", "string", "make", "strings", "strconv", "bytes", "reflect", "filepath", "path"}, first) && !o.outer[first] ||
		strings.HasPrefix(calleeOf(call), "fmt.Sprint") {
		return false
	}
	return slices.ContainsFunc(append([]ast.Expr{call.Fun}, call.Args...), func(e ast.Expr) bool {
		return o.outer[rootOf(e)] && !slices.Contains(o.inner, rootOf(e)) && rootOf(e) != "t"
	})
}

// isSharingSubtest recognises t.Parallel() in a function literal that uses a local variable from outside any loop around it.
func isSharingSubtest(node ast.Node, around []ast.Node) bool {
	if call, ok := node.(*ast.CallExpr); !ok || !strings.HasSuffix(calleeOf(call), ".Parallel") {
		return false
	}
	var subtest, round ast.Node
	for _, parent := range slices.Backward(around) {
		switch parent.(type) {
		case *ast.FuncLit:
			if subtest == nil {
				subtest, round = parent, parent
			}
		case *ast.RangeStmt:
			if subtest != nil && round == subtest {
				round = parent
			}
		}
	}
	if subtest == nil {
		return false
	}
	outer, inner, shares := declared(around[0], round), declared(round, nil), false
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.SelectorExpr: // a field is no variable
			ast.Inspect(n.X, visit)
			return false
		case *ast.Ident:
			shares = shares || outer[n.Name] && !inner[n.Name]
		}
		return true
	}
	ast.Inspect(subtest, visit)
	return shares
}
