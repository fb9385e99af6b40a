package finding

import (
	"go/ast"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// grouping is a disjoint-set forest over the sites that need action.
type grouping map[*site]*site

func (g grouping) root(s *site) *site {
	for g[s] != nil {
		if above := g[g[s]]; above != nil {
			g[s] = above
		}
		s = g[s]
	}
	return s
}

// join does nothing if a is nil.
func (g grouping) join(a, b *site) {
	if a != nil && g.root(a) != g.root(b) {
		g[g.root(b)] = g.root(a)
	}
}

// gaps groups the sites that need action by the test that they lack. It takes all of a file's sites, sorted.
func gaps(sites []*site) (all [][]*site) {
	g := grouping{}
	onLine, inStatement := map[uint32]*site{}, map[ast.Stmt]*site{}
	var uncovered, removal *site // the last of each, if the next may join it
	for _, s := range sites {
		// Code that only a failing test runs is as good as uncovered.
		if s.status() != pb.Status_NOT_COVERED && s.status() != pb.Status_FLAKY {
			uncovered = nil
		} else {
			if uncovered != nil && uncovered.Function == s.Function {
				g.join(uncovered, s)
			}
			uncovered = s
		}
		if !needsAction(s.Mutant) {
			continue
		}
		g.join(onLine[s.Line], s)
		if onLine[s.Line] = s; s.status() != pb.Status_SURVIVED {
			continue
		}
		statement := innermost[ast.Stmt](s)
		if _, block := statement.(*ast.BlockStmt); statement != nil && !block {
			g.join(inStatement[statement], s)
			inStatement[statement] = s
		}
		if s.Mutator == "statement" {
			if removal != nil && s.isNextStatementAfter(removal) {
				g.join(removal, s)
			}
			removal = s
		}
		for _, other := range s.standsFor(sites) {
			g.join(s, other)
		}
	}
	index := map[*site]int{}
	for _, s := range sites {
		if !needsAction(s.Mutant) {
			continue
		}
		i, ok := index[g.root(s)]
		if !ok {
			i, index[g.root(s)], all = len(all), len(all), append(all, nil)
		}
		all[i] = append(all[i], s)
	}
	return all
}

func (s *site) isNextStatementAfter(earlier *site) bool {
	statement := innermost[ast.Stmt](s)
	var list []ast.Stmt
	if block, ok := s.parentOf(statement).(*ast.BlockStmt); ok {
		list = block.List
	} else if b, ok := branchOf(s.parentOf(statement)); ok {
		list = b.body
	}
	i, found := slices.BinarySearchFunc(list, statement, func(a, b ast.Stmt) int { return int(a.Pos() - b.Pos()) })
	return found && i > 0 && list[i-1] == innermost[ast.Stmt](earlier)
}

// standsFor returns the sites that share a survivor's gap, since it skips their code or is missed for their code not running.
func (s *site) standsFor(sites []*site) []*site {
	survivorsIn := func(from, to uint32) []*site {
		return slices.DeleteFunc(slices.Clone(startingIn(sites, from, to)), func(o *site) bool { return o.status() != pb.Status_SURVIVED })
	}
	b, decides := s.decides()
	if !decides {
		// A function literal that never runs is why it can be dropped.
		inside := startingIn(sites, s.Start, s.End)
		if i := slices.IndexFunc(inside, func(o *site) bool { return o.status() == pb.Status_NOT_COVERED }); i >= 0 && s.Mutator == "return" {
			s.follows = true
			return inside[i : i+1]
		}
		return survivorsIn(s.Start, s.End)
	}
	value, forces := s.forces()
	from, to := b.span()
	if body := startingIn(sites, from, to); len(body) > 0 && !slices.ContainsFunc(body, func(o *site) bool { return o.status() != pb.Status_NOT_COVERED }) {
		s.follows = !forces || !value // that the body may always run says more: nothing checks what comes after it
		return body[:1]
	}
	if forces && !value {
		return survivorsIn(from, to)
	}
	if !forces || !s.neverDiffered() {
		return nil
	}
	// The condition always held, so its else never ran, nor what follows a body that leaves.
	end := b.End()
	if outer := s.parentOf(b.Stmt); outer != nil && leaves(b.body) {
		end = outer.End()
	}
	if rest := startingIn(sites, max(to, s.End), offset(end)); len(rest) > 0 && rest[0].status() == pb.Status_NOT_COVERED {
		s.follows = true
		return rest[:1]
	}
	return nil
}
