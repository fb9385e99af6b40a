// Package symbol reads what the planner needs from one Go file: its declarations, their hashes, and the names they use.
// It works from syntax alone, so its results can be cached by content.
package symbol

import (
	"cmp"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"iter"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// file is the state of one Parse.
type file struct {
	source  []byte
	lines   *token.File
	syntax  *ast.File
	test    bool
	imports map[string]string // the path behind each name
	outline *pb.Outline
	symbols []*pb.Symbol
	named   map[string]bool // the import names that some declaration uses
	buffer  []byte
	lists   bool // some declaration lists a folder
	chances map[token.Pos]string
}

// forTests reports whether the file is a test file, or a helper for tests.
func (f *file) forTests() bool { return f.test || f.imports["testing"] == "testing" }

// Parse describes a file. Of one with a syntax error it describes what it can.
func Parse(source []byte, test bool) (*pb.Outline, *pb.Symbols) {
	f := parse(source, test)
	return f.outline, &pb.Symbols{Symbols: f.symbols}
}

func parse(source []byte, test bool) *file {
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution)
	f := &file{
		source: source, syntax: syntax, test: test,
		imports: map[string]string{}, named: map[string]bool{}, chances: map[token.Pos]string{},
		outline: &pb.Outline{PackageName: syntax.Name.Name},
	}
	for f.lines = range fset.Iterate {
	}
	if err != nil {
		f.outline.SyntaxError = strings.ToValidUTF8(err.Error(), "?")
	}
	f.readImports()
	f.readDirectives()
	for _, decl := range syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			f.addFunc(decl)
		case *ast.GenDecl:
			f.addSpecs(decl)
		}
	}
	f.finish()
	return f
}

// Words yields the items of a list in an Outline or a Symbol.
func Words(list string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := list; rest != ""; {
			var word string
			if word, rest, _ = strings.Cut(rest, " "); !yield(word) {
				return
			}
		}
	}
}

// list is the reverse of Words. It sorts, and drops repeats.
func list(words []string) string {
	slices.Sort(words)
	return strings.ToValidUTF8(strings.Join(slices.Compact(words), " "), "?")
}

// Imports yields the name, if the file gives one, and the path of each import.
func Imports(outline *pb.Outline) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for word := range Words(outline.GetImports()) {
			name, importPath, renamed := strings.Cut(word, "=")
			if !renamed {
				name, importPath = "", word
			}
			if !yield(name, importPath) {
				return
			}
		}
	}
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

// UsualName is the name that convention gives to the package at an import path.
func UsualName(importPath string) string {
	if last := importPath[max(len(importPath)-1, 0):]; last >= "0" && last <= "9" {
		importPath = majorVersion.ReplaceAllString(importPath, "")
	}
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(importPath), "go-"), "-go")
}

func (f *file) readImports() {
	var words []string
	for _, spec := range f.syntax.Imports {
		importPath, err := strconv.Unquote(spec.Path.Value)
		if err != nil {
			continue
		}
		name, word := UsualName(importPath), importPath
		if spec.Name != nil {
			name, word = spec.Name.Name, spec.Name.Name+"="+importPath
		}
		words = append(words, word)
		if name == "_" {
			if importPath != "embed" && importPath != "unsafe" {
				f.addStarter("import "+strings.ToValidUTF8(importPath, "?"), importPath)
			}
			continue
		}
		if _, taken := f.imports[name]; taken || name == "." {
			name = word
		}
		f.imports[name] = importPath
	}
	f.outline.Imports = list(words)
}

// linkerSpelling turns a/b%2ec.(*T).m into a/b.c.T.m.
var linkerSpelling = strings.NewReplacer("%2e", ".", "(", "", "*", "", ")", "")

// readDirectives handles the comments that act on the whole file or program.
func (f *file) readDirectives() {
	var linknames []string
	var old constraint.Expr
	for _, group := range f.syntax.Comments {
		for _, comment := range group.List {
			text, header := comment.Text, comment.Pos() < f.syntax.Package
			switch {
			case header && (constraint.IsGoBuild(text) || constraint.IsPlusBuild(text)):
				expr, err := constraint.Parse(text)
				switch {
				case err != nil:
					f.outline.SyntaxError = cmp.Or(f.outline.SyntaxError, strings.ToValidUTF8(err.Error(), "?"))
				case constraint.IsGoBuild(text):
					f.outline.Constraint = expr.String()
				case old == nil:
					old = expr
				default:
					old = &constraint.AndExpr{X: old, Y: expr}
				}
			case strings.HasPrefix(text, "//go:debug "), strings.HasPrefix(text, "//go:cgo_"):
				f.addStarter("directive", text)
			case strings.HasPrefix(text, "//go:linkname "):
				f.addStarter("linkname", text)
				words := strings.Fields(text)
				f.symbols[len(f.symbols)-1].Refs = list([]string{words[min(1, len(words)-1)]})
				linknames = append(linknames, linkerSpelling.Replace(words[len(words)-1]))
			}
		}
	}
	if f.outline.Constraint == "" && old != nil {
		f.outline.Constraint = old.String()
	}
	f.outline.Linknames = list(linknames)
}

// finish sums the symbols up in the outline.
func (f *file) finish() {
	// Any declaration may use a dot import, or a package whose name is not the usual one.
	var unnamed []string
	for name, importPath := range f.imports {
		if !f.named[name] {
			unnamed = append(unnamed, importPath)
		}
	}
	context := hashText(f.outline.Constraint + "\n" + list(unnamed))
	var paths, targets []string
	for _, s := range f.symbols {
		if s.Hash += context; s.SignatureHash != nil {
			*s.SignatureHash += context
		}
		if s.Target {
			targets = append(targets, s.Name)
		}
		paths = slices.AppendSeq(paths, Words(s.Paths))
		f.outline.Embeds = f.outline.Embeds || len(s.Embeds) > 0
		f.outline.RunsGo = f.outline.RunsGo || s.RunsGo
		f.outline.NamesGo = f.outline.NamesGo || s.NamesGo
		f.outline.Climbs = f.outline.Climbs || s.Climbs
	}
	f.outline.ForTests = f.forTests()
	f.outline.ListsSource = f.lists && f.forTests() &&
		(f.imports["parser"] == "go/parser" || slices.ContainsFunc(paths, func(p string) bool { return p == ".go" || p == "*.go" || p == "_test.go" }))
	f.outline.Paths, f.outline.Targets = list(paths), list(targets)
}
