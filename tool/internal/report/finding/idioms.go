package finding

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// names holds what the idioms below go by, since a report has no types.
var names = sync.OnceValue(func() (n struct{ err, newError, logs, fatal, cleanUp, tuned, unit, compares, tidies *regexp.Regexp }) {
	n.err = regexp.MustCompile(`(^|\.)(e|err\w*|\w*Err(or)?)$`)
	n.newError = regexp.MustCompile(`(^|\.)(errors\.\w+|Errorf|[Ee]rr[A-Z]\w*|\w+Error)$`)
	n.logs = regexp.MustCompile(`(?i)(^|\.)(log|\w*logger|logging|[a-z]log)\.((with|debug|trace|info|warn|error|print|notice|log|msg|str|v)\w*\.?)+$|(^|\.)(log|debug|trace|warn)(f|ln)?$`)
	n.fatal = regexp.MustCompile(`(^|\.)(panic|Exit|Fatal\w*|Panic\w*)$`)
	n.cleanUp = regexp.MustCompile(`(?i)(^|\.)(close\w*|\w*cancel\w*|stop\w*|r?(un)?lock|release|rollback|clean_?up\w*|removeall|gc)$`)
	n.tuned = regexp.MustCompile(`(^|\.)(Parse(Int|Uint|Float)|Format(Int|Uint|Float)|Mkdir\w*|OpenFile|WriteFile|Chmod|make|min|max)$`)
	n.compares = regexp.MustCompile(`(?i)compare|cmp`)
	n.tidies = regexp.MustCompile(`(^|\.)(Clean|Copy|First|Bold|Italic|Underline|Gr[ae]y|Red|Green|Yellow|Blue|Cyan|Magenta|Muted)$`)
	n.unit = regexp.MustCompile(`^time\.(Nanosecond|Microsecond|Millisecond|Second|Minute|Hour)$`)
	return n
})

// nameOf returns "a.b.c" for a.b.c and for a.b(x).c(y), and "" for what has no name.
func nameOf(e ast.Expr) string {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return nameOf(e.X) + "." + e.Sel.Name
	case *ast.CallExpr:
		return nameOf(e.Fun)
	case *ast.UnaryExpr:
		return nameOf(e.X)
	case *ast.CompositeLit:
		return nameOf(e.Type)
	}
	return ""
}

// calleeOf returns the name of what a statement calls, or "".
func calleeOf(s ast.Stmt) string {
	switch s := s.(type) {
	case *ast.ExprStmt:
		return nameOf(s.X)
	case *ast.DeferStmt:
		return nameOf(s.Call)
	case *ast.AssignStmt:
		if call, ok := s.Rhs[0].(*ast.CallExpr); ok && nameOf(s.Lhs[len(s.Lhs)-1]) == "_" && nameOf(s.Lhs[0]) == "_" {
			return nameOf(call)
		}
	}
	return ""
}

// logs recognises a call of a logger, and attrs = append(attrs, slog.Any(...)).
func logs(s ast.Stmt) bool {
	if set, ok := s.(*ast.AssignStmt); ok {
		if call, ok := set.Rhs[0].(*ast.CallExpr); ok && nameOf(call) == "append" && len(call.Args) > 1 {
			return allOf(call.Args[1:], func(e ast.Expr) bool { return strings.HasPrefix(nameOf(e), "slog.") })
		}
	}
	return names().logs.MatchString(calleeOf(s))
}

func cleansUp(s ast.Stmt) bool {
	if d, ok := s.(*ast.DeferStmt); ok {
		if literal, ok := d.Call.Fun.(*ast.FuncLit); ok {
			return !slices.ContainsFunc(literal.Body.List, func(s ast.Stmt) bool { return !cleansUp(s) })
		}
	}
	return names().cleanUp.MatchString(calleeOf(s))
}

// operands splits a condition at its && and ||.
func operands(cond ast.Expr) []ast.Expr {
	if e, ok := ast.Unparen(cond).(*ast.BinaryExpr); ok && (e.Op == token.LAND || e.Op == token.LOR) {
		return append(operands(e.X), operands(e.Y)...)
	}
	return []ast.Expr{ast.Unparen(cond)}
}

func every(cond ast.Expr, is func(ast.Expr) bool) bool {
	return cond != nil && allOf(operands(cond), is)
}

