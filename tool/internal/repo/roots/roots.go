// Package roots maps folders to import paths, and tells the repository's own code from that of others.
package roots

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// Root is a folder whose packages have import paths that start with Prefix.
type Root struct {
	Dir, Prefix string
}

// Set holds a snapshot's source roots.
type Set struct {
	// Workspace says that a go.work file lets modules decide each other's dependencies.
	Workspace bool

	place      Place
	prefixes   map[string][]string // by folder; the first names its packages, the others are aliases
	modules    map[string]*modfile.File
	workspaces map[string]workspace // by the folder at and below which the go command finds it
	required   map[string]bool
	own        map[string]bool // the prefixes of the roots that have files
	returns    map[string]bool // by folder in the module cache: whether that module requires one of those
}

var gazellePrefix = regexp.MustCompile(`(?m)^\s*#\s*gazelle:prefix[ \t]+(\S+)`)

var buildFile = blobcache.Analysis{Kind: 'b', Run: func(content []byte) (blobcache.Value, error) {
	if match := gazellePrefix.FindSubmatch(trimMark(content)); match != nil {
		return blobcache.Value{Head: match[1]}, nil
	}
	return blobcache.Value{}, nil
}}

func trimMark(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\ufeff")) }

// Defines reports whether a file can make its folder a root.
func Defines(name string) bool {
	base := name[strings.LastIndexByte(name, '/')+1:]
	return base == "go.mod" || base == "go.work" || base == "BUILD" || base == "BUILD.bazel"
}

// Find collects the roots that go.mod files and Gazelle prefixes declare, and adds those given, each as DIR or DIR=PREFIX.
func Find(ctx context.Context, from *snapshot.Snapshot, cache *blobcache.Cache, given []string) (*Set, error) {
	var files []git.Entry
	for _, file := range from.Files {
		if file.Kind == git.Regular && Defines(file.Path) {
			files = append(files, file)
		}
	}
	values, err := cache.Analyze(ctx, from, files, func(name string) blobcache.Analysis {
		if strings.HasPrefix(path.Base(name), "BUILD") {
			return buildFile
		}
		return blobcache.Verbatim
	})
	if err != nil {
		return nil, err
	}
	contents := make(map[string][]byte, len(files))
	for i, file := range files {
		contents[file.Path] = values[i].Head
	}
	s := Parse(contents)
	for _, text := range given {
		if err := s.addGiven(from, text); err != nil {
			return nil, err
		}
	}
	for dir, prefixes := range s.prefixes {
		for _, prefix := range prefixes {
			s.own[prefix] = s.own[prefix] || len(from.Under(dir)) > 0
		}
	}
	return s, nil
}

// Parse returns the roots that some files declare, by their paths: go.mod and go.work files, and of a BUILD file its Gazelle prefix.
func Parse(files map[string][]byte) *Set {
	s := &Set{
		prefixes: map[string][]string{}, modules: map[string]*modfile.File{}, workspaces: map[string]workspace{},
		required: map[string]bool{}, own: map[string]bool{}, returns: map[string]bool{},
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch dir, content := path.Dir(name), trimMark(files[name]); path.Base(name) {
		case "go.mod":
			s.addModule(dir, content)
		case "go.work":
			s.addWorkspace(dir, name, content)
		default:
			if len(content) > 0 {
				s.prefixes[dir] = append(s.prefixes[dir], string(content))
			}
		}
	}
	return s
}

// ParseModule reads a go.mod file, or returns nil. A directive that is newer than mutcone is passed over.
func ParseModule(content []byte) *modfile.File {
	mod, err := modfile.Parse("go.mod", trimMark(content), nil)
	if err != nil {
		mod, err = modfile.ParseLax("go.mod", trimMark(content), nil)
	}
	if err != nil || mod.Module == nil {
		return nil
	}
	return mod
}

func (s *Set) addModule(dir string, content []byte) {
	if prefix := modfile.ModulePath(content); prefix != "" {
		s.prefixes[dir] = slices.Insert(s.prefixes[dir], 0, prefix)
	}
	mod := ParseModule(content)
	if s.modules[dir] = mod; mod != nil {
		for _, r := range mod.Require {
			s.required[r.Mod.Path] = true
		}
		s.addReplacements(dir, mod.Replace)
	}
}

func (s *Set) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		if r.New.Version != "" {
			continue
		}
		if target := s.resolve(dir, r.New.Path); !slices.Contains(s.prefixes[target], r.Old.Path) {
			s.prefixes[target] = append(s.prefixes[target], r.Old.Path)
		}
	}
}

// ErrBadRoot marks a given root that cannot be used.
var ErrBadRoot = errors.New("source root")

func (s *Set) addGiven(from *snapshot.Snapshot, text string) error {
	dir, prefix, named := strings.Cut(text, "=")
	if dir = path.Clean(strings.ReplaceAll(dir, `\`, "/")); len(from.Under(dir)) == 0 {
		return fmt.Errorf("%w %q holds no files; give a folder relative to the repository root", ErrBadRoot, text)
	}
	if root, ok := s.Of(dir); ok && !named {
		prefix = root.ImportPath(dir)
	}
	s.prefixes[dir] = slices.Insert(s.prefixes[dir], 0, strings.TrimSuffix(prefix, "/"))
	return nil
}

// Ancestors yields a folder and each one above it, up to ".".
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && at != "."; {
			if slash := strings.LastIndexByte(at, '/'); slash > 0 {
				at = at[:slash]
			} else {
				at = "."
			}
		}
	}
}

// Below returns the rest of a path that is dir or lies below it. Both may be folders, or both import paths.
func Below(dir, name string) (rest string, ok bool) {
	switch {
	case dir == name:
		return "", true
	case dir == "." || dir == "":
		return name, true
	case len(name) > len(dir) && name[len(dir)] == '/' && strings.HasPrefix(name, dir):
		return name[len(dir)+1:], true
	default:
		return "", false
	}
}

// Within reports whether a path is one of the prefixes, or lies below one.
func Within(prefixes []string, name string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { _, ok := Below(prefix, name); return ok })
}

// ImportPath names the package in a folder of the root.
func (r Root) ImportPath(dir string) string {
	rest, _ := Below(r.Dir, dir)
	return path.Join(".", r.Prefix, rest)
}

// Around yields the roots that a folder lies in, closest first. Vendored code lies in none.
func (s *Set) Around(dir string) iter.Seq[Root] {
	return func(yield func(Root) bool) {
		for at := range Ancestors(dir) {
			if rest, _ := Below(at, dir); len(s.prefixes[at]) > 0 && strings.HasPrefix(rest, "vendor/") {
				return
			}
			for _, prefix := range s.prefixes[at] {
				if !yield(Root{at, prefix}) {
					return
				}
			}
		}
	}
}

// Of returns the closest root of a folder.
func (s *Set) Of(dir string) (Root, bool) {
	for root := range s.Around(dir) {
		return root, true
	}
	return Root{}, false
}

// Dirs lists the folders that could hold the package with an import path.
func (s *Set) Dirs(importPath string) []string {
	var dirs []string
	for dir, prefixes := range s.prefixes {
		for _, prefix := range prefixes {
			if rest, ok := Below(prefix, importPath); ok {
				dirs = append(dirs, path.Join(dir, rest))
			}
		}
	}
	return dirs
}

// Required reports whether a package comes from a required module whose source is not in the repository.
func (s *Set) Required(importPath string) bool {
	for at := range Ancestors(importPath) {
		if s.own[at] {
			return false
		}
		if s.required[at] {
			return true
		}
	}
	return false
}
