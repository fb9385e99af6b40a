package roots

import (
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// Sources gives each required module's folder in the module cache, or "" if it has none.
type Sources map[string]string

// Sources resolves the requirements of the module in dir, or of the workspace that it is part of.
func (s *Set) Sources(dir string) Sources {
	members, replacements := []string{dir}, []*modfile.Replace(nil)
	if work, ok := s.workspaceOver(dir); ok && (path.Dir(work.file) == dir || s.WorkFile(dir) != "") {
		members, replacements = append(members, s.uses(work)...), work.syntax.Replace
	}
	versions := map[string]string{}
	for _, member := range members {
		if mod := s.modules[member]; mod != nil {
			for _, r := range mod.Require {
				if semver.Compare(r.Mod.Version, versions[r.Mod.Path]) > 0 {
					versions[r.Mod.Path] = r.Mod.Version
				}
			}
			replacements = slices.Concat(mod.Replace, replacements)
		}
	}
	sources := Sources{}
	for name, version := range versions {
		sources[name] = s.cached(module.Version{Path: name, Version: version})
	}
	for _, r := range replacements {
		if r.Old.Version == "" || r.Old.Version == versions[r.Old.Path] {
			sources[r.Old.Path] = s.cached(r.New)
		}
	}
	return sources
}

func (s *Set) cached(m module.Version) string {
	name, nameErr := module.EscapePath(m.Path)
	version, versionErr := module.EscapeVersion(m.Version)
	if nameErr != nil || versionErr != nil {
		return ""
	}
	return filepath.Join(s.place.modulesDir, name+"@"+version)
}

// Dir returns the folders of a package and of its module, or "" if the module has no folder in the cache.
func (s Sources) Dir(importPath string) (dir, module string) {
	for at := range Ancestors(importPath) {
		if source, ok := s[at]; ok && source != "" {
			return filepath.Join(source, importPath[len(at):]), source
		} else if ok {
			break
		}
	}
	return "", ""
}

// Files lists a package's Go files for every platform, without its tests. It lists none for a package that is not in the cache.
func (s Sources) Files(importPath string) (names []string) {
	dir, _ := s.Dir(importPath)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".go") && !strings.HasSuffix(file.Name(), "_test.go") {
			names = append(names, filepath.Join(dir, file.Name()))
		}
	}
	return names
}

// imports lists what a package imports on any platform, the standard library aside.
func (s Sources) imports(importPath string) (imports []string, found bool) {
	files := s.Files(importPath)
	for _, name := range files {
		syntax, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return nil, false
		}
		for _, spec := range syntax.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); syntax.Name.Name != "main" && !IsStandard(imported) {
				imports = append(imports, imported)
			}
		}
	}
	return imports, len(files) > 0
}

// Returning follows imports through the dependencies that themselves require one of the repository's modules.
type Returning struct {
	sources Sources
	imports map[string][]string
}

// Returning looks those dependencies up in the module cache, for the module in dir.
func (s *Set) Returning(dir string) Returning {
	r := Returning{s.Sources(dir), map[string][]string{}}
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
