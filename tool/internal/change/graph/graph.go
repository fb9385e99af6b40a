// Package graph follows a change backwards through a snapshot's declarations, to the tests that can reach it.
//
// Only the outlines of files are decoded up front. A package's declarations are decoded when a search arrives there,
// so the cost of a search follows the size of its cone, not that of the repository.
package graph

import (
	"context"
	"go/build"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// Options says how to read a snapshot.
type Options struct {
	SourceRoots []string       // each DIR or DIR=PREFIX
	External    []string       // import paths, with what lies below them, that are third-party though no module provides them
	Platform    *build.Context // nil takes the files of every platform and tag
	// NoGuesses turns off the rules that select a test with nothing to tie it to the change. A cone may then miss tests.
	NoGuesses bool
	// Libraries, if set, names the Go files of a third-party package, so that Profile can follow a test into it.
	Libraries func(importPath string) []string
}

// Graph is the Go code of one snapshot.
type Graph struct {
	// Packages is sorted by folder.
	Packages []*Package
	// Gaps lists where there may be tests that the graph lacks.
	Gaps []*pb.DiscoveryGap

	options Options
	from    *snapshot.Snapshot
	cache   *blobcache.Cache
	roots   *roots.Set
	place   roots.Place
	byDir   map[string]*Package
	imports map[string]*imported
	given   []seed // what declared edges add to every search
	watches []watch
	// connected says that the user has declared an edge.
	connected bool
	recorded  *build.Context // see OnlyFor
}

// side tells a package's own code from its tests.
type side int

const (
	library side = iota
	tests
)

var sides = [...]side{library, tests}

// Package is the Go files of one folder.
type Package struct {
	Dir, ImportPath string
	// Module is the folder that the go command must run in.
	Module string

	graph     *Graph
	files     []*file
	hidden    bool // ./... passes over it
	imports   [2][]*imported
	knownAs   []*imported
	start     [2]*Node // what runs before any test in a program that links the package, and in its own test binary
	followers []edge   // taken from any declaration of the library side
	native    bool     // it has cgo or assembly
	assembly  []string // the sorted names by which its assembly may use its Go code
	foreign   bool     // it is third-party
	open      bool     // it may call any exported method
	index     *index   // nil until a search needs it
	scans     int
}

// file is a Go source file.
type file struct {
	git.Entry
	side    side
	outline *pb.Outline
	symbols []byte      // an encoded pb.Symbols
	decoded *pb.Symbols // in its place, for a file that does not come from the cache
}

// external reports whether the file is in the _test package beside the one under test.
func (f *file) external() bool {
	return f.side == tests && strings.HasSuffix(f.outline.GetPackageName(), "_test")
}

// IsGo reports whether a path names a Go source file.
func IsGo(name string) bool { return strings.HasSuffix(name, ".go") }

func sideOf(name string) side {
	if strings.HasSuffix(name, "_test.go") {
		return tests
	}
	return library
}

func isSource(entry git.Entry) bool {
	return entry.ID != "" && entry.Kind == git.Regular && IsGo(entry.Path) && !roots.IsHidden(path.Base(entry.Path))
}

// Load reads the outline of every Go file in a snapshot's source roots.
func Load(ctx context.Context, from *snapshot.Snapshot, cache *blobcache.Cache, place roots.Place, options Options) (*Graph, error) {
	set, err := roots.Find(ctx, from, cache, options.SourceRoots)
	if err != nil {
		return nil, err
	}
	set.Settle(place)
	g := &Graph{options: options, from: from, cache: cache, roots: set, place: place, byDir: map[string]*Package{}, imports: map[string]*imported{}}
	sources := make([]git.Entry, 0, len(from.Files))
	var assembly []git.Entry
	for _, entry := range from.Files {
		switch {
		case isSource(entry) && g.folder(dirOf(entry.Path)) != nil:
			sources = append(sources, entry)
		case strings.HasSuffix(entry.Path, ".s"):
			assembly = append(assembly, entry)
		case sideOf(entry.Path) == tests:
			g.noteStray(entry)
		}
	}
	files, err := g.read(ctx, from, sources)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		p := g.byDir[dirOf(f.Path)]
		if p.files = append(p.files, f); len(p.files) == 1 {
			g.Packages = append(g.Packages, p)
		}
	}
	slices.SortFunc(g.Packages, func(a, b *Package) int { return strings.Compare(a.Dir, b.Dir) })
	for _, p := range g.Packages {
		for root := range set.Around(p.Dir) {
			p.knowAs(root.ImportPath(p.Dir))
		}
	}
	g.link()
	if err := g.linkAssembly(ctx, assembly); err != nil {
		return nil, err
	}
	slices.SortStableFunc(g.Gaps, func(a, b *pb.DiscoveryGap) int { return strings.Compare(a.GetPath(), b.GetPath()) })
	return g, nil
}

