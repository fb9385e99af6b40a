package graph

import (
	"bytes"
	"cmp"
	"context"
	"go/build"
	"go/token"
	"go/version"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// readLibrary analyses the files of a third-party package, as if they lay in a folder named by its import path.
// It returns none if one cannot be read.
func (g *Graph) readLibrary(importPath string, names []string) []*file {
	var texts []git.Text
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			return nil
		}
		texts = append(texts, git.Text{Path: importPath + "/" + filepath.Base(name), Content: content})
	}
	held := g.from.Holding(texts)
	// All the content is in memory, so there is nothing to wait for and nothing to fail.
	files, _ := g.read(context.Background(), held, slices.DeleteFunc(held.Files, func(f git.Entry) bool { return !isSource(f) }))
	return files
}

func (g *Graph) newLibrary(importPath string, names []string) *Package {
	p := g.newPackage(importPath, importPath)
	p.foreign, p.hidden, p.files = true, true, g.readLibrary(importPath, names)
	return p
}

// withSource resolves an import, and reads the package behind it if the options say where third-party code is.
func (g *Graph) withSource(importPath string) *imported {
	i := g.resolve(importPath)
	if g.options.Libraries != nil && i.origin != standard && i.packages == nil {
		i.packages = []*Package{g.newLibrary(importPath, g.options.Libraries(importPath))}
	}
	return i
}

// OnlyFor says that the plans need hold for one build only, as those with a recording do. Third-party code is then read as that build has it.
func (g *Graph) OnlyFor(platform *build.Context) { g.recorded = platform }

// A difference is what the users of a third-party package can notice of an upgrade.
type difference struct {
	whole bool              // something differs that acts on start, or the two versions cannot be compared
	names map[string]string // each exported name that is affected, with the declaration that changed
	pkg   *Package
}

// compareLibraries follows an upgrade from the declarations that differ to the packages in used, through all the third-party code between.
// A type stands for its methods, since code that has a value of it has it from something that names it.
func (g *Graph) compareLibraries(ctx context.Context, base *snapshot.Snapshot, module string, follow *roots.Upgrade, used []string) (map[string]*difference, error) {
	old, err := roots.Find(ctx, base, g.cache, nil)
	if err != nil {
		return nil, err
	}
	old.Settle(g.place)
	before, after := old.Sources(module), g.roots.Sources(module)

	libraries := &Graph{options: Options{Platform: cmp.Or(g.options.Platform, g.recorded)}, from: g.from, cache: g.cache, roots: roots.Parse(nil), imports: map[string]*imported{}}
	differences := map[string]*difference{}
	for i := 0; i < len(used); i++ {
		if differences[used[i]] != nil {
			continue
		}
		p := libraries.newLibrary(used[i], after.Files(used[i]))
		libraries.Packages, differences[used[i]] = append(libraries.Packages, p), &difference{names: map[string]string{}, pkg: p}
		p.knowAs(used[i])
		p.files = slices.DeleteFunc(p.files, isProgram)
		for _, f := range p.files {
			for _, importPath := range symbol.Imports(f.outline) {
				if !roots.IsStandard(importPath) && follow.Affects(importPath) {
					used = append(used, importPath)
				}
			}
		}
	}
	libraries.link()

	var seeds []seed
	for _, p := range libraries.Packages {
		seeds = append(seeds, p.compareVersions(before, after)...)
	}
	for _, at := range libraries.search(seeds, byVisibility) {
		switch node, d := at.node, differences[at.node.pkg.ImportPath]; {
		case node.symbol == nil:
			d.whole = true
		case node.symbol.GetKind() != pb.Symbol_METHOD && token.IsExported(node.symbol.GetName()):
			d.names[node.symbol.GetName()] = cmp.Or(d.names[node.symbol.GetName()], at.seed.node.String())
		}
	}
	return differences, ctx.Err()
}

// isProgram recognises a file such as a generator, which lies beside a library's own.
func isProgram(f *file) bool { return f.outline.GetPackageName() == "main" }

