// Package scope works out which lines a change puts up for mutation.
package scope

import (
	"bytes"
	"cmp"
	"context"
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
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// lines holds, by path, the spans that are in scope. They may overlap, and may run past the file's end.
type lines map[string][]git.Span

var wholeFile = git.Span{First: 1, Count: math.MaxInt32 - 1}

// Diff returns the scope of the change from the merge base of ref and HEAD to the working tree.
func Diff(ctx context.Context, repo *git.Repo, ref string) (*pb.Scope, error) {
	scope, _, err := DiffTree(ctx, repo, ref, func(name string) bool { return isGo(name) || roots.Defines(name) })
	return scope, err
}

// DiffTree is Diff for a caller that needs the working tree too, and would rather not wait for git to list it twice.
func DiffTree(ctx context.Context, repo *git.Repo, ref string, keep snapshot.Filter) (*pb.Scope, *snapshot.Snapshot, error) {
	revision := ref
	if !snapshot.IsRevision(ref) {
		revision += "^{commit}" // a branch that happens to have a snapshot's name
	}
	base, head, err := snapshot.Range{Base: revision, Head: snapshot.Worktree, MergeBase: true}.Load(ctx, repo, keep)
	if err != nil {
		return nil, nil, err
	}
	scope, err := between(ctx, repo.Root, ref, base, head)
	return scope, head, err
}

func between(ctx context.Context, root, ref string, base, head *snapshot.Snapshot) (*pb.Scope, error) {
	change, err := readChange(ctx, base, head)
	if err != nil {
		return nil, err
	}

	scope := &pb.Scope{Ref: ref, MergeBase: base.Name}
	inScope := lines{}
	var orphans []string // changed test files with no file of the same name beside them
	for _, edit := range change.edits {
		if change.touches(edit) {
			scope.ChangedFiles++
		}
		switch {
		case isTest(cmp.Or(edit.New, edit.Old)):
			if !change.altersCode(edit) {
				continue
			}
			for _, test := range []string{edit.Old, edit.New} {
				subject := strings.TrimSuffix(test, "_test.go") + ".go"
				if _, ok := head.Find(subject); ok && test != "" {
					inScope[subject] = append(inScope[subject], wholeFile)
				} else if test != "" {
					orphans = append(orphans, test)
				}
			}
		case edit.Old == "":
			inScope[edit.New] = append(inScope[edit.New], wholeFile)
		case edit.New != "":
			inScope[edit.New] = append(inScope[edit.New], change.after[edit.New].codeIn(edit.Hunks)...)
		}
	}
	if err := inScope.addReferred(ctx, base, head, orphans); err != nil {
		return nil, err
	}
	scope.Packages, err = inScope.packages(root)
	return scope, err
}

func isGo(name string) bool   { return strings.HasSuffix(name, ".go") }
func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") }

// packages groups the lines by folder, and ties them to the bytes on disk.
func (l lines) packages(root string) ([]*pb.PackageScope, error) {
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

// Narrow takes out of a scope the files that keep rejects.
func Narrow(scope *pb.Scope, keep func(path string) bool) {
	scope.Packages = slices.DeleteFunc(scope.Packages, func(pkg *pb.PackageScope) bool {
		pkg.Files = slices.DeleteFunc(pkg.Files, func(file *pb.FileScope) bool { return !keep(file.Path) })
		return len(pkg.Files) == 0
	})
}
