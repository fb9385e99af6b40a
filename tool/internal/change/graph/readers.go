package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// changedFile is a path that a declaration may read.
type changedFile struct {
	name  string
	parts []string
	owner string // the folder of the closest package
}

// readers seeds the declarations that embed one of the files or hold a string that can name one, and says which files those are.
func (g *Graph) readers(names []string) (seeds []seed, claimed map[string]bool) {
	claimed = map[string]bool{}
	var data, all []changedFile
	for _, name := range names {
		c := changedFile{name: name, parts: strings.Split(name, "/"), owner: "."}
		if p := g.owner(dirOf(name)); p != nil {
			c.owner = p.Dir
		}
		if all = append(all, c); !IsGo(name) || slices.Contains(c.parts, "testdata") {
			data = append(data, c)
		}
	}
	named, namedByTests := newFileSet(data), newFileSet(all)
	for _, p := range g.Packages {
		for _, f := range p.files {
			set, patterns := named, f.outline.GetPaths()
			// Source is read as data only by tests that say so.
			if f.side == tests && (strings.Contains(patterns, ".go") || strings.Contains(patterns, symbol.Tree)) {
				set = namedByTests
			}
			if !f.outline.GetEmbeds() && len(set.named(p, patterns)) == 0 {
				continue
			}
			for _, node := range p.declaredIn(f.Path) {
				for rule, found := range [][]string{embedded(p, node, names), set.named(p, node.symbol.GetPaths())} {
					for _, name := range found {
						claimed[name] = true
					}
					if len(found) > 0 {
						seeds = append(seeds, seed{node, [...]string{RuleEmbed, RuleNamedFile}[rule], found[0]})
					}
				}
			}
		}
	}
	return seeds, claimed
}

func embedded(p *Package, node *Node, names []string) (found []string) {
	for _, pattern := range node.symbol.GetEmbeds() {
		for _, name := range names {
			if rest, ok := roots.Below(p.Dir, name); ok && matchParts(strings.Split(pattern, "/"), strings.Split(rest, "/")) {
				found = append(found, name)
			}
		}
	}
	return found
}

// matchParts reports whether a pattern matches a path or one of its folders.
func matchParts(pattern, parts []string) bool {
	if len(pattern) > len(parts) {
		return false
	}
	for i, want := range pattern {
		if want != parts[i] {
			if ok, _ := path.Match(want, parts[i]); !ok {
				return false
			}
		}
	}
	return true
}

// fileSet finds the changed files that a pattern can name, without trying each.
type fileSet struct {
	files  []changedFile
	byPart map[string][]changedFile
}

func newFileSet(files []changedFile) fileSet {
	set := fileSet{files, map[string][]changedFile{}}
	for _, c := range files {
		for _, part := range slices.Compact(slices.Sorted(slices.Values(c.parts))) {
			set.byPart[part] = append(set.byPart[part], c)
		}
	}
	return set
}

func isWild(part string) bool { return strings.ContainsAny(part, "*?[") }

// named returns the files that the strings of a declaration in p can name.
func (s fileSet) named(p *Package, patterns string) (found []string) {
	if len(s.files) == 0 {
		return nil
	}
	for text := range symbol.Words(patterns) {
		candidates := s.files
		for part := range strings.SplitSeq(text, "/") {
			if strings.Trim(part, ".") != "" && !isWild(part) {
				candidates = s.byPart[part]
				break
			}
		}
		if len(candidates) == 0 {
			continue
		}
		pattern := parsePattern(p.Dir, text)
		for _, c := range candidates {
			if pattern.names(c) {
				found = append(found, c.name)
			}
		}
	}
	return found
}

// pattern is a string from the code, read as a path.
type pattern struct {
	dir     string   // of its package, where tests run
	whole   []string // from the repository root, if it starts in dir
	parts   []string // without a leading "..", or a leading "*" for what is not known
	fixed   int      // how many of those are not wild
	source  bool     // it may name Go files
	wildEnd bool
}