func allOf(list []ast.Expr, is func(ast.Expr) bool) bool {
	return !slices.ContainsFunc(list, func(e ast.Expr) bool { return !is(e) })
}

func isNilTest(cond ast.Expr) bool {
	e, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	return ok && nameOf(e.Y) == "nil"
}

// checksError recognises err != nil and err == nil, alone or as a part of a condition.
func checksError(cond ast.Expr) bool {
	return cond != nil && slices.ContainsFunc(operands(cond), func(e ast.Expr) bool {
		test, ok := e.(*ast.BinaryExpr)
		return ok && isNilTest(e) && names().err.MatchString(nameOf(test.X))
	})
}

// checksSuccess recognises err == nil, alone or as a part of a condition.
func checksSuccess(cond ast.Expr) bool {
	return slices.ContainsFunc(operands(cond), func(e ast.Expr) bool {
		test, ok := e.(*ast.BinaryExpr)
		return ok && test.Op == token.EQL && checksError(e)
	})
}

// handsErrorOver recognises err = closeErr.
func handsErrorOver(s ast.Stmt) bool {
	set, ok := s.(*ast.AssignStmt)
	return ok && !slices.ContainsFunc(slices.Concat(set.Lhs, set.Rhs), func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return !ok || !names().err.MatchString(id.Name)
	})
}

// isConstant recognises a literal, and a composite literal of those.
func isConstant(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BasicLit:
		return true
	case *ast.KeyValueExpr:
		return isConstant(e.Value)
	case *ast.CompositeLit:
		return !slices.ContainsFunc(e.Elts, func(e ast.Expr) bool { return !isConstant(e) })
	case *ast.Ident:
		return slices.Contains([]string{"true", "false", "nil"}, e.Name)
	}
	return false
}

func setsConstant(s ast.Stmt) bool {
	set, ok := s.(*ast.AssignStmt)
	return ok && len(set.Rhs) == 1 && isConstant(set.Rhs[0])
}

// isSetting recognises an assignment of a constant or a name.
func isSetting(s ast.Stmt) bool {
	set, ok := s.(*ast.AssignStmt)
	if !ok {
		return false
	}
	_, named := set.Rhs[0].(*ast.Ident)
	return named || setsConstant(s)
}

// onlyPasses reports whether a simple statement makes one call or one composite value, and computes nothing else.
func onlyPasses(s ast.Stmt) bool {
	calls := 0
	for n := range ast.Preorder(s) {
		switch n.(type) {
		case *ast.CallExpr, *ast.CompositeLit:
			calls++
		case *ast.BinaryExpr, *ast.BlockStmt, *ast.IndexExpr, *ast.SliceExpr:
			return false
		}
	}
	return calls == 1
}

// calculates reports whether a statement has an operator, a min or a max, or takes a part of a slice. Joining text does not count.
func calculates(s ast.Stmt) bool {
	for n := range ast.Preorder(s) {
		switch n := n.(type) {
		case *ast.IncDecStmt, *ast.SliceExpr:
			return true
		case *ast.BinaryExpr:
			if n.Op != token.ADD || !isString(n.X) && !isString(n.Y) {
				return true
			}
		case *ast.UnaryExpr:
			if n.Op == token.NOT {
				return true
			}
		case *ast.AssignStmt:
			if n.Tok != token.ASSIGN && n.Tok != token.DEFINE {
				return true
			}
		case *ast.CallExpr:
			if name := nameOf(n); name == "min" || name == "max" {
				return true
			}
		}
	}
	return false
}

func isString(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Kind == token.STRING
}

// isEmptinessTest recognises len(x) > 0, len(x) < 1, x != "" and their like.
func isEmptinessTest(cond ast.Expr) bool {
	e, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if !ok || !isComparison(e.Op) {
		return false
	}
	limit, _ := e.Y.(*ast.BasicLit)
	_, call := e.X.(*ast.CallExpr)
	counts := call && slices.Contains([]string{"len", "Len"}, lastName(nameOf(e.X)))
	return limit != nil && (limit.Value == `""` || counts && (limit.Value == "0" || limit.Value == "1" && (e.Op == token.LSS || e.Op == token.GEQ)))
}

func isGuard(cond ast.Expr) bool { return isNilTest(cond) || isEmptinessTest(cond) }

// leaves reports whether a body ends by going elsewhere.
func leaves(body []ast.Stmt) bool {
	if len(body) == 0 {
		return false
	}
	switch last := body[len(body)-1].(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	default:
		return names().fatal.MatchString(calleeOf(last))
	}
}

