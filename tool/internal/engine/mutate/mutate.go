// Package mutate finds the mutants of a package and splices them all into its source, each behind a
// run-time switch. It reads only what it is given.
package mutate

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// Source is one non-test file that is part of the build.
type Source struct {
	Path    string // slash-separated and relative to the repository root
	Content []byte
	Mutable bool            // false: it only gives types, and counts work
	Lines   []*pb.LineRange // the lines to mutate; none means all
}

// Input is a package as the compiler would see it.
type Input struct {
	ImportPath string
	Sources    []Source
	GoVersion  string // the module's language version, such as "go1.16"; "" means the newest
	GOARCH     string
	Importer   types.Importer
	Hook       string // the import path under which package hook is built
}

// Options narrows the mutants. No option changes an id.
type Options struct {
	Mutators    []string // none means the defaults
	AllVariants bool
	IgnoreCalls []string
	Probes      bool // plant coverage probes in whole files too
	Function    *regexp.Regexp
	Keep        func(id string) bool // nil keeps all
}

// Output is the catalogue, and the files to compile in place of the originals.
type Output struct {
	Catalogue *pb.Catalogue
	Rewritten map[string][]byte // by Source.Path; empty if no mutant has a switch
	Types     *types.Package
	// Errors is what the parser and type checker objected to. A declaration in scope that holds
	// one gets a single mutant with an ERROR verdict; the compiler has the last word on the rest.
	Errors []error
}

// unit is a type-checked package and what has been found in it so far.
type unit struct {
	Input
	Options
	mutators      []mutator
	fset          *token.FileSet
	pkg           *types.Package
	info          *types.Info
	errors        []error
	broken        []token.Pos
	seen          map[string]int // occurrences, for ids
	ruleFor       map[string]noiseRule
	sites         uint32
	bodies        map[types.Object]*ast.FuncDecl
	wrappers      map[types.Object]bool // whether each function that was asked about only logs
	variableTypes map[types.Type]bool
	ticks         uint64
}

// Package mutates one package.
func Package(in Input, opts Options) (*Output, error) {
	chosen, err := choose(opts.Mutators)
	if err != nil {
		return nil, err
	}
	u := &unit{Input: in, Options: opts, mutators: chosen, fset: token.NewFileSet(), seen: map[string]int{}, ruleFor: map[string]noiseRule{}}
	files := u.check()
	u.bodies, u.wrappers = u.findBodies(files), map[types.Object]bool{}
	out := &Output{Catalogue: &pb.Catalogue{ImportPath: in.ImportPath}, Rewritten: map[string][]byte{}, Types: u.pkg, Errors: u.errors}
	for _, f := range files {
		if !f.Mutable {
			continue
		}
		if err := f.mutate(); err != nil {
			return nil, err
		}
		if len(f.mutants) > 0 {
			slices.SortStableFunc(f.mutants, func(a, b *pb.Mutant) int { return cmp.Compare(a.Start, b.Start) })
			out.Catalogue.Files = append(out.Catalogue.Files, &pb.File{
				Path: f.Path, ImportPath: in.ImportPath, Source: f.Content, Mutants: f.mutants, Lines: f.Lines,
			})
		}
	}
	if u.sites > hook.MaxSites {
		return nil, fmt.Errorf("%s has %d places to mutate, above the limit of %d; exclude some of its files", in.ImportPath, u.sites, hook.MaxSites)
	}
	if out.Catalogue.Sites = u.sites; u.sites == 0 {
		return out, nil
	}
	for _, f := range files {
		if src := f.instrument(); src != nil {
			out.Rewritten[f.Path] = src
		}
	}
	return out, nil
}

// check parses and type-checks the sources, and returns them sorted by path.
func (u *unit) check() []*file {
	sources := slices.SortedFunc(slices.Values(u.Sources), func(a, b Source) int { return cmp.Compare(a.Path, b.Path) })
	var files []*file
	var trees []*ast.File
	cgo, mutable := false, false
	for _, s := range sources {
		tree, err := parser.ParseFile(u.fset, s.Path, s.Content, parser.ParseComments|parser.SkipObjectResolution|parser.AllErrors)
		f := &file{unit: u, Source: s, tree: tree, lines: u.fset.File(tree.FileStart)}
		if list := (scanner.ErrorList{}); errors.As(err, &list) {
			for _, e := range list {
				u.errors, u.broken = append(u.errors, e), append(u.broken, f.lines.Pos(e.Pos.Offset))
			}
		}
		cgo = cgo || slices.ContainsFunc(tree.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == `"C"` })
		mutable = mutable || s.Mutable
		files, trees = append(files, f), append(trees, tree)
	}
	u.info = &types.Info{
		Types:     map[ast.Expr]types.TypeAndValue{},
		Defs:      map[*ast.Ident]types.Object{},
		Uses:      map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{},
	}
	config := types.Config{
		Importer:         u.Importer,
		Sizes:            types.SizesFor("gc", u.GOARCH),
		FakeImportC:      true,
		IgnoreFuncBodies: !mutable,
		Error: func(err error) {
			// What comes from C has no type here, which upsets the checker in ways that mean nothing.
			if e := (types.Error{}); errors.As(err, &e) && !cgo {
				u.errors, u.broken = append(u.errors, e), append(u.broken, e.Pos)
			}
		},
	}
	u.pkg, _ = config.Check(u.ImportPath, u.fset, trees, u.info) // config.Error has heard of every error
	return files
}

// Apply returns source with one mutant applied as a plain patch.
func Apply(source []byte, m *pb.Mutant) []byte {
	return slices.Concat(source[:m.Start], []byte(m.Replacement), source[m.End:])
}
