package gocompare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/compare"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// ErrBase marks a failure to test the merge base, which is no fault of the change.
var ErrBase = errors.New("the base could not be tested")

// Base is a Side that first copies its tree, a commit, out of the repository. Its Options are given as for the working tree.
type Base struct {
	Side
	Repo *git.Repo

	scratch *sandbox.Scratch
}

// Try is Side.Try in the copy.
func (b *Base) Try(ctx context.Context, tests *pb.Plan, places []compare.Place) (compare.Mutants, error) {
	return b.inCopy(ctx, func() (compare.Mutants, error) { return b.Side.Try(ctx, tests, places) })
}

// Judge is Side.Judge in the copy.
func (b *Base) Judge(ctx context.Context, places []compare.Place) (compare.Mutants, error) {
	return b.inCopy(ctx, func() (compare.Mutants, error) { return b.Side.Judge(ctx, places) })
}

// Close removes the copy.
func (b *Base) Close() error {
	if b.scratch == nil {
		return nil
	}
	return b.scratch.Close()
}

func (b *Base) inCopy(ctx context.Context, do func() (compare.Mutants, error)) (mutants compare.Mutants, err error) {
	if b.scratch == nil {
		err = b.export(ctx)
	}
	if err == nil {
		mutants, err = do()
	}
	if err != nil && ctx.Err() == nil {
		// The copy's path would differ from run to run.
		err = fmt.Errorf("%w: %s", ErrBase, strings.ReplaceAll(err.Error(), b.Options.Root, "the base"))
	}
	return mutants, err
}

// export makes the copy, and points the options at it.
func (b *Base) export(ctx context.Context) (err error) {
	if b.scratch, err = sandbox.NewScratch(""); err != nil {
		return err
	}
	set, err := b.Planner.Roots(ctx, b.Tree)
	if err != nil {
		return err
	}
	// The copy lies as deep as the modules beyond the repository, such as ../lib, need.
	root := b.Repo.Root
	depth := 0
	for _, name := range set.Outside() {
		depth = max(depth, strings.Count(name, "../"))
	}
	top := root
	for range depth + 1 {
		top = filepath.Dir(top)
	}
	copied := filepath.Join(b.scratch.Dir, "base", strings.TrimPrefix(root, top))
	b.Options.Root, b.Options.Dir = copied, filepath.Join(copied, strings.TrimPrefix(b.Options.Dir, root))
	if err := os.MkdirAll(copied, 0o700); err != nil {
		return err
	}
	if err := b.Repo.Export(ctx, b.Tree.Name, copied, filepath.Join(b.scratch.Dir, "index")); err != nil {
		return err
	}
	untracked, err := b.Repo.Ignored(ctx)
	if err != nil {
		return err
	}
	for _, file := range b.Tree.Files {
		if file.Kind == git.Submodule && os.Remove(filepath.Join(copied, file.Path)) == nil {
			untracked = append(untracked, file.Path)
		}
	}
	for _, name := range slices.Concat(set.Outside(), untracked) {
		if strings.Contains("/"+name+"/", "/.mutcone/") {
			continue
		}
		if err := borrow(filepath.Join(root, name), filepath.Join(copied, name), filepath.IsLocal(name)); err != nil {
			return err
		}
	}
	return os.MkdirAll(b.Options.Dir, 0o700)
}

// maxCopy is the most that is copied of one file or folder that git does not hold. Go embeds no link, so a copy serves
// generated assets better, but node_modules is not worth one.
const maxCopy = 64 << 20

// borrow gives the copy something of the checkout that git does not hold, such as generated code or a submodule.
func borrow(from, to string, mayCopy bool) error {
	info, missing := os.Lstat(from)
	if _, err := os.Lstat(to); err == nil || missing != nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	switch {
	case !mayCopy || !isSmall(from):
		return os.Symlink(from, to)
	case info.IsDir():
		return os.CopyFS(to, os.DirFS(from))
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return os.Symlink(from, to)
	}
	return os.WriteFile(to, content, info.Mode().Perm())
}

// isSmall reports whether a path holds only folders and regular files, of maxCopy in all.
func isSmall(name string) bool {
	const perEntry = 16 << 10 // so that many empty files are not small
	var size int64
	return filepath.WalkDir(name, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if size += info.Size() + perEntry; size > maxCopy || !info.IsDir() && !info.Mode().IsRegular() {
			return errors.ErrUnsupported
		}
		return nil
	}) == nil
}