func onlyLeaves(body []ast.Stmt) bool {
	return leaves(body) && !slices.ContainsFunc(body[:len(body)-1], func(s ast.Stmt) bool { return !logs(s) })
}

func makesError(e ast.Expr) bool { return names().newError.MatchString(nameOf(e)) }

func returnsError(body []ast.Stmt) bool {
	r, ok := body[len(body)-1].(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(r.Results, makesError)
}

// passesErrorOn recognises if err != nil, with a body that only reports the error, cleans up and leaves.
// The condition may go on to rule some errors out, as in err != nil && !os.IsNotExist(err).
func passesErrorOn(b branch) bool {
	test, _ := b.cond.(*ast.BinaryExpr)
	if test != nil && test.Op == token.LAND {
		first, _ := test.X.(*ast.BinaryExpr)
		if not, ok := test.Y.(*ast.UnaryExpr); ok && first != nil && mentions(not, nameOf(first.X)) {
			test = first
		}
	}
	if test == nil || test.Op != token.NEQ || !checksError(test) || len(b.body) == 0 {
		return false
	}
	reports := b.body
	if leaves(reports) {
		reports = reports[:len(reports)-1]
	}
	return !slices.ContainsFunc(reports, func(s ast.Stmt) bool {
		return !logs(s) && !undoes(s) && !mentions(s, nameOf(test.X))
	})
}

// reportsInElse recognises if err == nil, with an else that passes the error on.
func reportsInElse(s *ast.IfStmt) bool {
	test, _ := s.Cond.(*ast.BinaryExpr)
	block, _ := s.Else.(*ast.BlockStmt)
	return test != nil && block != nil && test.Op == token.EQL && passesErrorOn(branch{s, &ast.BinaryExpr{X: test.X, Op: token.NEQ, Y: test.Y}, block.List})
}

// isPrecaution recognises a branch that only leaves on a nil, one that only panics, and one that quietly passes over what is empty or absent.
func isPrecaution(b branch) bool {
	if !onlyLeaves(b.body) {
		return false
	}
	last := b.body[len(b.body)-1]
	r, returns := last.(*ast.ReturnStmt)
	quiet := calleeOf(last) == "" && (!returns || allOf(r.Results, isZero))
	return every(b.cond, isNilTest) || calleeOf(last) == "panic" || quiet && every(b.cond, isAbsence)
}

// isAbsence recognises s == "", len(s) == 0 and !found.
func isAbsence(cond ast.Expr) bool {
	if not, ok := cond.(*ast.UnaryExpr); ok {
		return slices.Contains([]string{"ok", "found", "exists"}, nameOf(not.X))
	}
	return isEmptinessTest(cond) && cond.(*ast.BinaryExpr).Op == token.EQL
}

func isZero(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return nameOf(e) == "nil" || ok && literal.Value == `""`
}

// isRoutine recognises a statement that only returns an error or nil, or that only closes or removes something.
func isRoutine(s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.ReturnStmt:
		return allOf(s.Results, func(e ast.Expr) bool {
			id, ok := e.(*ast.Ident)
			return ok && (id.Name == "nil" || names().err.MatchString(id.Name))
		})
	case *ast.AssignStmt:
		return undoes(&ast.ExprStmt{X: s.Rhs[0]})
	}
	return undoes(s)
}

// undoes recognises a clean-up, or the removal of a file. That counts as one only where the code is known to be giving up or done.
func undoes(s ast.Stmt) bool { return cleansUp(s) || lastName(calleeOf(s)) == "Remove" }

// isTuning recognises a duration, and a call whose numbers are bases, sizes or permissions.
func (s *site) isTuning(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		return n.Op == token.MUL && (names().unit.MatchString(nameOf(n.X)) || names().unit.MatchString(nameOf(n.Y)))
	case *ast.CallExpr:
		return n == innermost[*ast.CallExpr](s) && len(n.Args) > 1 && s.Start >= offset(n.Args[1].Pos()) && names().tuned.MatchString(nameOf(n))
	}
	return false
}

func mentions(n ast.Node, name string) bool {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && id.Name == lastName(name) {
			return true
		}
	}
	return false
}

func lastName(dotted string) string { return dotted[strings.LastIndexByte(dotted, '.')+1:] }
