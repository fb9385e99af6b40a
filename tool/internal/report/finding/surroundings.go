package finding

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// isChosenAmount recognises a number that is passed or stored as it is, such as a page size or -1 for no limit. A test could only repeat it.
func (s *site) isChosenAmount() bool {
	literal := innermost[*ast.BasicLit](s)
	if literal == nil {
		return false
	}
	outer := s.parentOf(literal)
	if negative, ok := outer.(*ast.UnaryExpr); ok {
		outer = s.parentOf(negative)
	} else if slices.Contains([]string{"0", "1", "2"}, literal.Value) {
		return false
	}
	switch outer.(type) {
	case *ast.CallExpr, *ast.KeyValueExpr:
		return true
	}
	return false
}

// isSignOnly reports whether the mutant changes the -1 or 1 that a comparison function returns, and sorting cannot tell.
func (s *site) isSignOnly() bool {
	r := innermost[*ast.ReturnStmt](s)
	if r == nil || len(r.Results) != 1 || s.status() != pb.Status_SURVIVED || !names().compares.MatchString(s.Function) && !s.isInSortFunction() {
		return false
	}
	result := s.text(r.Results[0])
	return s.Mutator == "numbers" && (result == "1" || result == "-1") || s.Mutator == "return" && result == "1"
}

func (s *site) isInSortFunction() bool {
	return slices.ContainsFunc(s.path, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && strings.HasPrefix(nameOf(call), "slices.Sort")
	})
}

// onlyLogs reports whether the mutant is in a call that looks like logging, or decides only whether one is made.
func (s *site) onlyLogs() bool {
	if b, ok := s.decides(); ok {
		return !b.hasElse() && len(b.body) > 0 && !slices.ContainsFunc(b.body, func(statement ast.Stmt) bool { return !logs(statement) })
	}
	return logs(innermost[ast.Stmt](s))
}

// isInTestHelper reports whether the file imports package testing.
func (s *site) isInTestHelper() bool {
	if len(s.path) == 0 {
		return false
	}
	file, ok := s.path[0].(*ast.File)
	return ok && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` })
}

// isInForwarder reports whether the innermost function has no logic of its own: it passes its input on to one call, or copies it into one value.
func (s *site) isInForwarder() bool {
	var body *ast.BlockStmt
	for _, n := range s.path {
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		}
	}
	if body == nil || len(body.List) > 4 {
		return false
	}
	work := slices.DeleteFunc(slices.Clone(body.List), func(statement ast.Stmt) bool {
		r, returns := statement.(*ast.ReturnStmt)
		return returns && len(r.Results) == 0 || cleansUp(statement) || mentions(statement, "cancel")
	})
	return len(work) == 1 && onlyPasses(work[0])
}

// isPlain reports whether what a change adds to some uncovered code is at most two statements, which neither decide nor calculate.
// All that a test could show of them is that they are there.
func isPlain(gap []*site) bool {
	statements := map[ast.Stmt]bool{}
	for _, s := range gap {
		statement := innermost[ast.Stmt](s)
		b, decides := s.decides()
		switch {
		case s.old, s.kind.IsMinor() && s.kind != PlainStatement:
		case statement == nil, s.Mutator == "loop":
			return false
		case s.holdsStatements():
		case decides && passesErrorOn(b):
			if check, ok := b.Stmt.(*ast.IfStmt); ok && check.Init != nil && !isRoutine(check.Init) {
				statements[check.Init] = true
			}
		case decides, s.kind == Untested && calculates(statement):
			return false
		case !isRoutine(statement):
			statements[statement] = true
		}
	}
	return len(statements) <= 2
}

// holdsStatements reports whether the mutant removes a branch or a function literal, whose statements have mutants of their own.
func (s *site) holdsStatements() bool {
	for n := range ast.Preorder(s.path[len(s.path)-1]) {
		if b, ok := n.(*ast.BlockStmt); ok && len(b.List) > 0 && s.Start <= offset(b.List[0].Pos()) && offset(b.List[0].End()) <= s.End {
			return true
		}
	}
	return false
}

// isBesideShortCut reports whether a survivor only narrows a condition that the tests can do without altogether, as a short cut.
func (s *site) isBesideShortCut(gap []*site) bool {
	b, decides := s.decides()
	return decides && s.Mutator == "logical" && slices.ContainsFunc(gap, func(other *site) bool {
		value, forces := other.forces()
		return forces && !value && other.kind == ShortCut && innermost[ast.Stmt](other) == b.Stmt
	})
}

// clamps reports whether the mutant is in the condition of if n > most { n = most }, which changes nothing where the two are equal.
func (s *site) clamps() bool {
	b, decides := s.decides()
	e := s.comparison()
	if !decides || b.cond != ast.Expr(e) || len(b.body) != 1 || b.hasElse() {
		return false
	}
	set, ok := b.body[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 {
		return false
	}
	to, from, x, y := s.text(set.Lhs[0]), s.text(set.Rhs[0]), s.text(e.X), s.text(e.Y)
	return to == x && from == y || to == y && from == x
}

// isInDefault reports whether the mutant is in an assignment at the top level of init, such as opts.hidden = false.
func (s *site) isInDefault() bool {
	statement := innermost[ast.Stmt](s)
	return s.Function == "init" && len(s.around()) == 0 && isSetting(statement)
}

// isInLongChain reports whether the mutant is in a chain of three or more &&, where the others mostly imply the one.
func (s *site) isInLongChain() bool {
	return slices.ContainsFunc(s.path, func(n ast.Node) bool {
		e, ok := n.(*ast.BinaryExpr)
		return ok && len(operands(e)) > 2 && !slices.ContainsFunc(s.path[slices.Index(s.path, n):], func(inner ast.Node) bool {
			part, ok := inner.(*ast.BinaryExpr)
			return !ok || part.Op != token.LAND
		})
	})
}

// isFirstValue reports whether a statement only sets something to a constant, outside any branch.
func (s *site) isFirstValue(statement ast.Stmt) bool {
	return setsConstant(statement) && len(s.around()) == 0
}

// repeatsComparison reports whether an earlier case of the switch compares the same two things, and so has taken their being equal.
func (s *site) repeatsComparison() bool {
	e, clause := s.comparison(), innermost[*ast.CaseClause](s)
	block, ok := s.parentOf(clause).(*ast.BlockStmt)
	if !ok || s.Start >= offset(clause.Colon) {
		return false
	}
	before := block.List[:slices.Index(block.List, ast.Stmt(clause))]
	return slices.ContainsFunc(before[max(len(before)-3, 0):], func(earlier ast.Stmt) bool {
		conds := earlier.(*ast.CaseClause).List
		return len(conds) == 1 && slices.ContainsFunc(operands(conds[0]), func(cond ast.Expr) bool {
			other, ok := cond.(*ast.BinaryExpr)
			return ok && other.Op != token.NEQ && s.text(other.X) == s.text(e.X) && s.text(other.Y) == s.text(e.Y)
		})
	})
}
