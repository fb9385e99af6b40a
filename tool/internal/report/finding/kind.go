package finding

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// A Kind says what sort of gap a finding is. Findings are ranked by it.
type Kind int

// The kinds, the most important first. Those from OldCode on are minor: they are seldom worth a test, though one can be.
const (
	Undecided Kind = iota
	LostKill
	DroppedEffect
	Untested
	Unreliable
	Boundary
	MissingCase
	UncheckedValue

	OldCode
	ShortCut
	Repeat
	PassedOn
	Precaution
	Emptiness
	SameWrite
	Tuning
	CleanUp
	Logging
	TestHelper
	PlainStatement
)

var kindNames = [...]string{
	Undecided: "undecided mutant", LostKill: "lost kill", DroppedEffect: "dropped effect or error", Untested: "untested code",
	Unreliable: "unreliable test", Boundary: "boundary", MissingCase: "missing case", UncheckedValue: "unchecked value",
	OldCode: "old code", ShortCut: "short cut", Repeat: "repeat", PassedOn: "error passed on", Precaution: "precaution", Emptiness: "emptiness test",
	SameWrite: "write of the same value", Tuning: "tuned number", CleanUp: "clean-up or lock", Logging: "logging", TestHelper: "test helper", PlainStatement: "plain statement",
}

func (k Kind) String() string { return kindNames[k] }

// IsMinor reports whether findings of this kind give way to the others in the short formats.
func (k Kind) IsMinor() bool { return k >= OldCode }

// classify goes by syntax and names, which can mislead. So it only ranks, and hides nothing from a score.
func (s *site) classify() Kind {
	switch {
	case s.status() == pb.Status_ERROR:
		return Undecided
	case s.BaseKiller != nil:
		return LostKill
	case s.onlyLogs():
		return Logging
	case s.isInTestHelper():
		return TestHelper
	case s.isSignOnly():
		return Tuning
	case s.status() == pb.Status_FLAKY:
		return Unreliable
	case s.status() == pb.Status_NOT_COVERED:
		return s.classifyUncovered()
	}
	if b, ok := s.decides(); ok && b.cond != nil {
		return s.classifyCondition(b)
	}
	switch s.Mutator {
	case "statement":
		return s.classifyRemoval()
	case "error", "return":
		return s.classifyResult()
	case "branch", "bare-return":
		return DroppedEffect
	case "unwrap-call":
		if call := innermost[*ast.CallExpr](s); call != nil && names().tidies.MatchString(nameOf(call)) {
			return Precaution
		}
		return MissingCase
	case "case-value":
		// Nobody tests each of the ten digits.
		if clause := innermost[*ast.CaseClause](s); clause != nil && len(clause.List) >= 8 {
			return Repeat
		}
		return MissingCase
	case "loop":
		return s.classifyLoop()
	}
	return s.classifyOperation()
}

func (s *site) classifyUncovered() Kind {
	for _, b := range s.around() {
		if passesErrorOn(b) {
			return PassedOn
		}
	}
	if outer := innermost[*ast.IfStmt](s); outer != nil && outer.Else != nil && s.within(outer.Else.Pos(), outer.End()) && reportsInElse(outer) {
		return PassedOn
	}
	if around := s.around(); len(around) > 0 && isPrecaution(around[0]) {
		return Precaution
	}
	if s.Mutator == "numbers" && (slices.ContainsFunc(s.path, s.isTuning) || s.isChosenAmount()) {
		return Tuning
	}
	statement := innermost[ast.Stmt](s)
	if _, returns := statement.(*ast.ReturnStmt); s.Mutator == account.ProbeMutator && !returns || s.isInForwarder() || s.isFirstValue(statement) {
		return PlainStatement
	}
	return Untested
}

