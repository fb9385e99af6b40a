package recorder

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"hash/fnv"
	"path"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// hookName is what instrumented code calls package hook.
const hookName = "_mutcone"

// A source is a Go file to instrument.
type source struct {
	path     string // slash-separated and relative to the repository root
	content  []byte
	hook     string // the import path of package hook in its module
	generics bool   // its version of Go has them
}

// instrumented is a file whose functions log that they run. Each piece of code stays on its line:
//
//	func Sum(m map[string]int) {        func Sum(m map[string]int) {_mutcone.Mark(&_mutcone1f[0], 0x9c…);
//		for k := range m {                  for k := range _mutcone.MarkLoop(&_mutcone1f[1], 0x51…, m).Over {
type instrumented struct {
	content []byte            // nil if the file has no function, or does not parse
	doubts  map[uint64]string // for each mark of chance, what it means for a test that comes to it
}

type insertion struct {
	at   int
	text string
}

type instrumenter struct {
	source
	lines      *token.File
	external   bool
	memory     string // the file's array, with an element for each mark
	marks      int
	chances    map[int]string // by offset
	insertions []insertion
	doubts     map[uint64]string
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text))
	return h.Sum64()
}

func instrument(s source) instrumented {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", s.content, parser.SkipObjectResolution)
	if err != nil {
		return instrumented{} // the build says what is wrong, if it needs the file
	}
	in := &instrumenter{source: s, lines: fset.File(file.FileStart), memory: fmt.Sprintf("%s%x", hookName, hash(path.Base(s.path))), doubts: map[uint64]string{}}
	in.chances = symbol.Chances(s.content)
	in.external = in.isTest() && strings.HasSuffix(file.Name.Name, "_test")
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			in.declaration(decl, symbol.Receiver(decl), decl.Name.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
					for i, value := range spec.Values {
						in.declaration(value, "", spec.Names[min(i, len(spec.Names)-1)].Name)
					}
				}
			}
		}
	}
	if in.marks == 0 {
		return instrumented{}
	}
	in.insert(file.Name.End(), fmt.Sprintf("; import %s %q", hookName, s.hook))
	slices.SortStableFunc(in.insertions, func(a, b insertion) int { return a.at - b.at })
	var out bytes.Buffer
	from := 0
	for _, i := range in.insertions {
		out.Write(s.content[from:i.at])
		out.WriteString(i.text)
		from = i.at
	}
	out.Write(s.content[from:])
	fmt.Fprintf(&out, "\nvar %s [%d]uint32\n", in.memory, in.marks)
	return instrumented{out.Bytes(), in.doubts}
}

func (in *instrumenter) isTest() bool { return strings.HasSuffix(in.path, "_test.go") }

func (in *instrumenter) insert(at token.Pos, text string) {
	in.insertions = append(in.insertions, insertion{in.lines.Offset(at), text})
}

// call returns the start of a call of the hook, up to the value that names the mark.
func (in *instrumenter) call(function string, value uint64) string {
	in.marks++
	return fmt.Sprintf("%s.%s(&%s[%d], %#x", hookName, function, in.memory, in.marks-1, value)
}

// declaration marks a function, or a variable's value. A function literal counts as the declaration that it stands in.
func (in *instrumenter) declaration(root ast.Node, receiver, name string) {
	function := uint64(graph.FunctionIn(path.Dir(in.path), in.external, receiver, name))
	ast.PreorderStack(root, nil, func(node ast.Node, around []ast.Node) bool {
		in.chance(node, around)
		switch n := node.(type) {
		case *ast.FuncDecl:
			if mark := "Mark"; n.Body != nil {
				if in.isTest() && receiver == "" && symbol.TargetKind(name) != "" && !symbol.IsTestMain(n) {
					mark = "MarkTest"
				}
				in.insert(n.Body.Lbrace+1, in.call(mark, function)+");")
			}
		case *ast.FuncLit:
			in.insert(n.Body.Lbrace+1, in.call("Mark", function)+");")
		case *ast.RangeStmt:
			if mayBeMap(n.X) && dependsOnOrder(n, around) {
				in.loop(n)
			}
		}
		return true
	})
}

// doubt returns the value that names a place where a test meets chance.
func (in *instrumenter) doubt(at ast.Node, what string) uint64 {
	text := fmt.Sprintf("it %s at %s:%d", what, in.path, in.lines.PositionFor(at.Pos(), false).Line)
	in.doubts[hash(text)] = strings.ToValidUTF8(text, "?")
	return hash(text)
}

// chance marks the statement that holds a node, if the node depends on chance. Outside any statement it is a variable's value,
// which the planner's graph answers for.
func (in *instrumenter) chance(node ast.Node, around []ast.Node) {
	what := in.chances[in.lines.Offset(node.Pos())]
	if isSharingSubtest(node, around) {
		what = "has parallel subtests that share a variable"
	}
	delete(in.chances, in.lines.Offset(node.Pos())) // several nodes may start there
	for inner, i := node, len(around)-1; what != "" && i >= 0; inner, i = around[i], i-1 {
		if isMarkable(inner, around[i]) {
			in.insert(inner.Pos(), in.call("MarkChance", in.doubt(node, what))+");")
			return
		}
	}
}

// isMarkable reports whether a statement can be put just before a node, and must run before it.
func isMarkable(node, parent ast.Node) bool {
	switch node.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return false
	}
	switch p := parent.(type) {
	case *ast.BlockStmt:
		return true
	case *ast.CaseClause:
		return node.Pos() > p.Colon
	case *ast.CommClause:
		return node.Pos() > p.Colon
	case *ast.LabeledStmt: // a goto would pass a mark before the label, and a break needs the label on its loop
		switch node.(type) {
		case *ast.Ident, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return false
		}
		return true
	}
	return false
}

func (in *instrumenter) loop(n *ast.RangeStmt) {
	// In "for i = range 10" the constant takes the type of i, which it would not as an argument.
	if !in.generics || n.Tok == token.ASSIGN && n.Value == nil {
		in.insert(n.Body.Lbrace+1, in.call("MarkChance", in.doubt(n, "may range over a map"))+");")
		return
	}
	in.insert(n.X.Pos(), " "+in.call("MarkLoop", in.doubt(n, "ranges over a map"))+", ")
	in.insert(n.X.End(), ").Over")
}

func mayBeMap(over ast.Expr) bool {
	switch e := ast.Unparen(over).(type) {
	case *ast.BasicLit, *ast.SliceExpr, *ast.BinaryExpr, *ast.FuncLit:
		return false
	case *ast.CompositeLit:
		_, isList := e.Type.(*ast.ArrayType)
		return !isList
	}
	return true
}
