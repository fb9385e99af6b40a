package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// maxRead is the size above which a file other than Go source is named by its size and time, not read.
const maxRead = 1 << 20

// loadWorktree starts from the index and reads only the files that git finds different on disk.
func loadWorktree(ctx context.Context, repo *git.Repo, keep Filter) (*Snapshot, error) {
	s := &Snapshot{Name: Worktree, repo: repo, loose: map[string][]byte{}}
	var dirty []string
	var group errgroup.Group
	group.Go(func() (err error) {
		dirty, s.ignored, err = repo.Dirty(ctx)
		return err
	})
	group.Go(func() (err error) {
		s.Files, err = repo.Index(ctx)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, file := range s.Files {
		if file.Unwatched && keep(file.Path) {
			// One that is absent lies outside a sparse checkout; it is not deleted.
			if _, err := os.Lstat(s.onDisk(file.Path)); err == nil {
				dirty = append(dirty, file.Path)
			}
		}
	}
	return s, s.refresh(slices.DeleteFunc(dirty, func(path string) bool { return !keep(path) }))
}

// AddIgnored adds the files of the working tree that git ignores and keep accepts.
func (s *Snapshot) AddIgnored(keep Filter) error {
	return s.refresh(slices.DeleteFunc(slices.Clone(s.ignored), func(path string) bool { return !keep(path) }))
}

// refresh takes paths as they are on disk.
func (s *Snapshot) refresh(paths []string) error {
	var edits []git.Entry
	for _, path := range paths {
		file, err := s.readDisk(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
		edits = append(edits, file)
	}
	s.Files = merge(s.Files, edits)
	return nil
}

func (s *Snapshot) onDisk(path string) string {
	return filepath.Join(s.repo.Root, filepath.FromSlash(path))
}

// readDisk describes a path as it is on disk. The ID is empty if no file is there.
func (s *Snapshot) readDisk(path string) (git.Entry, error) {
	file, name := git.Entry{Path: path}, s.onDisk(path)
	info, err := os.Lstat(name)
	if err != nil {
		return file, err
	}
	var content []byte
	file.Executable = info.Mode().IsRegular() && info.Mode()&0o100 != 0
	switch {
	case info.IsDir():
		file.Kind = git.Submodule
		_, err = os.Lstat(filepath.Join(name, ".git"))
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(name)
		file.Kind, content = git.Symlink, []byte(filepath.ToSlash(target))
	case !info.Mode().IsRegular() || info.Size() > maxRead && !strings.HasSuffix(path, ".go"):
		content = stamp(info)
	default:
		if content, err = os.ReadFile(name); errors.Is(err, fs.ErrPermission) && !strings.HasSuffix(path, ".go") {
			content, err = stamp(info), nil
		}
	}
	if err == nil {
		file.ID = s.repo.BlobID(content)
		s.loose[file.ID] = content
	}
	return file, err
}

// stamp stands in for the content of a file that is not read.
func stamp(info fs.FileInfo) []byte {
	return fmt.Appendf(nil, "%d bytes at %d", info.Size(), info.ModTime().UnixNano())
}
