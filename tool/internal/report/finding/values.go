package finding

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"math"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// values says what the tests did at a survivor, as in "n was -3, 5 and 42 against lo = 0; never equal."
func (s *site) values() string {
	seen, e := s.Verdict.GetCompared(), s.comparison()
	if seen != nil && e != nil {
		return s.compared(seen, e)
	}
	if value, ok := s.forces(); ok && s.neverDiffered() {
		return fmt.Sprintf("%s was always %t.", s.between(s.Start, s.End), value)
	}
	return ""
}

func (s *site) compared(seen *pb.Compared, e *ast.BinaryExpr) string {
	left, right := s.text(e.X), s.text(e.Y)
	relation, preposition := relationOf(seen, e.Op)
	if s.Mutator == "numbers" && seen.Equal {
		relation = "" // What is lacking is a value beside the literal.
	}
	if len(seen.Pairs) == 0 {
		if relation == "" {
			return ""
		}
		return fmt.Sprintf("%s was %s %s %s.", left, relation, preposition, right)
	}
	pairs := slices.SortedFunc(slices.Values(seen.Pairs), func(a, b *pb.Pair) int { return cmp.Or(cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right)) })
	oneRight := !slices.ContainsFunc(pairs, func(p *pb.Pair) bool { return p.Right != pairs[0].Right })
	limit := e.Y
	if negative, ok := limit.(*ast.UnaryExpr); ok {
		limit = negative.X
	}
	_, literal := limit.(*ast.BasicLit)
	var items []string
	for _, p := range pairs {
		if oneRight && (literal || !seen.More) {
			items = append(items, number(p.Left))
		} else {
			items = append(items, "("+number(p.Left)+", "+number(p.Right)+")")
		}
	}
	if seen.More {
		items = append(items, "others")
	}
	var text string
	switch {
	case seen.Lengths && literal && relation == "":
		return ""
	case seen.Lengths && literal:
		return fmt.Sprintf("%s was %s %s %s; its length was %s.", left, relation, preposition, right, list(items))
	case literal:
		text = fmt.Sprintf("%s was %s against %s", left, list(items), right)
	case seen.Lengths:
		if left, right = "len("+left+")", "len("+right+")"; relation != "" {
			relation = "the strings were " + relation
		}
		fallthrough
	default:
		if text = fmt.Sprintf("(%s, %s) was %s", left, right, list(items)); oneRight && !seen.More {
			text = fmt.Sprintf("%s was %s against %s = %s", left, list(items), right, number(pairs[0].Right))
		}
	}
	return strings.TrimSuffix(text+"; "+relation, "; ") + "."
}

// relationOf names the outcome that the tests lack, or returns "" if they have all that the operator tells apart.
func relationOf(seen *pb.Compared, op token.Token) (relation, preposition string) {
	switch {
	case !seen.Equal:
		return "never equal", "to"
	case !seen.Less && !seen.Greater:
		return "always equal", "to"
	case op == token.EQL || op == token.NEQ:
	case !seen.Greater:
		return "never greater", "than"
	case !seen.Less:
		return "never less", "than"
	}
	return "", ""
}

func number(v float64) string {
	if v == math.Trunc(v) {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

func list(items []string) string {
	if n := len(items) - 1; n > 0 {
		return strings.Join(items[:n], ", ") + " and " + items[n]
	}
	return items[0]
}
