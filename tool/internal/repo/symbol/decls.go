package symbol

import (
	"cmp"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// addStarter records something other than a declaration that acts on every program which links the file.
func (f *file) addStarter(name, text string) {
	f.symbols = append(f.symbols, &pb.Symbol{Name: name, Hash: hashText(text), Starts: true})
}

// describe makes the symbol that stands at a node, out of the code in parts and any further text that matters.
func (f *file) describe(at ast.Node, extra string, parts ...ast.Node) *pb.Symbol {
	u := uses{file: f}
	for _, part := range parts {
		ast.Walk(&u, part)
	}
	s := &pb.Symbol{FirstLine: f.line(at.Pos()), LastLine: f.line(at.End()), Refs: list(u.refs)}
	u.literals.describe(s, f)
	u.programs.describe(s, f)
	s.Variables, s.Writes, s.Chance, s.Reflects = u.variables.list(), list(u.writes.refs), u.chance, u.reflects
	s.Unread, s.TypedSelectors, s.TypedKeys = u.writes.unread(), u.typed.list(), u.keys.list()
	if s.OnlyBuilds = !u.building.acts; s.OnlyBuilds {
		s.Callees = list(u.building.callees)
	}
	for ref := range Words(s.Refs) {
		if name, _, ok := strings.Cut(ref, "."); ok && f.imports[name] != "" {
			f.named[name] = true
			extra += " " + f.imports[name]
		}
	}
	s.Hash = f.hash(extra, parts)
	return s
}

func (f *file) line(pos token.Pos) uint32 {
	return uint32(f.lines.PositionFor(pos, false).Line) //nolint:gosec // line numbers fit
}

func (f *file) addFunc(decl *ast.FuncDecl) {
	name, output := decl.Name.Name, f.exampleOutput(decl)
	s := f.describe(decl, strings.Join(directives(decl.Doc), "\n")+output, decl)
	s.Name, s.OnlyBuilds = name, s.OnlyBuilds && decl.Body != nil
	f.symbols = append(f.symbols, s)
	if decl.Body != nil {
		signature := *decl
		signature.Body = nil
		outside := f.describe(decl, strings.Join(directives(decl.Doc), "\n"), &signature)
		s.SignatureHash, s.SignatureRefs = &outside.Hash, outside.Refs
	}
	switch kind := TargetKind(name); {
	case decl.Recv != nil:
		s.Kind, s.Arity = pb.Symbol_METHOD, Arity(decl.Type)
		s.Receiver = Receiver(decl)
	case name == "init", f.test && IsTestMain(decl):
		s.Starts = true
	case f.test && kind != "" && (kind != Example || output != ""):
		s.Target = true
	}
}

// Receiver returns the name of a method's type, or "" for a function.
func Receiver(decl *ast.FuncDecl) (name string) {
	if decl.Recv != nil && len(decl.Recv.List) > 0 {
		name, _ = receiver(decl.Recv.List[0].Type)
	}
	return name
}

// Arity gives a function's numbers of parameters and results, which a method must share with an interface's to implement it.
func Arity(signature *ast.FuncType) string {
	return strconv.Itoa(signature.Params.NumFields()) + "/" + strconv.Itoa(signature.Results.NumFields())
}

// The kinds of target that go test runs.
const (
	Test    = "test"
	Fuzz    = "fuzz"
	Example = "example"
	Bench   = "bench"
)

// TargetKind says what go test takes a function of this name for, if anything.
func TargetKind(name string) string {
	for _, k := range [...]struct{ prefix, kind string }{{"Test", Test}, {"Fuzz", Fuzz}, {"Example", Example}, {"Benchmark", Bench}} {
		if rest, ok := strings.CutPrefix(name, k.prefix); ok {
			if next, _ := utf8.DecodeRuneInString(rest); !unicode.IsLower(next) {
				return k.kind
			}
		}
	}
	return ""
}

// IsTestMain tells TestMain(*testing.M) from other functions. TestMain(*testing.T) is an ordinary test.
func IsTestMain(decl *ast.FuncDecl) bool {
	if params := decl.Type.Params.List; len(params) == 1 {
		if name, _ := receiver(params[0].Type); name == "T" {
			return false
		}
	}
	return decl.Name.Name == "TestMain"
}

// receiver returns the name in a type such as *T[K, V], and its type parameters.
func receiver(expr ast.Expr) (name string, params []ast.Expr) {
	for {
		switch e := ast.Unparen(expr).(type) {
		case *ast.StarExpr:
			expr = e.X
		case *ast.IndexExpr:
			expr, params = e.X, []ast.Expr{e.Index}
		case *ast.IndexListExpr:
			expr, params = e.X, e.Indices
		case *ast.SelectorExpr:
			return e.Sel.Name, params
		case *ast.Ident:
			return e.Name, params
		default:
			return "", nil
		}
	}
}

var outputComment = regexp.MustCompile(`(?i)^\s*(unordered )?output:`)

// IsOutput reports whether a comment's text starts what an example is expected to print.
func IsOutput(text string) bool { return outputComment.MatchString(text) }

func (f *file) exampleOutput(decl *ast.FuncDecl) string {
	if !f.test || decl.Body == nil || TargetKind(decl.Name.Name) != Example {
		return ""
	}
	for _, group := range slices.Backward(f.syntax.Comments) {
		if group.Pos() > decl.Body.Pos() && group.End() <= decl.Body.End() && IsOutput(group.Text()) {
			return group.Text()
		}
	}
	return ""
}

// directives returns the comments that tell the compiler something about a declaration.
func directives(docs ...*ast.CommentGroup) []string {
	var lines []string
	for _, doc := range docs {
		if doc == nil {
			continue
		}
		for _, c := range doc.List {
			if strings.HasPrefix(c.Text, "//export ") ||
				strings.HasPrefix(c.Text, "//go:") && !strings.HasPrefix(c.Text, "//go:generate") && !strings.HasPrefix(c.Text, "//go:fix") {
				lines = append(lines, c.Text)
			}
		}
	}
	return lines
}

func (f *file) addSpecs(decl *ast.GenDecl) {
	var repeated *ast.ValueSpec // a constant without a value repeats the last one that has one
	for i, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.ImportSpec:
			if preamble := cmp.Or(spec.Doc, decl.Doc); spec.Path.Value == `"C"` {
				f.addStarter("cgo preamble", preamble.Text())
			}
		case *ast.TypeSpec:
			s := f.describe(spec, strings.Join(directives(decl.Doc, spec.Doc), "\n"), spec)
			s.Name, s.Kind = spec.Name.Name, pb.Symbol_TYPE
			_, s.IsStruct = spec.Type.(*ast.StructType)
			if spec.Assign.IsValid() {
				s.Kind = pb.Symbol_ALIAS
			}
			f.symbols = append(f.symbols, s)
		case *ast.ValueSpec:
			if decl.Tok == token.VAR || len(spec.Values) > 0 || repeated == nil {
				repeated = spec
			}
			f.addValues(decl, i, spec, repeated)
		}
	}
}

