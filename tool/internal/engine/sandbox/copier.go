package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A treatment is what a copier does with one file or folder.
type treatment int

const (
	copyIt treatment = iota
	linkIt
	omitIt
)

// A copier copies files with their modes and times.
type copier struct {
	treat  func(from string, info fs.FileInfo) treatment
	target func(target string) string                       // where the copy of a symlink points
	git    func(ctx context.Context, from, to string) error // if not nil, it copies each .git
}

func (c copier) copy(ctx context.Context, from, to string) error {
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // an editor's temporary file, or one that a test could not see either
	} else if err != nil {
		return err
	}
	switch how := c.treat(from, info); {
	case how == omitIt:
		return nil
	case c.git != nil && info.Name() == ".git" && isRepository(from):
		return c.git(ctx, from, to)
	case how == linkIt:
		return os.Symlink(from, to)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(c.target(target), to)
	}
	return c.copyAs(ctx, from, to, info)
}

// copyAs copies a file or folder whatever its treatment.
func (c copier) copyAs(ctx context.Context, from, to string, info fs.FileInfo) (err error) {
	switch {
	case info.IsDir():
		err = errors.Join(ctx.Err(), os.Mkdir(to, 0o700))
		entries, _ := os.ReadDir(from) // a folder that may not be read stays so, by its mode
		for _, e := range entries {
			if err == nil {
				err = c.copy(ctx, filepath.Join(from, e.Name()), filepath.Join(to, e.Name()))
			}
		}
	case info.Mode().IsRegular():
		err = copyFile(from, to)
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return label(to, info)
}

func label(path string, like fs.FileInfo) error {
	return errors.Join(os.Chtimes(path, like.ModTime(), like.ModTime()), os.Chmod(path, like.Mode()))
}

func copyFile(from, to string) error {
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	src, err := os.Open(from)
	if err == nil {
		_, err = io.Copy(dst, src)
		err = errors.Join(err, src.Close())
	} else if errors.Is(err, fs.ErrPermission) {
		err = nil // the copy stays unreadable, by its mode
	}
	return errors.Join(err, dst.Close())
}

// emptyFolder keeps the folder itself, since Landlock's rule is tied to it.
func emptyFolder(dir string, mode fs.FileMode) error {
	if info, err := os.Lstat(dir); err != nil || info.Mode() != fs.ModeDir|mode {
		if err == nil && !info.IsDir() { // a link in its place could lead anywhere
			if err := os.Remove(dir); err != nil {
				return err
			}
		}
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, mode)); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		err = errors.Join(err, RemoveAll(filepath.Join(dir, e.Name())))
	}
	return err
}

// RemoveAll is os.RemoveAll for a tree in which tests may have left unreadable folders.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, _ error) error {
		if e != nil && e.IsDir() {
			_ = os.Chmod(path, 0o700) // the second attempt reports what this cannot mend
		}
		return nil
	})
	return os.RemoveAll(dir)
}