// compareVersions seeds what differs in a third-party package between two sets of versions.
func (p *Package) compareVersions(before, after roots.Sources) (seeds []seed) {
	whole := []seed{{node: p.start[library], rule: RuleDependency}}
	oldDir, oldModule := before.Dir(p.ImportPath)
	newDir, newModule := after.Dir(p.ImportPath)
	// C may include any file of its module, but it can use only the Go code that is exported to it.
	cgo := slices.ContainsFunc(p.files, func(f *file) bool { return f.imports("C") })
	if cgo && !slices.ContainsFunc(after.Files(p.ImportPath), exportsToC) {
		p.followers = slices.DeleteFunc(p.followers, func(e edge) bool { return e.rule == RuleCgo })
	}
	newNative := nativeFiles(newDir, false)
	for name, content := range newNative {
		if platform := p.graph.options.Platform; path.Ext(name) == ".s" && (platform == nil || matches(*platform, name, "")) {
			p.addAssembly(namesIn(content))
		}
	}
	if len(p.files) == 0 {
		return whole
	} else if oldDir == newDir {
		return nil
	}
	oldFiles := slices.DeleteFunc(p.graph.readLibrary(p.ImportPath, before.Files(p.ImportPath)), isProgram)
	if len(oldFiles) == 0 || renamed(oldFiles, p) || sharesLoopVariables(oldModule) != sharesLoopVariables(newModule) ||
		!maps.EqualFunc(nativeFiles(oldDir, false), newNative, bytes.Equal) ||
		cgo && !maps.EqualFunc(nativeFiles(oldModule, true), nativeFiles(newModule, true), bytes.Equal) {
		return whole
	}
	paths := map[string]bool{}
	for _, f := range slices.Concat(oldFiles, p.files) {
		paths[f.Path] = true
	}
	for _, m := range p.moves(oldFiles, paths) {
		if m.to.origin != standard && !roots.Within(transparent, m.to.path) || slices.Contains(registering, m.to.path) {
			return whole
		}
	}
	for _, node := range p.load().nodes {
		if len(node.symbol.GetEmbeds()) > 0 {
			seeds = append(seeds, seed{node: node, rule: RuleEmbed})
		}
	}
	return append(seeds, p.compare(oldFiles, paths, map[*Node]edit{})...)
}

// nativeFiles returns the assembly and C in a folder, by name. With headers it returns all but the assembly, at any depth.
func nativeFiles(dir string, headers bool) map[string][]byte {
	files := map[string][]byte{}
	if dir == "" {
		return files
	}
	tree := os.DirFS(dir)
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read counts as missing
		if err != nil || entry.IsDir() && name != "." && !headers {
			return fs.SkipDir
		}
		if nativeSource.MatchString(name) && (!headers || path.Ext(name) != ".s") {
			files[name], _ = fs.ReadFile(tree, name)
		}
		return nil
	})
	return files
}

func exportsToC(name string) bool {
	content, err := os.ReadFile(name)
	return err != nil || bytes.Contains(content, []byte("\n//export "))
}

// sharesLoopVariables reports whether a module is from before the one change of the language that gave old code a new meaning.
func sharesLoopVariables(dir string) bool {
	content, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return version.Compare(roots.Language(roots.ParseModule(content)), "go1.22") < 0
}

// usersOfDifferences seeds the package's declarations that use an affected name of a third-party package.
func (p *Package) usersOfDifferences(differences map[string]*difference) (seeds []seed) {
	for _, f := range p.files {
		for as, importPath := range symbol.Imports(f.outline) {
			d := differences[importPath]
			if d == nil || len(d.names) == 0 || len(d.pkg.files) == 0 {
				continue
			}
			prefix := cmp.Or(as, d.pkg.files[0].outline.GetPackageName(), path.Base(importPath)) + "."
			for _, node := range p.declaredIn(f.Path) {
				for ref := range symbol.Words(node.symbol.GetRefs()) {
					name, qualified := strings.CutPrefix(ref, prefix)
					if as == "." {
						name, _, _ = strings.Cut(strings.TrimPrefix(ref, ":"), ".")
					}
					if cause := d.names[name]; cause != "" && (qualified || as == ".") {
						seeds = append(seeds, seed{node, RuleDependency, cause})
						break
					}
				}
			}
		}
	}
	return seeds
}
