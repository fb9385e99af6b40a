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
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/gcexportdata"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// subject is a mutated package.
type subject struct {
	catalogue *pb.Catalogue
	rewritten map[string][]byte
}

// hookFolder is where a module gets package hook. Wildcards do not match it.
const hookFolder = "_mutcone"

// mutate fills r.subjects.
func (r *runner) mutate(ctx context.Context, choice mutate.Options) error {
	r.subjects = map[*load.Package]*subject{}
	lines := map[string][]*pb.LineRange{}
	for _, p := range r.Scope.GetPackages() {
		for _, f := range p.Files {
			lines[f.Path] = f.Lines
		}
	}
	builds := map[string]*checker{}
	for _, p := range r.graph.Subjects {
		if builds[p.Go.Dir] == nil {
			builds[p.Go.Dir] = &checker{runner: r, choice: choice, lines: lines, mutated: map[*load.Package]bool{}}
		}
		c := builds[p.Go.Dir]
		if slices.ContainsFunc(slices.Concat(p.GoFiles, p.CgoFiles), func(name string) bool { return c.mutable(path.Join(p.Rel, name)) }) && !c.recallCatalogue(p) {
			c.mutated[p] = true
		}
	}
	for _, c := range builds {
		if err := c.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// checker mutates the packages of one module or workspace. It takes their types from source, and so
// those of any package between two of them, so that nothing mutated is ever compiled as it stands.
type checker struct {
	*runner
	choice   mutate.Options
	lines    map[string][]*pb.LineRange
	mutated  map[*load.Package]bool
	source   map[*load.Package]func() (*types.Package, error)
	exported map[string]*types.Package
	cpus     chan struct{}
	mu       sync.Mutex // guards runner.subjects
}

func (c *checker) mutable(path string) bool {
	return (c.Scope == nil || len(c.lines[path]) > 0) && (c.Keep == nil || c.Keep(path))
}

func (c *checker) run(ctx context.Context) error {
	c.source, c.cpus = map[*load.Package]func() (*types.Package, error){}, make(chan struct{}, c.Parallel)
	seen := map[*load.Package]bool{}
	var needsSource func(p *load.Package) bool
	needsSource = func(p *load.Package) bool {
		if !seen[p] && !p.Standard {
			seen[p] = true
			needed := c.mutated[p]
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
	defer timing.Span(ctx, "mutate")()
	in := mutate.Input{
		ImportPath: p.ImportPath, GoVersion: "go" + cmp.Or(p.Module.GoVersion, "1.16"), GOARCH: c.env.GOARCH,
		Importer: importer, Hook: path.Join(p.Module.Path, hookFolder),
	}
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		s := mutate.Source{Path: path.Join(p.Rel, name)}
		s.Mutable, s.Lines = c.mutated[p] && c.mutable(s.Path), c.lines[s.Path]
		if s.Content, err = os.ReadFile(filepath.Join(p.Dir, name)); err != nil {
			return nil, err
		}
		in.Sources = append(in.Sources, s)
	}
	out, err := mutate.Package(in, c.choice)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if !c.mutated[p] {
		return out.Types, nil
	}
	if len(out.Errors) > 0 {
		if err := p.Go.Build(ctx, p.ImportPath); err != nil {
			return nil, fmt.Errorf("%s does not build: %w", p.ImportPath, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subjects[p] = &subject{out.Catalogue, out.Rewritten}
	if c.cache != nil {
		c.cache.Catalogued(p, c.choiceIn(p), out.Catalogue)
	}
	return out.Types, nil
}
