package mutate

import (
	"bytes"
	"fmt"
	"go/ast"
	"math"
	"regexp"
	"slices"
	"strings"
)

// directiveStart follows Go's rule for directives: "//mutcone: text" is an ordinary comment.
var directiveStart = regexp.MustCompile(`^//mutcone:[a-z0-9]`)

// A directive is a //mutcone:ignore comment.
type directive struct {
	first, last uint32   // lines
	mutators    []string // none means all
	reason      string
}

func (f *file) parseDirectives() (directives []directive, err error) {
	documented := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range f.tree.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok {
			documented[fn.Doc] = fn
		}
	}
	for _, group := range f.tree.Comments {
		for _, c := range group.List {
			if !directiveStart.MatchString(c.Text) {
				continue
			}
			words := strings.Fields(c.Text)
			line := f.line(c.Pos())
			if words[0] != "//mutcone:ignore" {
				return nil, fmt.Errorf("%s:%d: unknown directive %s; the only one is //mutcone:ignore", f.Path, line, words[0])
			}
			d, err := parseIgnore(words[1:])
			if err != nil {
				return nil, fmt.Errorf("%s:%d: %w", f.Path, line, err)
			}
			alone := len(bytes.TrimSpace(f.Content[f.offset(f.lines.LineStart(int(line))):f.offset(c.Pos())])) == 0
			switch fn := documented[group]; {
			case c.Pos() < f.tree.Package:
				d.first, d.last = 1, math.MaxUint32
			case fn != nil:
				d.first, d.last = line, f.line(fn.End())
			case alone:
				d.first, d.last = line, f.line(group.End())+1
			default:
				d.first, d.last = line, line
			}
			directives = append(directives, d)
		}
	}
	return directives, nil
}

// parseIgnore takes the first word for a list of mutators if it names one, and the rest for the reason.
func parseIgnore(words []string) (d directive, err error) {
	if len(words) > 0 {
		names := strings.FieldsFunc(words[0], func(r rune) bool { return r == ',' || r == ':' })
		if slices.ContainsFunc(names, func(name string) bool { return CheckNames([]string{name}) == nil }) {
			if err := CheckNames(names); err != nil {
				return d, err
			}
			if strings.HasSuffix(words[0], ",") && len(words) > 1 {
				return parseIgnore(append([]string{words[0] + words[1]}, words[2:]...))
			}
			d.mutators, words = names, words[1:]
		}
	}
	d.reason = strings.TrimSuffix("//mutcone:ignore: "+strings.Join(words, " "), ": ")
	return d, nil
}

func (d directive) covers(line uint32, mutator string) bool {
	return d.first <= line && line <= d.last && (len(d.mutators) == 0 || slices.Contains(d.mutators, mutator) || slices.Contains(d.mutators, "all"))
}
