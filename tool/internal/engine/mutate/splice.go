package mutate

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"go/version"
	"math"
	"slices"
	"strconv"
	"strings"
)

// h prefixes every use of package hook in instrumented code.
const (
	hookName = "_mutcone"
	h        = hookName + "."
)

// An edit replaces bytes, and never adds or removes a line.
type edit struct {
	from, to uint32
	text     string
	// At one offset, inner wrappers close first, then outer wrappers open, then tokens are replaced.
	phase, rank, order int
}

const (
	closing = iota
	opening
	replacing
)

// wrap puts text around a span. Of two wrappers of the same span, the earlier is the outer.
func (f *file) wrap(from, to token.Pos, before, after string) {
	f.surround(from, to, 2*int(to-from), before, after)
}

// call turns an operation into a hook call, inside any wrapper of the same span. The operator gives way to separator.
func (f *file) call(e ast.Expr, pos token.Pos, op token.Token, before, separator, after string) {
	f.surround(e.Pos(), e.End(), 2*int(e.End()-e.Pos())-1, before, after)
	f.replace(pos, op, separator)
}

func (f *file) surround(from, to token.Pos, size int, before, after string) {
	n := len(f.edits)
	f.edits = append(f.edits,
		edit{f.offset(from), f.offset(from), " " + before, opening, -size, n},
		edit{f.offset(to), f.offset(to), after, closing, size, -n})
}

// insert puts a statement ahead of all else at pos.
func (f *file) insert(pos token.Pos, text string) {
	f.edits = append(f.edits, edit{f.offset(pos), f.offset(pos), text, opening, math.MinInt, 0})
}

func (f *file) replace(pos token.Pos, old token.Token, text string) {
	f.edits = append(f.edits, edit{f.offset(pos), f.offset(pos) + uint32(len(old.String())), text, replacing, 0, 0})
}

// instrument returns the file with its switches and work counters in place, or nil if it needs none.
func (f *file) instrument() []byte {
	if !ast.IsGenerated(f.tree) {
		f.countWork()
	}
	return f.spliced()
}

// spliced returns the file with its edits made, or nil if it has none.
func (f *file) spliced() []byte {
	if len(f.edits) == 0 {
		return nil
	}
	f.insert(f.tree.Name.End(), fmt.Sprintf("; import %s %q", hookName, f.Hook))
	out := f.languageHeader()
	slices.SortFunc(f.edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.phase, b.phase), cmp.Compare(a.rank, b.rank), cmp.Compare(a.order, b.order))
	})
	done := uint32(len(f.Content) - len(bytes.TrimPrefix(f.Content, []byte(byteOrderMark))))
	for _, e := range f.edits {
		out = append(append(out, f.Content[done:e.from]...), e.text...)
		done = e.to
	}
	return append(out, f.Content[done:]...)
}

// languageHeader lifts a file of an old module to Go 1.21, which the generic hooks need.
// A newer file must not get one: it would bring back shared loop variables.
func (f *file) languageHeader() []byte {
	const needed = "go1.21"
	if f.GoVersion == "" || version.Compare(f.GoVersion, needed) >= 0 || version.Compare(f.tree.GoVersion, needed) >= 0 {
		return nil
	}
	var condition constraint.Expr = &constraint.TagExpr{Tag: needed}
	for _, group := range f.tree.Comments {
		for _, c := range group.List {
			// go/build heeds a +build line only if a blank line follows its group.
			if c.Pos() > f.tree.Package || group == f.tree.Doc && !constraint.IsGoBuild(c.Text) {
				continue
			}
			if own, err := constraint.Parse(c.Text); err == nil {
				condition = &constraint.AndExpr{X: own, Y: condition}
				f.edits = append(f.edits, edit{f.offset(c.Pos()), f.offset(c.Pos()) + 2, "// was ", replacing, 0, 0})
			}
		}
	}
	return fmt.Appendf(nil, "//go:build %s\n\n//line :1:1\n", condition)
}

// flatten returns code on one line, without comments, and the same however it was laid out.
func flatten(code string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	var words []string
	for {
		_, tok, word := s.Scan()
		switch {
		case tok == token.EOF:
			return strings.TrimSuffix(strings.Join(words, " "), " ;")
		case tok == token.STRING && strings.Contains(word, "\n"):
			word = strconv.Quote(word[1 : len(word)-1])
		case tok.IsOperator():
			word = tok.String()
		}
		words = append(words, word)
	}
}
