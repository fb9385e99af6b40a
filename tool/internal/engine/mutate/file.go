package mutate

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// file is one source file, its mutants and the edits that instrument it.
type file struct {
	*unit
	Source
	tree        *ast.File
	lines       *token.File
	generated   bool
	directives  []directive
	usage       *usage
	sizes       map[types.Object]bool // the variables that only feed a capacity
	mutants     []*pb.Mutant
	firstMutant int // where those of the declaration being walked start
	edits       []edit
	tooDeep     token.Pos
	racing      bool     // the declaration being walked races the clock
	sharing     bool     // it writes state that outlasts a test
	lastWrite   struct { // what inSharedWrite found last, since a long statement has many sites
		ast.Node
		shared bool
	}
	comparisonSites map[ast.Node]uint32
	constantsIn     map[ast.Node]map[string]ast.Expr // a switch's cases or a map's keys, by value
}

// place is a node as a mutator sees it.
type place struct {
	*file
	node     ast.Node
	stack    []ast.Node // the node's ancestors, outermost first
	function string
	mutator  string
}

func (f *file) mutate() (err error) {
	f.generated = ast.IsGenerated(f.tree)
	if f.directives, err = f.parseDirectives(); err != nil {
		return err
	}
	f.usage, f.constantsIn = f.findUsage(), map[ast.Node]map[string]ast.Expr{}
	f.sizes, f.comparisonSites = f.findSizes(), map[ast.Node]uint32{}
	for _, decl := range f.tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Body != nil {
				f.walk(functionName(decl), decl, f.tree)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					f.walk(spec.Names[0].Name, spec, f.tree, decl)
				}
			}
		case *ast.BadDecl:
			f.walk("_", decl, f.tree)
		}
	}
	if f.tooDeep.IsValid() && !f.generated {
		return fmt.Errorf("%s:%d: the code is nested more than %d levels deep; leave the file out with --exclude", f.Path, f.line(f.tooDeep), maxDepth)
	}
	return nil
}

// walk shows each node of a declaration to each mutator.
func (f *file) walk(function string, decl ast.Node, stack ...ast.Node) {
	if f.Function != nil && !f.Function.MatchString(function) {
		return
	}
	// Declarations that share a name count occurrences together, so none of them can be skipped.
	line, inScope := f.firstInScope(decl.Pos(), decl.End())
	if !inScope && !repeatable(function) {
		return
	}
	f.racing, f.sharing = f.racesClock(decl), f.writesSharedState(decl)
	p := &place{file: f, function: function}
	if i := slices.IndexFunc(f.broken, func(pos token.Pos) bool { return decl.Pos() <= pos && pos <= decl.End() }); i >= 0 {
		if inScope {
			start := f.offset(decl.Pos())
			f.mutants = append(f.mutants, &pb.Mutant{
				Id: p.id("", ""), Mutator: "unreadable code", Function: function, Start: start, End: start, Line: line, Column: 1,
				Verdict: &pb.Verdict{Status: pb.Status_ERROR, Reason: fmt.Sprintf(
					"cannot read this declaration (%v); if it needs a newer Go, build mutcone with that Go", f.errors[i])},
			})
		}
		return
	}
	f.firstMutant = len(f.mutants)
	for _, last := range []bool{false, true} {
		walk(decl, stack, func(n ast.Node, stack []ast.Node) bool {
			if e, ok := n.(ast.Expr); ok && f.isType(e) {
				return false
			}
			p.node, p.stack = n, stack
			for _, m := range f.mutators {
				if m.last == last {
					p.mutator = m.name
					m.visit(p)
				}
			}
			return true
		})
	}
}

func (f *file) isType(e ast.Expr) bool {
	switch e.(type) {
	case *ast.ArrayType, *ast.StructType, *ast.FuncType, *ast.InterfaceType:
		return true
	}
	return f.info.Types[e].IsType()
}

func functionName(decl *ast.FuncDecl) string {
	if decl.Recv == nil || len(decl.Recv.List) == 0 {
		return decl.Name.Name
	}
	for n := range ast.Preorder(decl.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok {
			return id.Name + "." + decl.Name.Name
		}
	}
	return decl.Name.Name
}

func repeatable(function string) bool {
	return function == "init" || function == "_" || path.Ext(function) == "._"
}

// firstInScope returns the first line of the span that is to be mutated.
func (f *file) firstInScope(from, to token.Pos) (uint32, bool) {
	first, last := f.line(from), f.line(to)
	if len(f.Lines) == 0 {
		return first, true
	}
	i, _ := slices.BinarySearchFunc(f.Lines, first, func(r *pb.LineRange, line uint32) int { return int(r.Last) - int(line) })
	if i == len(f.Lines) || f.Lines[i].First > last {
		return 0, false
	}
	return max(first, f.Lines[i].First), true
}

// line disregards //line directives: scopes and reports speak of the file on disk.
func (f *file) line(pos token.Pos) uint32 { return uint32(f.lines.PositionFor(pos, false).Line) }

func (f *file) offset(pos token.Pos) uint32 { return uint32(f.lines.Offset(pos)) }

func (f *file) between(from, to token.Pos) string {
	return string(f.Content[f.offset(from):f.offset(to)])
}

func (f *file) text(n ast.Node) string { return f.between(n.Pos(), n.End()) }

// patched returns n's text with a fault inside it applied.
func (f *file) patched(n ast.Node, x fault) string {
	return f.between(n.Pos(), x.from) + x.text + f.between(x.to, n.End())
}

func (p *place) parent() ast.Node { return p.stack[len(p.stack)-1] }

// up returns the place of the node's parent.
func (p *place) up() *place {
	q := *p
	q.node, q.stack = p.parent(), p.stack[:len(p.stack)-1]
	return &q
}

// down returns the place of a child of the node, or p for the node itself.
func (p *place) down(child ast.Node) *place {
	if child == p.node {
		return p
	}
	q := *p
	q.node, q.stack = child, append(p.stack, p.node)
	return &q
}

// signature returns that of the innermost function around the node, or nil.
func (p *place) signature() *types.Signature {
	for _, n := range slices.Backward(p.stack) {
		var t types.Type
		switch n := n.(type) {
		case *ast.FuncLit:
			t = p.info.TypeOf(n)
		case *ast.FuncDecl:
			t = p.info.TypeOf(n.Name)
		default:
			continue
		}
		sig, _ := t.(*types.Signature)
		return sig
	}
	return nil
}