func (f *file) addValues(decl *ast.GenDecl, position int, spec, source *ast.ValueSpec) {
	var embeds []string
	if decl.Tok == token.VAR && len(spec.Values) == 0 {
		embeds = f.embedsBefore(decl, position)
	}
	for i, name := range spec.Names {
		var parts []ast.Node
		if source.Type != nil {
			parts = append(parts, source.Type)
		}
		extra := decl.Tok.String() + strings.Join(embeds, " ")
		if len(source.Values) == len(spec.Names) {
			parts = append(parts, source.Values[i])
		} else if len(source.Values) > 0 {
			parts, extra = append(parts, source.Values[0]), extra+strconv.Itoa(i)
		}
		s := f.describe(spec, extra, parts...)
		s.Name, s.Kind, s.Embeds = name.Name, pb.Symbol_VALUE, embeds
		if slices.Contains(slices.Collect(Words(s.Refs)), "iota") {
			s.Hash += hashText(strconv.Itoa(position))
		}
		if decl.Tok == token.CONST && len(source.Values) == len(spec.Names) {
			if text, _ := stringOf(source.Values[i]); len(text) <= maxPath && variableName.MatchString(text) {
				s.Text = text
			}
		}
		if s.Immutable = decl.Tok == token.CONST || len(embeds) > 0; decl.Tok == token.VAR && len(source.Values) > 0 {
			s.Immutable = f.isImmutable(parts[len(parts)-1])
			s.Starts, s.Calls = f.effects(parts[len(parts)-1])
			s.Formats = f.formats(parts[len(parts)-1])
		}
		f.symbols = append(f.symbols, s)
	}
}

// embedsBefore returns the patterns for a variable. Blank lines may part them from it, so they need not be its doc comment.
func (f *file) embedsBefore(decl *ast.GenDecl, position int) []string {
	from, to := f.syntax.Package, decl.Specs[position].Pos()
	if position > 0 {
		from = decl.Specs[position-1].End()
	} else if i, _ := slices.BinarySearchFunc(f.syntax.Decls, decl.Pos(), func(d ast.Decl, pos token.Pos) int { return int(d.Pos() - pos) }); i > 0 {
		from = f.syntax.Decls[i-1].End()
	}
	first, _ := slices.BinarySearchFunc(f.syntax.Comments, from, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	var patterns []string
	for _, group := range f.syntax.Comments[first:] {
		if group.Pos() > to {
			break
		}
		for _, comment := range group.List {
			if d, ok := ast.ParseDirective(comment.Pos(), comment.Text); ok && d.Tool == "go" && d.Name == "embed" {
				args, _ := d.ParseArgs() // the compiler reports a malformed one
				for _, arg := range args {
					patterns = append(patterns, strings.ToValidUTF8(strings.TrimPrefix(arg.Arg, "all:"), "?"))
				}
			}
		}
	}
	return patterns
}
