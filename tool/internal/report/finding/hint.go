package finding

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"math/big"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// hint says what would detect the mutant. It asks for another input only where no test saw another value,
// and for an assertion alone never: a value that differs here may still give the same result.
func (s *site) hint() string {
	switch reason := s.Verdict.GetReason(); s.status() {
	case pb.Status_ERROR:
		return "mutcone could not decide: " + strings.TrimSuffix(reason, ".") + "."
	case pb.Status_FLAKY:
		return "A test that runs this code also fails without any mutant, so its failure proves nothing. Make it pass every time, and run again."
	case pb.Status_NOT_COVERED:
		if reason != "" {
			return strings.TrimSpace("No test ran this code. " + strings.TrimSuffix(reason, ".") + ". " + s.wayIn())
		}
		return "No test runs this code. " + cmp.Or(s.wayIn(), "Add a test that does, and check the result.")
	default:
		return s.survivorHint()
	}
}

// wayIn says which case would run uncovered code, or is empty.
func (s *site) wayIn() string {
	const add = "Add a case in which `%s` is %t, and check what it does."
	// Only for the first statement of a branch is its condition sure to be what is lacking.
	statement := innermost[ast.Stmt](s)
	outer := s.parentOf(statement)
	if block, ok := outer.(*ast.BlockStmt); ok && block.List[0] == statement {
		statement, outer = block, s.parentOf(block)
	}
	switch outer := outer.(type) {
	case *ast.IfStmt:
		if statement != outer.Init {
			return fmt.Sprintf(add, s.text(outer.Cond), statement == outer.Body)
		}
	case *ast.CaseClause:
		if len(outer.Body) > 0 && outer.Body[0] == statement {
			return fmt.Sprintf("Add a test that reaches `%s`, and check what it does.", s.between(offset(outer.Pos()), offset(outer.Colon)))
		}
	}
	return ""
}

func (s *site) survivorHint() string {
	original, e := s.between(s.Start, s.End), s.comparison()
	if value, ok := s.forces(); ok {
		return s.conditionHint(original, value)
	}
	switch logical := innermost[*ast.BinaryExpr](s); {
	case s.Mutator == "logical" && logical != nil:
		return fmt.Sprintf("Add a case in which only one of `%s` and `%s` holds, and check the result.", s.text(logical.X), s.text(logical.Y))
	case s.movesBoundary() && s.differed():
		return fmt.Sprintf("A test has `%s` equal to `%s`, and passes either way. Check what must happen in that case.", s.text(e.X), s.text(e.Y))
	case s.movesBoundary():
		return fmt.Sprintf("Add a case in which `%s` equals `%s`, and check the result.", s.text(e.X), s.text(e.Y))
	case s.Mutator == "numbers" && e != nil && s.isOperandOf(e) && s.tellingValue(e) != "":
		return s.limitHint(e)
	case s.Mutator == "case-value":
		return fmt.Sprintf("Add a case for `%s`, and check the result.", strings.Trim(original, ", "))
	case s.Mutator == "loop" && strings.HasPrefix(original, "continue"):
		return "Add a case in which something that matters comes after the item that is skipped here."
	case s.Mutator == "loop":
		return "Add a case in which going on after this item would change the result."
	case s.Mutator == "unwrap-call":
		return fmt.Sprintf("Add a case in which `%s` changes its input, and check the result.", original)
	case s.Mutator == "bare-return":
		return "The tests pass if the function goes on from here. Check that what follows does not happen in this case."
	case s.Mutator == "error" && s.neverDiffered():
		return "The error was always nil here. Add a case that fails, and check that the caller gets the error."
	case s.Mutator == "error":
		return "The tests pass if this returns no error. Check the error, in a case that fails here."
	case s.Mutator == "return" && s.neverDiffered():
		return "This result was always its zero value. Add a case in which it is not, and check it."
	case s.Mutator == "return":
		return "The tests pass if this result is the zero value. Check it, in a case in which it is not."
	case s.Mutator == "statement" && s.neverDiffered():
		return "This only ever wrote the value that was there. Add a case that starts from another value, and check it afterwards."
	case s.Mutator == "statement" || s.Mutator == "branch":
		return "The tests pass without this code. Check its effect, in a case in which that shows."
	case s.neverDiffered():
		return "No test saw a different value here. Add a case in which the two versions differ, and check the result."
	}
	return "The tests pass with either version. Check the result, in a case in which the two differ."
}

func (s *site) conditionHint(cond string, forced bool) string {
	switch {
	case s.neverDiffered():
		return fmt.Sprintf("Add a case in which `%s` is %t, and check the result.", cond, !forced)
	case forced:
		return fmt.Sprintf("The tests pass if this branch is always taken. Check the result, in a case in which `%s` is false and that matters.", cond)
	}
	return fmt.Sprintf("The tests pass if this branch is never taken. Check what it does, in a case in which `%s` is true and that matters.", cond)
}

// limitHint asks for a new case only if the values show that no test has it.
func (s *site) limitHint(e *ast.BinaryExpr) string {
	other := e.X
	if s.within(e.X.Pos(), e.X.End()) {
		other = e.Y
	}
	if len(s.Verdict.GetCompared().GetPairs()) > 0 && !s.hasTellingValue(e) {
		return fmt.Sprintf("Add a case in which `%s` is %s, and check the result.", s.text(other), s.tellingValue(e))
	}
	return fmt.Sprintf("The two versions differ only where `%s` is %s. Check the result, in a case in which that matters.", s.text(other), s.tellingValue(e))
}

// hasTellingValue reports whether a test was seen to have the telling value.
func (s *site) hasTellingValue(e *ast.BinaryExpr) bool {
	other := (*pb.Pair).GetLeft
	if s.within(e.X.Pos(), e.X.End()) {
		other = (*pb.Pair).GetRight
	}
	return slices.ContainsFunc(s.Verdict.GetCompared().GetPairs(), func(p *pb.Pair) bool {
		return slices.ContainsFunc(strings.Split(s.tellingValue(e), " or "), func(value string) bool { return integer(value).String() == number(other(p)) })
	})
}

func (s *site) isOperandOf(e *ast.BinaryExpr) bool {
	literal := innermost[*ast.BasicLit](s)
	return literal != nil && literal.Kind == token.INT && (e.X == literal || e.Y == literal)
}

// tellingValue returns a value of the other operand for which a comparison with the literal and with its replacement differ.
func (s *site) tellingValue(e *ast.BinaryExpr) string {
	before, after := s.between(s.Start, s.End), strings.Trim(s.Replacement, " ()")
	low, high := before, after
	if a, b := integer(before), integer(after); a == nil || b == nil {
		return ""
	} else if a.Cmp(b) > 0 {
		low, high = after, before
	}
	// With the literal on the right, x < n and x >= n change at the lower value, and x <= n and x > n at the higher.
	switch onRight := s.within(e.Y.Pos(), e.Y.End()); {
	case e.Op == token.EQL || e.Op == token.NEQ:
		return before + " or " + after
	case (e.Op == token.LSS || e.Op == token.GEQ) == onRight:
		return low
	}
	return high
}

func integer(text string) *big.Int {
	n, _ := new(big.Int).SetString(text, 0)
	return n
}
