package roots

import (
	"cmp"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// sources gives each required module's folder in the module cache, or "" if it has none.
type sources map[string]string

func sourcesOf(mod *modfile.File) sources {
	if mod == nil {
		return nil
	}
	s := sources{}
	for _, r := range mod.Require {
		s[r.Mod.Path] = cached(r.Mod)
	}
	for _, r := range mod.Replace {
		if r.Old.Version == "" || s[r.Old.Path] == cached(r.Old) {
			s[r.Old.Path] = cached(r.New)
		}
	}
	return s
}

func cached(m module.Version) string {
	name, nameErr := module.EscapePath(m.Path)
	version, versionErr := module.EscapeVersion(m.Version)
	if nameErr != nil || versionErr != nil {
		return ""
	}
	gopath, _, _ := strings.Cut(build.Default.GOPATH, string(filepath.ListSeparator))
	return filepath.Join(cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), name+"@"+version)
}

// imports lists what a package imports on any platform, the standard library aside.
func (s sources) imports(importPath string) (imports []string, found bool) {
	dir := ""
	for at := range Ancestors(importPath) {
		if source, ok := s[at]; ok {
			if source != "" {
				dir = filepath.Join(source, importPath[len(at):])
			}
			break
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, false
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".go") || strings.HasSuffix(file.Name(), "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, file.Name()), nil, parser.ImportsOnly)
		if err != nil {
			return nil, false
		}
		for _, spec := range syntax.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); syntax.Name.Name != "main" && !IsStandard(imported) {
				imports = append(imports, imported)
			}
		}
	}
	return imports, true
}

// Returning follows imports through the dependencies that themselves require one of the repository's modules.
type Returning struct {
	sources sources
	imports map[string][]string
}

// Returning looks those dependencies up in the module cache, for the module in dir.
func (s *Set) Returning(dir string) Returning {
	r := Returning{sourcesOf(s.modules[dir]), map[string][]string{}}
	maps.DeleteFunc(r.sources, func(_, source string) bool { return source == "" || !s.requiresOwn(source) })
	return r
}

func (s *Set) requiresOwn(source string) bool {
	requires, ok := s.returns[source]
	if !ok {
		content, _ := os.ReadFile(filepath.Join(source, "go.mod")) // one that is not there cannot be followed
		for word := range strings.FieldsSeq(string(content)) {
			requires = requires || s.own[strings.Trim(word, `"`)]
		}
		s.returns[source] = requires
	}
	return requires
}

// From lists the packages that a third-party package leads to through such dependencies.
func (r Returning) From(importPath string) []string {
	if len(r.sources) == 0 {
		return nil
	}
	reached := []string{importPath}
	for i := 0; i < len(reached); i++ {
		imports, ok := r.imports[reached[i]]
		if !ok {
			imports, _ = r.sources.imports(reached[i])
			r.imports[reached[i]] = imports
		}
		for _, next := range imports {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return reached[1:]
}
