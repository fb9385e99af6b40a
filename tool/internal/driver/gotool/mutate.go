package gotool

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/gcexportdata"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/choice"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// subject is a mutated package.
type subject struct {
	*load.Package
	catalogue *pb.Catalogue
	rewritten map[string][]byte
}

// hookFolder is where a module gets package hook. Wildcards do not match it.
const hookFolder = "_mutcone"

// rerunFolder is where package rerun lies in that.
const rerunFolder = "rerun"

// planting turns the options that pick mutants into the mutate stage's.
func (o Options) planting() (mutate.Options, error) {
	planting, err := choice.Choice{Mutators: o.Mutators, Function: o.Function, Mutants: o.Mutants}.Options()
	planting.AllVariants, planting.IgnoreCalls = o.AllVariants, o.IgnoreCalls
	return planting, err
}

// plant returns the packages that have code to mutate, sorted by folder.
func plant(ctx context.Context, o Options, loaded *packages, planting mutate.Options, past *history) (subjects []*subject, err error) {
	wanted := wantedLines{scoped: o.Scope != nil, lines: map[string][]*pb.LineRange{}, keep: o.Keep}
	for _, p := range o.Scope.GetPackages() {
		for _, f := range p.Files {
			wanted.lines[f.Path] = f.Lines
		}
	}
	builds, choices := map[string]*checker{}, map[*subject]string{}
	for _, p := range loaded.Subjects {
		files := wanted.describe(p)
		if files == "" {
			continue
		}
		// This spells out all that picks a package's mutants, besides its code.
		choice := fmt.Sprintf("%q %q %q %q %t %s", o.Mutators, o.Mutants, o.IgnoreCalls, o.Function, o.AllVariants, files)
		s := &subject{Package: p, catalogue: past.catalogue(p, choice)}
		if subjects = append(subjects, s); s.catalogue != nil {
			continue
		}
		if builds[p.Go.Dir] == nil {
			builds[p.Go.Dir] = &checker{
				env: loaded.env, choice: planting, wanted: wanted, mutated: map[*load.Package]*subject{}, cpus: make(chan struct{}, o.Parallel),
			}
		}
		builds[p.Go.Dir].mutated[p], choices[s] = s, choice
	}
	for _, c := range builds {
		if err := c.run(ctx); err != nil {
			return nil, err
		}
	}
	for s, choice := range choices {
		past.noteCatalogue(s.Package, choice, s.catalogue)
	}
	return subjects, nil
}

// wantedLines says which code is up for mutation.
type wantedLines struct {
	scoped bool                       // only lines are
	lines  map[string][]*pb.LineRange // by path
	keep   func(path string) bool     // nil keeps all
}

func (w wantedLines) has(path string) bool {
	return (!w.scoped || len(w.lines[path]) > 0) && (w.keep == nil || w.keep(path))
}

// describe lists a package's wanted files and lines. It is empty if there are none.
func (w wantedLines) describe(p *load.Package) string {
	var text strings.Builder
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		if file := path.Join(p.Rel, name); w.has(file) {
			fmt.Fprintf(&text, " %q", file)
			for _, lines := range w.lines[file] {
				fmt.Fprint(&text, " ", lines.First, lines.Last)
			}
		}
	}
	return text.String()
}

// checker mutates the packages of one module or workspace. It takes their types from source, and so
// those of any package between two of them, so that nothing mutated is ever compiled as it stands.
type checker struct {
	env      gocmd.Env
	choice   mutate.Options
	wanted   wantedLines
	mutated  map[*load.Package]*subject // which it fills in
	source   map[*load.Package]func() (*types.Package, error)
	exported map[string]*types.Package
	cpus     chan struct{}
}

