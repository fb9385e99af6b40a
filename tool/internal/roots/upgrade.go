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

// Compare says what differs between two versions of a go.mod or go.work file, comments and layout aside:
// the modules whose source is another, or else something that bears on all code.
func Compare(before, after []byte) (modules []string, all bool) {
	old, current := settings(before), settings(after)
	if old == nil || current == nil {
		return nil, true
	}
	both := maps.Clone(old)
	maps.Copy(both, current)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if !slices.Equal(old[name], current[name]) {
			if name == "" {
				return nil, true
			}
			modules = append(modules, name)
		}
	}
	return modules, false
}

// settings returns a file's lines by the module that they are about, which is "" for those about all code.
func settings(content []byte) map[string][]string {
	file, err := modfile.ParseLax("go.mod", trimMark(content), nil)
	if err != nil || content == nil {
		return nil
	}
	lines := map[string][]string{}
	add := func(words []string) {
		name := ""
		switch words[0] {
		case "retract", "tool":
			return
		case "require", "replace", "exclude":
			name = strings.Trim(words[min(1, len(words)-1)], `"`)
		}
		lines[name] = append(lines[name], strings.Join(words, " "))
		slices.Sort(lines[name])
	}
	for _, statement := range file.Syntax.Stmt {
		switch statement := statement.(type) {
		case *modfile.Line:
			add(statement.Token)
		case *modfile.LineBlock:
			for _, line := range statement.Line {
				add(slices.Concat(statement.Token, line.Token))
			}
		}
	}
	return lines
}

// Upgrade finds the third-party packages that some changed modules can affect.
type Upgrade struct {
	changed []string
	sources map[string]string // each required module's folder in the module cache; "" if it has none
	known   map[string]bool
}

// Upgrade prepares to follow imports as the module in dir resolves them.
func (s *Set) Upgrade(dir string, changed []string) *Upgrade {
	u := &Upgrade{changed: changed, sources: map[string]string{}, known: map[string]bool{}}
	// In a workspace another module may raise a version, so the copies named here may be the wrong ones.
	if mod := s.modules[dir]; mod != nil && !s.Workspace {
		for _, r := range mod.Require {
			u.sources[r.Mod.Path] = cached(r.Mod)
		}
		for _, r := range mod.Replace {
			if r.Old.Version == "" || u.sources[r.Old.Path] == cached(r.Old) {
				u.sources[r.Old.Path] = cached(r.New)
			}
		}
	}
	return u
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

// Holds reports whether a package lies in a changed module.
func (u *Upgrade) Holds(importPath string) bool {
	return slices.ContainsFunc(u.changed, func(m string) bool { _, ok := Below(m, importPath); return ok })
}

// Affects reports whether a third-party package lies in a changed module or imports one, on any platform.
// It reads the module cache, and takes a package that is not there to import them all.
func (u *Upgrade) Affects(importPath string) bool {
	affected, ok := u.known[importPath]
	if !ok {
		u.known[importPath] = true // stands if the imports form a cycle, as those of different platforms can
		affected = u.Holds(importPath) || u.importsChanged(importPath)
		u.known[importPath] = affected
	}
	return affected
}

func (u *Upgrade) importsChanged(importPath string) bool {
	dir := ""
	for at := range Ancestors(importPath) {
		if source, ok := u.sources[at]; ok {
			if source != "" {
				dir = filepath.Join(source, importPath[len(at):])
			}
			break
		}
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return true
	}
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".go") || strings.HasSuffix(file.Name(), "_test.go") {
			continue
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, file.Name()), nil, parser.ImportsOnly)
		if err != nil {
			return true
		}
		for _, spec := range syntax.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); syntax.Name.Name != "main" && !IsStandard(imported) && u.Affects(imported) {
				return true
			}
		}
	}
	return false
}
