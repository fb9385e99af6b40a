package cache

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// The log of what tests read starts with m.Run and sees no C code. This file makes up for that: it follows names from
// initialisers, init and TestMain through the repository's code, and judges by what they mention how far they may read.

var (
	// Of the standard library's names, those that may read a file or a variable. Any name of another module may.
	reading      = regexp.MustCompile(`File|Dir|Glob|Walk|Open|Load|[sS]tat$|[eE]nv|[lL]ink|CopyFS`)
	leaving      = []string{"os.Getwd", "os.Chdir", "path/filepath.Abs", "runtime.Caller", "runtime.Callers"}
	unbounded    = []string{"os.StartProcess", "os.Environ", "syscall.Environ", "os/exec.Command", "os/exec.CommandContext", "os/exec.Cmd"}
	parentFolder = regexp.MustCompile(`(^|[/\\])\.\.($|[/\\])`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)

// A name is a package's declaration, or with no package a method or field of any.
type name struct{ importPath, name string }

// mentions is what some code refers to.
type mentions struct {
	names                    []name
	strings                  []string
	reads, leaves, unbounded bool
}

// start is the name given to the code that runs ahead of the tests.
var start = name{name: "init"}

type earlyCode struct {
	root  string
	files map[string]map[name]*mentions
}

func newEarlyCode(root string) *earlyCode {
	return &earlyCode{root, map[string]map[name]*mentions{}}
}

type earlyReads struct {
	reach            pb.Basis_Reach
	files, variables []string
}

func (e *earlyCode) of(t *load.Tester) (r earlyReads) {
	all := e.reached(t)
	switch {
	case all.unbounded:
		r.reach = pb.Basis_EVERYTHING
	case all.reads && all.leaves:
		r.reach = pb.Basis_TREE_DATA
	case all.reads:
		r.reach = pb.Basis_FOLDER_DATA
	default:
		return r
	}
	// Any string may name a variable, and it or that variable's value a file beyond the reach.
	for _, text := range slices.Compact(slices.Sorted(slices.Values(all.strings))) {
		if value, set := os.LookupEnv(text); set || variableName.MatchString(text) {
			r.variables, text = append(r.variables, text), value
		}
		if !filepath.IsAbs(text) {
			text = filepath.Join(t.Dir, text)
		}
		switch info, err := os.Stat(text); {
		case err != nil || within(text, t.Dir):
		case within(text, e.root):
			r.reach = max(r.reach, pb.Basis_TREE_DATA)
		case info.Mode().IsRegular() && !sandbox.IsDevice(text):
			r.files = append(r.files, text)
		}
	}
	return r
}

// reached sums up all that the binary's early code can get to.
func (e *earlyCode) reached(t *load.Tester) (all mentions) {
	declared := map[name][]*mentions{}
	for _, p := range t.Main.Closure() {
		if len(p.CgoFiles) > 0 {
			all.reads, all.leaves = true, true
		}
		if !e.isOwn(p) || isTestMain(p) {
			continue
		}
		for _, file := range slices.Concat(p.GoFiles, p.CgoFiles) {
			for n, m := range e.parse(p, filepath.Join(p.Dir, file)) {
				declared[n] = append(declared[n], m)
			}
		}
	}
	for all.names = []name{start}; len(all.names) > 0; {
		n := all.names[0]
		all.names = all.names[1:]
		for _, m := range declared[n] {
			all.names, all.strings = append(all.names, m.names...), append(all.strings, m.strings...)
			all.reads, all.leaves, all.unbounded = all.reads || m.reads, all.leaves || m.leaves, all.unbounded || m.unbounded
		}
		delete(declared, n)
	}
	return all
}

func (e *earlyCode) isOwn(p *load.Package) bool {
	return p.Module != nil && p.Module.Dir != "" && within(p.Module.Dir, e.root)
}

func (e *earlyCode) parse(p *load.Package, path string) map[name]*mentions {
	if e.files[path] != nil {
		return e.files[path]
	}
	f := &earlyFile{earlyCode: e, homes: []string{plainPath(p)}, imports: map[string]*load.Package{}, declared: map[name]*mentions{}}
	e.files[path] = f.declared
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		f.of(start).unbounded = true
		return f.declared
	}
	for _, spec := range file.Imports {
		f.addImport(p, spec)
	}
	for _, decl := range file.Decls {
		f.declare(decl)
	}
	return f.declared
}