func (c *checker) run(ctx context.Context) error {
	c.source = map[*load.Package]func() (*types.Package, error){}
	seen := map[*load.Package]bool{}
	var needsSource func(p *load.Package) bool
	needsSource = func(p *load.Package) bool {
		if !seen[p] && !p.Standard {
			seen[p] = true
			needed := c.mutated[p] != nil
			for _, imported := range p.Imports {
				needed = needsSource(imported) || needed
			}
			if needed {
				c.source[p] = sync.OnceValues(func() (*types.Package, error) { return c.check(ctx, p) })
			}
		}
		return c.source[p] != nil
	}
	for p := range c.mutated {
		needsSource(p)
	}
	if err := c.readExports(ctx); err != nil {
		return err
	}
	var g errgroup.Group
	for _, check := range c.source {
		g.Go(func() error { _, err := check(); return err })
	}
	return g.Wait()
}

// readExports loads every compiled import before any check starts, since reading one adds to the others.
func (c *checker) readExports(ctx context.Context) error {
	c.exported = map[string]*types.Package{"unsafe": types.Unsafe}
	var paths []string
	var anyone *load.Package
	for anyone = range c.source {
		for _, imported := range anyone.Imports {
			if c.source[imported] == nil && imported.ImportPath != "unsafe" {
				paths = append(paths, imported.ImportPath)
			}
		}
	}
	if paths = slices.Compact(slices.Sorted(slices.Values(paths))); len(paths) == 0 {
		return nil
	}
	files, err := anyone.Go.Exports(ctx, paths)
	if err != nil {
		return err
	}
	fset := token.NewFileSet()
	for _, path := range paths {
		if err := readExport(files[path], path, fset, c.exported); err != nil {
			return fmt.Errorf("cannot read the types of %s as %s compiled it; build mutcone with that Go, or a later mutcone: %w", path, c.env.GOVERSION, err)
		}
	}
	return nil
}

func readExport(name, importPath string, fset *token.FileSet, into map[string]*types.Package) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	data := io.Reader(buffered)
	if start, _ := buffered.Peek(7); string(start) == "!<arch>" {
		data, err = gcexportdata.NewReader(data) //nolint:staticcheck // go list gives archives up to Go 1.27
	}
	if err == nil {
		_, err = gcexportdata.Read(data, fset, into, importPath)
	}
	return err
}

type imports map[string]*types.Package

func (i imports) Import(path string) (*types.Package, error) {
	if i[path] == nil {
		return nil, fmt.Errorf("no package %s", path)
	}
	return i[path], nil
}

func (c *checker) check(ctx context.Context, p *load.Package) (_ *types.Package, err error) {
	importer := imports{"unsafe": types.Unsafe}
	for _, imported := range p.Imports {
		if check := c.source[imported]; check == nil {
			importer[imported.ImportPath] = c.exported[imported.ImportPath]
		} else if importer[imported.ImportPath], err = check(); err != nil {
			return nil, err
		}
	}
	c.cpus <- struct{}{}
	defer func() { <-c.cpus }()
	defer timing.Span(ctx, "finding the mutants")()
	in := mutate.Input{
		ImportPath: p.ImportPath, GoVersion: "go" + cmp.Or(p.Module.GoVersion, "1.16"), GOARCH: c.env.GOARCH,
		Importer: importer, Hook: path.Join(p.Module.Path, hookFolder),
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		s := mutate.Source{Path: path.Join(p.Rel, name)}
		s.Mutable, s.Lines = c.mutated[p] != nil && c.wanted.has(s.Path), c.wanted.lines[s.Path]
		if s.Content, err = os.ReadFile(filepath.Join(p.Dir, name)); err != nil {
			return nil, err
		}
		in.Sources = append(in.Sources, s)
	}
	out, err := mutate.Package(in, c.choice)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if c.mutated[p] == nil {
		return out.Types, nil
	}
	if len(out.Errors) > 0 {
		if err := p.Go.Build(ctx, p.ImportPath); err != nil {
			return nil, fmt.Errorf("%s does not build: %w", p.ImportPath, err)
		}
	}
	c.mutated[p].catalogue, c.mutated[p].rewritten = out.Catalogue, out.Rewritten
	return out.Types, nil
}
