package load

import (
	gobuild "go/build"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// A pattern picks packages as the go command's do, but from any of the repository's modules.
type pattern struct {
	text    string
	dir     string // the folder before any wildcard, if it is a path
	build   *build // of that folder: a wildcard does not enter other builds
	matches *regexp.Regexp
}

func parsePattern(text, from string, modules []*module) pattern {
	p, name := pattern{text: text}, text
	if gobuild.IsLocalImport(filepath.ToSlash(text)) || filepath.IsAbs(text) {
		name = resolve(from, text)
		p.dir = name
		if fixed, _, wild := strings.Cut(name, "..."); wild {
			p.dir = filepath.Dir(fixed + "x")
		}
		if real, err := filepath.EvalSymlinks(p.dir); err == nil {
			name, p.dir = real+strings.TrimPrefix(name, p.dir), real
		}
		if m := moduleOf(modules, p.dir); m != nil {
			p.build = m.build
		}
	}
	expr := regexp.QuoteMeta(filepath.ToSlash(name))
	if prefix, ok := strings.CutSuffix(expr, `/\.\.\.`); ok {
		expr = prefix + `(/.*)?`
	}
	p.matches = regexp.MustCompile("^" + strings.ReplaceAll(expr, `\.\.\.`, ".*") + "$")
	return p
}

// mayMatch reports whether the module could hold a match.
func (p pattern) mayMatch(m *module) bool {
	switch fixed, _, _ := strings.Cut(p.text, "..."); {
	case p.dir == "":
		return strings.HasPrefix(m.path, fixed) || strings.HasPrefix(fixed, m.path)
	case p.build != nil:
		return m.build == p.build
	}
	return folder.Holds(p.dir, m.dir)
}

func (p pattern) match(pkg *Package) bool {
	if p.dir == "" {
		return p.matches.MatchString(pkg.ImportPath)
	}
	return (p.build == nil || p.build == pkg.build) && p.matches.MatchString(filepath.ToSlash(pkg.Dir))
}