// dirOf is path.Dir for a path that is already clean.
func dirOf(name string) string {
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 {
		return name[:slash]
	}
	return "."
}

// folder returns the package that a folder holds or would hold, or nil outside the source roots.
func (g *Graph) folder(dir string) *Package {
	p, ok := g.byDir[dir]
	if ok {
		return p
	}
	if root, ok := g.roots.Of(dir); ok {
		p = g.newPackage(dir, root.ImportPath(dir))
		p.hidden = g.roots.Hidden(dir) || strings.Contains("/"+dir+"/", "/testdata/")
	}
	g.byDir[dir] = p
	return p
}

func (g *Graph) newPackage(dir, importPath string) *Package {
	p := &Package{Dir: dir, ImportPath: importPath, Module: g.roots.Module(dir), graph: g}
	for _, s := range sides {
		p.start[s] = &Node{pkg: p, side: s}
	}
	return p
}

// packageIn returns the package in a folder, or nil if there is none.
func (g *Graph) packageIn(dir string) *Package {
	if p := g.byDir[dir]; p != nil && len(p.files) > 0 {
		return p
	}
	return nil
}

// noteStray records a test file that belongs to no package, unless no runner would take it.
func (g *Graph) noteStray(entry git.Entry) {
	if slices.ContainsFunc(strings.Split(entry.Path, "/"), func(name string) bool { return roots.IsHidden(name) || name == "vendor" }) {
		return
	}
	if entry.Kind == git.Symlink {
		g.Gaps = append(g.Gaps, &pb.DiscoveryGap{Path: entry.Path, Why: "it links to a file outside the repository; copy the file in"})
	} else if len(g.options.SourceRoots) == 0 {
		g.Gaps = append(g.Gaps, &pb.DiscoveryGap{Path: entry.Path, Why: "it is in no source root; add a go.mod, or pass --source-root DIR=IMPORTPREFIX"})
	}
}

var analyses = [2]blobcache.Analysis{library: analysis('g', false), tests: analysis('t', true)}

func analysis(kind byte, test bool) blobcache.Analysis {
	return blobcache.Analysis{Kind: kind, Run: func(content []byte) (value blobcache.Value, err error) {
		outline, symbols := symbol.Parse(content, test)
		if value.Head, err = proto.Marshal(outline); err == nil {
			value.Body, err = proto.Marshal(symbols)
		}
		return value, err
	}}
}

// read returns those of the files that a build can include.
func (g *Graph) read(ctx context.Context, from *snapshot.Snapshot, entries []git.Entry) ([]*file, error) {
	values, err := g.cache.Analyze(ctx, from, entries, func(name string) blobcache.Analysis { return analyses[sideOf(name)] })
	if err != nil {
		return nil, err
	}
	files, store, outlines := make([]*file, len(entries)), make([]file, len(entries)), make([]pb.Outline, len(entries))
	var group errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() error {
			for i := worker * len(files) / workers; i < (worker+1)*len(files)/workers; i++ {
				if err := proto.Unmarshal(values[i].Head, &outlines[i]); err != nil {
					return err
				}
				store[i] = file{Entry: entries[i], side: sideOf(entries[i].Path), outline: &outlines[i], symbols: values[i].Body}
				files[i] = &store[i]
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(f *file) bool { return !f.builds(g.options.Platform) }), nil
}

// Targets returns the names of the package's tests, fuzz targets, examples and benchmarks, sorted.
func (p *Package) Targets() []string {
	var names []string
	for _, f := range p.files {
		if !p.hidden {
			names = slices.AppendSeq(names, symbol.Words(f.outline.GetTargets()))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasTests reports whether go test ./... would build a test binary for the package.
func (p *Package) HasTests() bool {
	return !p.hidden && slices.ContainsFunc(p.files, func(f *file) bool { return f.side == tests })
}

// PackageIn returns the package in a folder, or nil if there is none.
func (g *Graph) PackageIn(dir string) *Package { return g.packageIn(dir) }

// Roots returns the modules and workspaces of the graph's snapshot.
func (g *Graph) Roots() *roots.Set { return g.roots }

// OutsideWorkspace reports whether the package's module lies under a go.work that does not use it.
func (p *Package) OutsideWorkspace() bool { return p.graph.roots.OutsideWorkspace(p.Module) }
