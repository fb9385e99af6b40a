package mutate

import (
	"go/ast"
	"go/token"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// coverageProbe puts a panic before each changed statement that has no other mutant to run, to learn whether any test runs it.
// It needs the declaration's other mutants, so walk shows it the nodes last.
//
//	x := f()   becomes   if On(k) { panic(0) }; x := f()
var coverageProbe = mutator{name: account.ProbeMutator, last: true, visit: func(p *place) {
	s, ok := p.node.(ast.Stmt)
	if !ok || len(p.Lines) == 0 && !p.Probes || !p.inStatementList() || !p.predeclared("panic") {
		return
	}
	end := ownEnd(s)
	if !end.IsValid() {
		return
	}
	x := fault{from: s.Pos(), to: end, text: `panic("reached"); ` + p.between(s.Pos(), end)}
	from, to, noise := p.offset(x.from), p.offset(x.to), p.ignoreReason(x) != ""
	// An ignored mutant stands in only for a probe that would be ignored too. The build systems plant the opt-in
	// mutators whether or not they are wanted, so those do not count.
	if slices.ContainsFunc(p.mutants[p.firstMutant:], func(m *pb.Mutant) bool {
		return from <= m.Start && m.Start < to && !isOptIn(m.Mutator) && (m.Verdict == nil || noise)
	}) {
		p.id(p.code(x), p.padded(x)) // Later probes keep their ids.
		return
	}
	p.offer(site{node: s, faults: []fault{x}, onlyReach: true, wire: func(key string) {
		p.insert(s.Pos(), "if "+h+"On("+key+`) { panic("reached") }; `)
	}})
}}

func isOptIn(name string) bool { return name == stringLiterals.name || name == constants.name }

func (p *place) inStatementList() bool {
	switch parent := p.parent().(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return true
	case *ast.CommClause:
		return parent.Comm != p.node
	}
	return false
}

// ownEnd returns where a statement's own code ends, ahead of any block of further statements. It returns no position
// for a statement that does nothing by itself.
func ownEnd(s ast.Stmt) token.Pos {
	switch s := s.(type) {
	case *ast.IfStmt:
		return s.Body.Lbrace
	case *ast.ForStmt:
		return s.Body.Lbrace
	case *ast.RangeStmt:
		return s.Body.Lbrace
	case *ast.SwitchStmt:
		return s.Body.Lbrace
	case *ast.TypeSwitchStmt:
		return s.Body.Lbrace
	case *ast.SelectStmt:
		return s.Body.Lbrace
	case *ast.LabeledStmt:
		return ownEnd(s.Stmt)
	case *ast.DeclStmt:
		if decl, ok := s.Decl.(*ast.GenDecl); !ok || decl.Tok != token.VAR ||
			!slices.ContainsFunc(decl.Specs, func(spec ast.Spec) bool { return spec.(*ast.ValueSpec).Values != nil }) {
			return token.NoPos
		}
	case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt, *ast.BadStmt:
		return token.NoPos
	}
	return s.End()
}