func parsePattern(dir, text string) pattern {
	tree := strings.HasSuffix(text, symbol.Tree)
	text = path.Clean(strings.TrimSuffix(text, symbol.Tree))
	p := pattern{dir: dir, source: tree || strings.HasSuffix(text, ".go")}
	if whole := path.Join(dir, text); whole != "." {
		p.whole = strings.Split(whole, "/")
	}
	for part := range strings.SplitSeq(text, "/") {
		if len(p.parts) > 0 || strings.Trim(part, ".*") != "" {
			p.parts, p.wildEnd = append(p.parts, part), isWild(part)
			if !p.wildEnd {
				p.fixed++
			}
		}
	}
	return p
}

// names reports whether the pattern can name a file, or a folder that holds it.
func (p pattern) names(c changedFile) bool {
	source := IsGo(c.name) && !slices.Contains(c.parts, "testdata")
	if source && !p.source {
		return false
	}
	if matchParts(p.whole, c.parts) {
		// A piece of a name, such as "*s*", would match nearly anything.
		return p.fixed > 0 || len(p.parts) == 0 || strings.Contains(p.parts[len(p.parts)-1], ".") && len(p.whole) == len(c.parts) || len(p.parts) > 1
	}
	if p.fixed == 0 {
		return false
	}
	// The code may have found its way to another folder first.
	for i := range c.parts {
		if !matchParts(p.parts, c.parts[i:]) {
			continue
		}
		from := path.Join(append([]string{"."}, c.parts[:i]...)...)
		_, above := roots.Below(from, p.dir)
		_, ownedHere := roots.Below(c.owner, from)
		isFile := i+len(p.parts) == len(c.parts)
		switch {
		case above && (isFile || len(p.parts) > 1 || ownedHere):
			return true
		case !source && (p.fixed > 1 || isFile && !p.wildEnd && strings.Contains(p.parts[len(p.parts)-1], ".")):
			return true
		}
	}
	return false
}

// possibleReaders seeds the code that could get to files which no string names: the code that names a file beside one,
// which may include it, and the tests that find their way out of their folder.
func (g *Graph) possibleReaders(names []string) (seeds []seed) {
	if len(names) == 0 {
		return nil
	}
	var neighbours []string
	causes := map[string]string{} // by folder
	for _, name := range names {
		if dir := dirOf(name); dir != "." && causes[dir] == "" {
			causes[dir] = name
			for _, file := range g.from.Under(dir) {
				if dirOf(file.Path) == dir && !inert.MatchString(path.Base(file.Path)) {
					neighbours = append(neighbours, file.Path)
				}
			}
		}
	}
	found, _ := g.readers(neighbours)
	for _, s := range found {
		if s.rule == RuleNamedFile { // an embedded file cannot include one that is not
			seeds = append(seeds, seed{s.node, RuleUnclaimedFile, causes[dirOf(s.cause)]})
		}
	}
	for _, p := range g.Packages {
		for _, node := range p.climbers() {
			seeds = append(seeds, seed{node, RuleUnclaimedFile, names[0]})
		}
	}
	return seeds
}

// sourceReaders seeds the tests that look through other folders for Go files, as one that checks imports does, if any has changed.
func (g *Graph) sourceReaders(names []string) (seeds []seed) {
	i := slices.IndexFunc(names, IsGo)
	for _, p := range g.Packages {
		if i >= 0 && slices.ContainsFunc(p.files, func(f *file) bool { return f.outline.GetListsSource() }) {
			for _, node := range p.climbers() {
				seeds = append(seeds, seed{node, RuleReadsSource, names[i]})
			}
		}
	}
	return seeds
}

// climbers returns the declarations of the package's tests, or of helpers for tests, that have a way out of their folder.
func (p *Package) climbers() (nodes []*Node) {
	for _, f := range p.files {
		if f.outline.GetForTests() && f.outline.GetClimbs() {
			nodes = append(nodes, slices.DeleteFunc(slices.Clone(p.declaredIn(f.Path)), func(n *Node) bool { return !n.symbol.GetClimbs() })...)
		}
	}
	return nodes
}
