package scope

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// Lines holds, by path, some spans of lines. They may overlap, and may run past the file's end.
type Lines map[string][]git.Span

// WholeFile is the span of every line.
var WholeFile = git.Span{First: 1, Count: math.MaxInt32 - 1}

// LinesOf returns the lines of a scope.
func LinesOf(scope *pb.Scope) Lines {
	l := Lines{}
	for _, pkg := range scope.GetPackages() {
		for _, file := range pkg.Files {
			for _, r := range file.Lines {
				l.Add(file.Path, r.First, r.Last)
			}
		}
	}
	return l
}

// Add puts in the lines from first to last.
func (l Lines) Add(name string, first, last uint32) {
	l[name] = append(l[name], git.Span{First: int(first), Count: int(last-first) + 1})
}

// Where returns the lines of the files that keep accepts.
func (l Lines) Where(keep func(name string) bool) Lines {
	kept := maps.Clone(l)
	maps.DeleteFunc(kept, func(name string, _ []git.Span) bool { return !keep(name) })
	return kept
}

// With returns these lines and some others.
func (l Lines) With(others Lines) Lines {
	both := Lines{}
	for _, lines := range []Lines{l, others} {
		for name, spans := range lines {
			both[name] = append(both[name], spans...)
		}
	}
	return both
}

// Overlap reports whether any of the lines from first to last is in.
func (l Lines) Overlap(name string, first, last uint32) bool {
	return slices.ContainsFunc(l[name], func(s git.Span) bool { return s.Count > 0 && s.First <= int(last) && int(first) < s.First+s.Count })
}

// Packages groups the lines by folder, and ties them to the bytes on disk.
func (l Lines) Packages(root string) ([]*pb.PackageScope, error) {
	byDir := map[string]*pb.PackageScope{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		content, err := os.ReadFile(filepath.Join(root, filepath.FromSlash(name)))
		if errors.Is(err, fs.ErrNotExist) { // outside a sparse checkout
			continue
		} else if err != nil {
			return nil, err
		}
		count := bytes.Count(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")) + 1
		sum := sha256.Sum256(content)
		file := &pb.FileScope{Path: name, Sha256: sum[:], Lines: ranges(l[name], count)}
		if len(file.Lines) == 0 {
			continue
		}
		dir := path.Dir(name)
		if byDir[dir] == nil {
			byDir[dir] = &pb.PackageScope{Dir: dir}
		}
		byDir[dir].Files = append(byDir[dir].Files, file)
	}
	return slices.SortedFunc(maps.Values(byDir), func(a, b *pb.PackageScope) int { return strings.Compare(a.Dir, b.Dir) }), nil
}

// ranges sorts and joins spans, and cuts them off at the last line.
func ranges(spans []git.Span, lastLine int) []*pb.LineRange {
	slices.SortFunc(spans, func(a, b git.Span) int { return a.First - b.First })
	var joined []*pb.LineRange
	for _, span := range spans {
		first, last := uint32(span.First), uint32(min(span.First+span.Count-1, lastLine)) //nolint:gosec // line numbers fit
		if n := len(joined); n > 0 && first <= joined[n-1].Last+1 {
			joined[n-1].Last = max(joined[n-1].Last, last)
		} else if first <= last {
			joined = append(joined, &pb.LineRange{First: first, Last: last})
		}
	}
	return joined
}
