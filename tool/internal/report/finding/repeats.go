package finding

import (
	"fmt"
	"go/ast"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// markRepeats demotes the findings that say again what one further up has said. One edit in ten places needs saying once.
func markRepeats(ranked []*Finding) {
	type function struct{ path, name string }
	seen, alike := map[string]bool{}, map[string]map[function]bool{}
	for _, f := range ranked {
		if alike[f.pattern] == nil {
			alike[f.pattern] = map[function]bool{}
		}
		alike[f.pattern][function{f.File.Path, f.Lead.Function}] = true
	}
	// Two functions may well be alike by chance.
	const sweep = 3
	for _, f := range ranked {
		swept := f.pattern != "" && len(alike[f.pattern]) >= sweep
		if f.Kind > LostKill && !f.Kind.IsMinor() && (f.code != "" && seen[f.code] || swept && seen[f.pattern]) {
			f.Kind = Repeat
		}
		seen[f.code], seen[f.pattern] = true, true
	}
}

// codeOf returns, for a gap that is all in one call, that call and the fault in it. Otherwise it returns "".
func codeOf(gap []*site, lead *site) string {
	statement := innermost[ast.Stmt](lead)
	if calleeOf(statement) == "" || slices.ContainsFunc(gap, func(s *site) bool { return innermost[ast.Stmt](s) != statement }) {
		return ""
	}
	return lead.text(statement) + "\n" + lead.Replacement
}

// patternOf returns the new statements of an uncovered gap without their strings and the names of their variables.
// It returns "" for any other gap, and for statements that call nothing, since those are alike everywhere.
func patternOf(gap []*site) string {
	var patterns []string
	var last ast.Stmt
	calls := false
	for _, s := range gap {
		statement := innermost[ast.Stmt](s)
		if statement == nil || s.status() != pb.Status_NOT_COVERED {
			return ""
		}
		if s.old || s.kind.IsMinor() || last != nil && statement.Pos() >= last.Pos() && statement.End() <= last.End() {
			continue
		}
		last = statement
		var pattern strings.Builder
		for n := range ast.Preorder(statement) {
			switch n := n.(type) {
			case *ast.CallExpr:
				calls = true
				pattern.WriteString(lastName(nameOf(n)))
			case *ast.SelectorExpr:
				pattern.WriteString(n.Sel.Name)
			case *ast.BinaryExpr:
				pattern.WriteString(n.Op.String())
			}
			fmt.Fprintf(&pattern, "%T", n)
		}
		patterns = append(patterns, pattern.String())
	}
	if !calls {
		return ""
	}
	return strings.Join(slices.Compact(patterns), "\n")
}
