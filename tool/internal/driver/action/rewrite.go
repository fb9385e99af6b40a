package action

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
)

// Rewrite plants mutants in one package.
type Rewrite struct {
	ImportPath string   `json:"import_path"`
	Sources    []Source `json:"sources"`
	Exports
	Hook string `json:"hook"` // the import path of the run-time package

	GoVersion string   `json:"go_version"` // of the compiler, such as 1.26.2; empty means the newest
	GOOS      string   `json:"goos"`
	GOARCH    string   `json:"goarch"`
	Cgo       bool     `json:"cgo"`
	Tags      []string `json:"tags"`

	Planting
	Catalogue string `json:"catalogue"`
}

// Planting holds the settings that decide what is compiled.
type Planting struct {
	AllVariants bool     `json:"all_variants"`
	IgnoreCalls []string `json:"ignore_calls"`
}

// Source is a Go file of the package, or a folder of generated ones.
type Source struct {
	Path    string              `json:"path"`
	Output  string              `json:"output"` // empty if the file is compiled as it is
	Mutable bool                `json:"mutable"`
	Scope   JSON[*pb.FileScope] `json:"scope"` // null means every line
}

// Do writes the catalogue and each output.
func (r Rewrite) Do(context.Context) error {
	input := mutate.Input{
		ImportPath: r.ImportPath, GOARCH: r.GOARCH, Hook: r.Hook, Importer: r.importer(),
	}
	sources, err := expandFolders(r.Sources)
	if err != nil {
		return err
	}
	contents := map[string][]byte{}
	for _, source := range sources {
		content, err := source.read()
		if err != nil {
			return err
		}
		contents[source.Path] = content
		if r.compiles(source.Path, content) {
			input.Sources = append(input.Sources, mutate.Source{
				Path: source.Path, Content: content, Mutable: source.Mutable, Lines: source.Scope.Message.GetLines(),
			})
		}
	}

	output := &mutate.Output{Catalogue: &pb.Catalogue{ImportPath: r.ImportPath}}
	if len(input.Sources) > 0 {
		mutators, err := switchableMutators([]string{"all"})
		if err != nil {
			return err
		}
		if output, err = mutate.Package(input, mutate.Options{Mutators: mutators, AllVariants: r.AllVariants, IgnoreCalls: r.IgnoreCalls}); err != nil {
			return err
		}
	}
	for _, source := range sources {
		content, rewritten := output.Rewritten[source.Path]
		if !rewritten {
			content = contents[source.Path]
		}
		if err := source.write(content, r.GoVersion); err != nil {
			return err
		}
		// Listing the files without mutants too tells them from files that no target holds.
		switch {
		case !source.Mutable:
		case !slices.ContainsFunc(input.Sources, func(s mutate.Source) bool { return s.Path == source.Path }):
			output.Catalogue.Unbuilt = append(output.Catalogue.Unbuilt, source.Path)
		case !slices.ContainsFunc(output.Catalogue.Files, func(f *pb.File) bool { return f.Path == source.Path }):
			output.Catalogue.Files = append(output.Catalogue.Files, &pb.File{Path: source.Path})
		}
	}
	return write(r.Catalogue, output.Catalogue)
}

func expandFolders(sources []Source) ([]Source, error) {
	var files []Source
	for _, source := range sources {
		if info, err := os.Stat(source.Path); err != nil || !info.IsDir() {
			files = append(files, source)
			continue
		}
		entries, err := os.ReadDir(source.Path)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if isLibraryFile(entry.Name()) {
				files = append(files, Source{Path: source.Path + "/" + entry.Name()})
			}
		}
	}
	return files, nil
}

func isLibraryFile(name string) bool {
	return filepath.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")
}

func (s Source) read() ([]byte, error) {
	content, err := os.ReadFile(s.Path)
	if err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(content); s.Scope.Message != nil && !bytes.Equal(sum[:], s.Scope.Message.Sha256) {
		return nil, fmt.Errorf("%s has changed since the scope was written; run 'mutcone scope' again", s.Path)
	}
	return content, nil
}

// write names the original in a line directive, for the sake of runtime.Caller and of stack traces.
func (s Source) write(content []byte, goVersion string) error {
	if s.Output == "" {
		return nil
	}
	name := s.Path
	// From Go 1.27 on, the compiler resolves the name against the folder of the file that holds the directive.
	if goVersion == "" || version.Compare(version.Lang("go"+goVersion), "go1.27") >= 0 {
		relative, err := filepath.Rel(filepath.Dir(s.Output), s.Path)
		if err != nil {
			return err
		}
		name = filepath.ToSlash(relative)
	}
	directive := fmt.Appendf(nil, "//line %s:1:1\n", name)
	return os.WriteFile(s.Output, append(directive, bytes.TrimPrefix(content, []byte("\uFEFF"))...), 0o666)
}

// compiles applies the build constraints. A file whose header cannot be read stays in, for the type checker to explain.
func (r Rewrite) compiles(path string, content []byte) bool {
	constraints := build.Default
	constraints.GOOS, constraints.GOARCH, constraints.CgoEnabled, constraints.BuildTags = r.GOOS, r.GOARCH, r.Cgo, r.Tags
	if match, err := constraints.MatchFile(filepath.Split(path)); err == nil && !match {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, content, parser.ImportsOnly)
	return err != nil || r.Cgo || !slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool { return i.Path.Value == `"C"` })
}