func (s *site) classifyCondition(b branch) Kind {
	value, forces := s.forces()
	switch {
	case checksSuccess(b.cond) && forces && value:
		return PassedOn
	case forces && value && s.differed() && leaves(b.body):
		return DroppedEffect // nothing checks the code after it
	case checksError(b.cond) && (leaves(b.body) || s.neverDiffered()):
		return PassedOn
	case !forces && onlyLeaves(b.body) && calleeOf(b.body[len(b.body)-1]) == "panic":
		return Precaution
	case !forces:
		return s.classifyOperation()
	case s.neverDiffered() && (isPrecaution(b) || every(b.cond, isNilTest)):
		return Precaution
	case s.neverDiffered():
		return MissingCase
	case !value && onlyLeaves(b.body) && !returnsError(b.body), value && !b.hasElse() && every(b.cond, isGuard):
		return ShortCut
	case value:
		return MissingCase
	}
	return DroppedEffect
}

func (s *site) classifyRemoval() Kind {
	switch statement := innermost[ast.Stmt](s); {
	case s.neverDiffered():
		return SameWrite
	case cleansUp(statement):
		return CleanUp
	case handsErrorOver(statement):
		return PassedOn
	case s.isInDefault():
		return Tuning
	}
	return DroppedEffect
}

func (s *site) classifyResult() Kind {
	switch r := innermost[*ast.ReturnStmt](s); {
	case s.Mutator == "error" && s.neverDiffered(), s.Mutator == "return" && r != nil && s.isBesideError(r):
		return PassedOn
	case s.neverDiffered() && r != nil && !slices.ContainsFunc(r.Results, func(e ast.Expr) bool { return !isConstant(e) }):
		return SameWrite
	case s.neverDiffered():
		return MissingCase
	}
	return DroppedEffect
}

// isBesideError reports whether the mutant is in a result that callers will not use, since the last one is an error.
func (s *site) isBesideError(r *ast.ReturnStmt) bool {
	if len(r.Results) < 2 || s.Start >= offset(r.Results[len(r.Results)-1].Pos()) {
		return false
	}
	around := s.around()
	return makesError(r.Results[len(r.Results)-1]) || len(around) > 0 && passesErrorOn(around[0])
}

func (s *site) classifyLoop() Kind {
	switch around := s.around(); {
	case len(around) > 0 && passesErrorOn(around[0]):
		return PassedOn
	case strings.TrimSpace(s.Replacement) == "continue":
		return ShortCut
	}
	return MissingCase
}

func (s *site) classifyOperation() Kind {
	e, r := s.comparison(), innermost[*ast.ReturnStmt](s)
	logical, around := innermost[*ast.BinaryExpr](s), s.around()
	switch {
	case r != nil && s.isBesideError(r), s.Mutator == "numbers" && len(around) > 0 && passesErrorOn(around[0]):
		return PassedOn
	case s.isInDefault():
		return Tuning
	case s.Mutator == "logical" && logical != nil && (isNilTest(logical.X) || checksError(logical) || s.isInLongChain()):
		return Precaution
	case s.Mutator == "logical":
		return MissingCase
	case e != nil && isEmptinessTest(e) && (s.Mutator == "numbers" || s.movesBoundary()):
		return Emptiness
	case s.movesBoundary() && (s.differed() || s.repeatsComparison() || s.clamps()):
		return ShortCut // both ways give the same at the boundary, as in a maximum
	case e != nil && s.Mutator == "numbers" && s.isOperandOf(e) && s.hasTellingValue(e):
		return ShortCut
	case s.movesBoundary(), e != nil && s.Mutator == "numbers":
		return Boundary
	case (s.Mutator == "numbers" || s.Mutator == "arithmetic") && slices.ContainsFunc(s.path, s.isTuning), s.Mutator == "numbers" && s.isChosenAmount():
		return Tuning
	}
	return UncheckedValue
}

// movesBoundary reports whether the mutant is < for <=, or the like.
func (s *site) movesBoundary() bool {
	e := s.comparison()
	twins := map[token.Token]string{token.LSS: "<=", token.LEQ: "<", token.GTR: ">=", token.GEQ: ">"}
	return s.Mutator == "comparison" && e != nil && twins[e.Op] == strings.TrimSpace(s.Replacement)
}
