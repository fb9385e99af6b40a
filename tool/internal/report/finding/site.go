package finding

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// A site is a mutant in its syntax tree.
type site struct {
	*pb.Mutant
	source []byte
	path   []ast.Node // the nodes that hold all of it, the outermost first; empty if the file cannot be parsed
	kind   Kind
	// follows says that it is missed only because other code of its finding never runs.
	follows bool
	// old says that the merge base had its code too, and so most likely its gap.
	old bool
}

// sitesOf returns a file's mutants that are not ignored, by where they start.
func sitesOf(file *pb.File) (sites []*site) {
	for _, m := range file.Mutants {
		if m.GetVerdict().GetStatus() != pb.Status_IGNORED {
			sites = append(sites, &site{Mutant: m, source: file.Source})
		}
	}
	slices.SortStableFunc(sites, func(a, b *site) int { return cmp.Compare(a.Start, b.Start) })
	missed := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return !needsAction(s.Mutant) })
	tree, err := parser.ParseFile(token.NewFileSet(), "", file.Source, parser.SkipObjectResolution)
	if err != nil {
		return sites
	}
	ast.Inspect(tree, func(n ast.Node) (holdsAny bool) {
		if n == nil {
			return false
		}
		for _, s := range startingIn(missed, offset(n.Pos()), offset(n.End())) {
			if s.End <= offset(n.End()) {
				s.path, holdsAny = append(s.path, n), true
			}
		}
		return holdsAny
	})
	return sites
}

// startingIn returns the sorted sites that start at or after one offset, and before another.
func startingIn(sites []*site, from, to uint32) []*site {
	first := sort.Search(len(sites), func(i int) bool { return sites[i].Start >= from })
	return sites[first:max(first, sort.Search(len(sites), func(i int) bool { return sites[i].Start >= to }))]
}

func offset(pos token.Pos) uint32 { return uint32(max(pos, 1) - 1) }

func (s *site) status() pb.Status { return s.GetVerdict().GetStatus() }

func (s *site) neverDiffered() bool { return s.Verdict.GetInfection() == pb.Infection_NEVER_DIFFERED }
func (s *site) differed() bool      { return s.Verdict.GetInfection() == pb.Infection_DIFFERED }

func (s *site) within(from, to token.Pos) bool { return offset(from) <= s.Start && s.End <= offset(to) }

// text returns a node's code on one line, cut short if it is long.
func (s *site) text(n ast.Node) string { return s.between(offset(n.Pos()), offset(n.End())) }

func (s *site) between(from, to uint32) string {
	const most = 100
	text := strings.Join(strings.Fields(strings.ToValidUTF8(string(s.source[from:min(to, from+10*most)]), "")), " ")
	if utf8.RuneCountInString(text) > most {
		return string([]rune(text)[:most-1]) + "…"
	}
	return text
}

// innermost returns the last node of the path that is an N, short of any function that lies between, or the zero N.
func innermost[N ast.Node](s *site) (none N) {
	for _, n := range slices.Backward(s.path) {
		if found, ok := n.(N); ok {
			return found
		}
		if literal, ok := n.(*ast.FuncLit); ok && s.within(literal.Body.Pos(), literal.End()) {
			break
		}
	}
	return none
}

// parentOf returns the node of the path that holds n, or nil.
func (s *site) parentOf(n ast.Node) ast.Node {
	if i := slices.Index(s.path, n); i > 0 {
		return s.path[i-1]
	}
	return nil
}

// A branch is an if statement, a loop or a case.
type branch struct {
	ast.Stmt
	cond ast.Expr // nil for a case of values
	body []ast.Stmt
}

func branchOf(n ast.Node) (b branch, ok bool) {
	switch n := n.(type) {
	case *ast.IfStmt:
		return branch{n, n.Cond, n.Body.List}, true
	case *ast.ForStmt:
		return branch{n, n.Cond, n.Body.List}, true
	case *ast.CaseClause:
		if len(n.List) == 1 && checksError(n.List[0]) {
			return branch{n, n.List[0], n.Body}, true
		}
		return branch{n, nil, n.Body}, true
	}
	return b, false
}

// span returns the offsets of the body.
func (b branch) span() (from, to uint32) {
	if len(b.body) == 0 {
		return 0, 0
	}
	return offset(b.body[0].Pos()), offset(b.body[len(b.body)-1].End())
}

func (b branch) hasElse() bool {
	s, ok := b.Stmt.(*ast.IfStmt)
	return ok && s.Else != nil
}

// decides returns the branch in whose condition, or list of values, the mutant lies.
func (s *site) decides() (branch, bool) {
	b, ok := branchOf(innermost[ast.Stmt](s))
	if clause, isCase := b.Stmt.(*ast.CaseClause); isCase {
		if i := slices.IndexFunc(clause.List, func(e ast.Expr) bool { return s.within(e.Pos(), e.End()) }); i >= 0 && s.Mutator == "branch" {
			b.cond = clause.List[i]
		}
		return b, s.Start < offset(clause.Colon)
	}
	return b, ok && b.cond != nil && s.within(b.cond.Pos(), b.cond.End())
}

// around returns the branches in whose body the mutant lies, the innermost first.
func (s *site) around() (branches []branch) {
	for _, n := range slices.Backward(s.path) {
		if b, ok := branchOf(n); ok {
			if from, to := b.span(); from <= s.Start && s.End <= to {
				branches = append(branches, b)
			}
		}
	}
	return branches
}

// forces returns the value that the mutant gives a whole condition, if it is one of those.
func (s *site) forces() (value, ok bool) {
	_, decides := s.decides()
	replacement := strings.TrimSpace(s.Replacement)
	return strings.HasSuffix(replacement, "true") || strings.HasSuffix(replacement, "0 == 0"), decides && s.Mutator == "branch"
}

// comparison returns the one that the mutant changes or forces, or whose operand it is, or nil.
func (s *site) comparison() *ast.BinaryExpr {
	for _, n := range slices.Backward(s.path[max(len(s.path)-2, 0):]) {
		if e, ok := n.(*ast.BinaryExpr); ok && isComparison(e.Op) {
			return e
		}
	}
	return nil
}

func isComparison(op token.Token) bool { return op.Precedence() == token.EQL.Precedence() }
