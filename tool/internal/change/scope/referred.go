package scope

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/blobcache"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// declaration is a top-level declaration, and where it stands.
type declaration struct {
	*pb.Symbol
	path    string
	outline *pb.Outline
}

// addReferred puts in scope the functions that the changed tests in some test files refer to, before or after the change.
func (l Lines) addReferred(ctx context.Context, base, head *snapshot.Snapshot, testFiles []string) error {
	if len(testFiles) == 0 {
		return nil
	}
	set, err := roots.Find(ctx, head, blobcache.Open("", ""), nil)
	if err != nil {
		return err
	}
	refsIn := map[string]names{} // by the folder that may declare them
	for _, dir := range dirsOf(testFiles) {
		before, err := declarations(ctx, base, dir, true)
		if err != nil {
			return err
		}
		after, err := declarations(ctx, head, dir, true)
		if err != nil {
			return err
		}
		for _, d := range slices.Concat(changedTests(before, after, testFiles), changedTests(after, before, testFiles)) {
			d.spread(refsIn, set)
		}
	}
	for dir, refs := range refsIn {
		code, err := declarations(ctx, head, dir, false)
		if err != nil {
			return err
		}
		for _, d := range functions(code, refs) {
			l[d.path] = append(l[d.path], git.Span{First: int(d.FirstLine), Count: int(d.LastLine - d.FirstLine + 1)})
		}
	}
	return nil
}

func dirsOf(files []string) (dirs []string) {
	for _, name := range files {
		dirs = append(dirs, path.Dir(name))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// declarations parses a folder's test files, or its other Go files.
func declarations(ctx context.Context, from *snapshot.Snapshot, dir string, tests bool) (all []declaration, err error) {
	files := slices.DeleteFunc(slices.Clone(from.Under(dir)), func(f git.Entry) bool {
		return f.Kind != git.Regular || !isGo(f.Path) || isTest(f.Path) != tests || path.Dir(f.Path) != dir
	})
	err = from.Read(ctx, files, func(i int, content []byte) {
		outline, symbols := symbol.Parse(content, tests)
		for _, s := range symbols.GetSymbols() {
			all = append(all, declaration{s, files[i].Path, outline})
		}
	})
	return all, err
}

// names is a set of "Name" and ".Method".
type names map[string]bool

func (n names) add(d declaration) {
	for ref := range symbol.Words(d.Refs) {
		first, selector, _ := strings.Cut(ref, ".")
		n[first], n["."+selector] = true, true
	}
}

func (d declaration) name() string {
	if d.Kind == pb.Symbol_METHOD {
		return "." + d.Name
	}
	return d.Name
}

// grow moves from rest to chosen the declarations that join accepts, until it accepts no more.
func grow(chosen, rest []declaration, join func(declaration) bool) (grown, left []declaration) {
	for size := -1; size != len(chosen); {
		size = len(chosen)
		rest = slices.DeleteFunc(rest, func(d declaration) bool {
			joins := join(d)
			if joins {
				chosen = append(chosen, d)
			}
			return joins
		})
	}
	return chosen, rest
}

// changedTests returns what differs from the other side in the given files, the test code that uses that, and the helpers of both.
func changedTests(side, other []declaration, files []string) []declaration {
	type version struct {
		name string
		hash uint64
	}
	same := map[version]bool{}
	for _, d := range other {
		same[version{d.name(), d.Hash}] = true
	}
	changed := names{}
	chosen, rest := grow(nil, slices.Clone(side), func(d declaration) bool {
		joins := !same[version{d.name(), d.Hash}] && slices.Contains(files, d.path)
		for ref := range symbol.Words(d.Refs) {
			first, selector, _ := strings.Cut(ref, ".")
			joins = joins || changed[first] || changed["."+selector]
		}
		changed[d.name()] = changed[d.name()] || joins
		return joins
	})
	used := names{}
	for _, d := range chosen {
		used.add(d)
	}
	chosen, _ = grow(chosen, rest, func(d declaration) bool {
		joins := used[d.name()] && (d.Receiver == "" || used[d.Receiver])
		if joins {
			used.add(d)
		}
		return joins
	})
	return chosen
}

// spread files a test's references under its own folder and those of the repository's packages that it imports.
func (d declaration) spread(refsIn map[string]names, set *roots.Set) {
	in := func(dir string) names {
		if refsIn[dir] == nil {
			refsIn[dir] = names{}
		}
		return refsIn[dir]
	}
	in(path.Dir(d.path)).add(d)
	for as, importPath := range symbol.Imports(d.outline) {
		for _, dir := range set.Dirs(importPath) {
			if as == "." {
				in(dir).add(d)
			}
			for ref := range symbol.Words(d.Refs) {
				first, selector, _ := strings.Cut(ref, ".")
				if first == cmp.Or(as, symbol.UsualName(importPath)) {
					in(dir)[selector] = true
				} else {
					in(dir)["."+selector] = true
				}
			}
		}
	}
}

// functions picks the functions that refs name. A method also needs its type to be at hand, or t.Error would pick every Error.
func functions(code []declaration, refs names) []declaration {
	atHand := maps.Clone(refs)
	chosen, _ := grow(nil, code, func(d declaration) bool {
		joins := atHand[d.Name]
		if d.Kind == pb.Symbol_METHOD {
			joins = refs[d.name()] && atHand[d.Receiver]
		}
		if joins {
			atHand.add(d)
		}
		return joins
	})
	return slices.DeleteFunc(chosen, func(d declaration) bool {
		return d.Kind != pb.Symbol_FUNC && d.Kind != pb.Symbol_METHOD || !refs[d.name()]
	})
}