// plainPath is the import path as source code has it.
func plainPath(p *load.Package) string {
	path, _, _ := strings.Cut(p.ImportPath, " ")
	return path
}

type earlyFile struct {
	*earlyCode
	homes    []string // where a bare name may be declared: its own package, and those imported with a dot
	imports  map[string]*load.Package
	declared map[name]*mentions
	foreign  bool // a bare name may be of another module
}

func (f *earlyFile) of(n name) *mentions {
	if f.declared[n] == nil {
		f.declared[n] = &mentions{}
	}
	return f.declared[n]
}

func (f *earlyFile) addImport(p *load.Package, spec *ast.ImportSpec) {
	path, _ := strconv.Unquote(spec.Path.Value)
	i := slices.IndexFunc(p.Imports, func(imported *load.Package) bool { return plainPath(imported) == path })
	switch {
	case i < 0: // "C"
	case spec.Name == nil:
		f.imports[p.Imports[i].Name] = p.Imports[i]
	case spec.Name.Name == ".":
		f.homes, f.foreign = append(f.homes, path), f.foreign || !f.isOwn(p.Imports[i])
	case spec.Name.Name == "_": // It is there for what it does in init, such as loading .env.
		f.of(start).reads = f.of(start).reads || !p.Imports[i].Standard && !f.isOwn(p.Imports[i])
	default:
		f.imports[spec.Name.Name] = p.Imports[i]
	}
}

func (f *earlyFile) declare(decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		n := name{f.homes[0], decl.Name.Name}
		if decl.Recv != nil {
			n.importPath = ""
		} else if n.name == "init" || n.name == "TestMain" {
			n = start
		}
		if decl.Body != nil {
			f.scan(f.of(n), decl.Body)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok {
				f.declareValues(spec)
			}
		}
	}
}

func (f *earlyFile) declareValues(spec *ast.ValueSpec) {
	for _, value := range spec.Values {
		for _, ident := range spec.Names {
			f.scan(f.of(name{f.homes[0], ident.Name}), value)
		}
		// Only its calls run early; a function that it merely holds runs when its name is used.
		ast.Inspect(value, func(node ast.Node) bool {
			_, isCall := node.(*ast.CallExpr)
			if isCall {
				f.scan(f.of(start), node)
			}
			_, isFunction := node.(*ast.FuncLit)
			return !isCall && !isFunction
		})
	}
}

func (f *earlyFile) scan(m *mentions, root ast.Node) {
	ast.Inspect(root, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BasicLit:
			if text, err := strconv.Unquote(node.Value); err == nil && node.Kind == token.STRING && len(text) < 300 {
				m.strings, m.leaves = append(m.strings, text), m.leaves || parentFolder.MatchString(text)
			}
		case *ast.Ident:
			m.reads = m.reads || f.foreign && node.IsExported()
			for _, home := range f.homes {
				m.names = append(m.names, name{home, node.Name})
			}
		case *ast.SelectorExpr:
			f.scanSelector(m, node)
			f.scan(m, node.X)
			return false
		}
		return true
	})
}

func (f *earlyFile) scanSelector(m *mentions, node *ast.SelectorExpr) {
	var p *load.Package
	if x, ok := node.X.(*ast.Ident); ok {
		p = f.imports[x.Name]
	}
	switch selected := node.Sel.Name; {
	case p == nil: // such as template.New("").ParseFiles
		m.names, m.reads = append(m.names, name{"", selected}), m.reads || reading.MatchString(selected)
	case p.Standard:
		full := p.ImportPath + "." + selected
		m.reads = m.reads || reading.MatchString(selected)
		m.leaves = m.leaves || slices.Contains(leaving, full)
		m.unbounded = m.unbounded || slices.Contains(unbounded, full)
	case f.isOwn(p):
		// A variable may hide the import, so it may be a method too.
		m.names = append(m.names, name{plainPath(p), selected}, name{"", selected})
	default:
		m.reads = true
	}
}
