package roots

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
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

// LostSums lists the modules that the module in dir requires, and whose checksums an edit of its go.sum has removed or altered.
// The go command then refuses to build them.
func (s *Set) LostSums(dir string, before, after []byte) (modules []string) {
	kept, lost := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(string(after)) {
		kept[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(string(before)) {
		if words := strings.Fields(line); len(words) == 3 && !kept[strings.TrimSpace(line)] {
			lost[words[0]+" "+strings.TrimSuffix(words[1], "/go.mod")] = true
		}
	}
	if mod := s.modules[dir]; mod != nil {
		for _, r := range mod.Require {
			if lost[r.Mod.Path+" "+r.Mod.Version] {
				modules = append(modules, r.Mod.Path)
			}
		}
	}
	return modules
}

// Upgrade finds the third-party packages that some changed modules can affect.
type Upgrade struct {
	changed []string
	sources Sources
	known   map[string]bool
}

// Upgrade prepares to follow imports as the module in dir resolves them.
func (s *Set) Upgrade(dir string, changed []string) *Upgrade {
	return &Upgrade{changed, s.Sources(dir), map[string]bool{}}
}

// Holds reports whether a package lies in a changed module.
func (u *Upgrade) Holds(importPath string) bool { return Within(u.changed, importPath) }

// Affects reports whether a third-party package lies in a changed module or imports one, on any platform.
// A package that is not in the module cache is taken to import them all.
func (u *Upgrade) Affects(importPath string) bool {
	affected, ok := u.known[importPath]
	if !ok {
		u.known[importPath] = true // stands if the imports form a cycle, as those of different platforms can
		imports, found := u.sources.imports(importPath)
		affected = u.Holds(importPath) || !found || slices.ContainsFunc(imports, u.Affects)
		u.known[importPath] = affected
	}
	return affected
}
