package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// folder is a private view of the source tree. The package's folder, its data and the folders
// above it are copies; every other folder is a symbolic link to the original.
type folder struct {
	source, root string
	dir          string
	extra        []string
	stamps       []stamp  // of every copy
	links        []string // relative to root
}

// Larger files are linked rather than copied.
const largeFile = 16 << 20

var longAgo = time.Unix(1e9, 0)

func (f *folder) path(rel string) string { return filepath.Join(f.root, filepath.FromSlash(rel)) }

// mirror makes the view pristine for the package in dir, with whole copies of the extra folders.
func (f *folder) mirror(dir string, extra []string) error {
	if f.dir == dir && slices.Equal(f.extra, extra) && !slices.ContainsFunc(f.stamps, stamp.spoiled) {
		return nil
	}
	f.dir, f.extra, f.stamps, f.links = dir, extra, nil, nil
	above := filepath.Dir(f.root)
	err := errors.Join(emptyFolder(above), f.copyFolder("."), f.stamp(above, "", longAgo))
	if err != nil {
		f.dir = ""
	}
	return err
}

func (f *folder) copyFolder(rel string) error {
	entries, err := os.ReadDir(filepath.Join(f.source, rel))
	if errors.Is(err, fs.ErrPermission) {
		// A link would differ in type. A test may have left it there, to see how the code copes.
		return errors.Join(os.Mkdir(f.path(rel), 0), f.stamp(f.path(rel), "", longAgo))
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = os.Mkdir(f.path(rel), 0o755)
	}
	for _, e := range entries {
		if err == nil {
			err = f.copyEntry(path.Join(rel, e.Name()), e)
		}
	}
	if err == nil && rel != f.dir && within(f.dir, rel) {
		// A build system may leave out the folder of a package that has no data.
		next, _, _ := strings.Cut(strings.TrimPrefix(f.dir, rel+"/"), "/")
		if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == next }) {
			err = f.copyFolder(path.Join(rel, next))
		}
	}
	if err != nil {
		return err
	}
	return f.stamp(f.path(rel), "", longAgo)
}

func (f *folder) copyEntry(rel string, e fs.DirEntry) error {
	from := filepath.Join(f.source, rel)
	switch {
	case within(f.dir, rel), e.IsDir() && f.wanted(rel):
		return f.copyFolder(rel)
	case e.IsDir():
		f.links = append(f.links, rel)
		return f.link(rel)
	case e.Type()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(path.Dir(rel), target)) {
			return f.link(rel) // it leaves the tree, so it only resolves from the original
		}
		return symlink(target, f.path(rel))
	}
	info, err := e.Info()
	if errors.Is(err, fs.ErrNotExist) {
		return nil // an editor's temporary file
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() > largeFile {
		return f.link(rel)
	}
	if err := copyFile(from, f.path(rel), info.Mode()); errors.Is(err, fs.ErrPermission) {
		return os.WriteFile(f.path(rel), nil, 0)
	} else if err != nil {
		return err
	}
	return f.stamp(f.path(rel), from, info.ModTime())
}

func (f *folder) link(rel string) error { return symlink(filepath.Join(f.source, rel), f.path(rel)) }

// wanted reports whether a folder that does not lead to the package is copied.
func (f *folder) wanted(rel string) bool {
	name := path.Base(rel)
	switch {
	case rel == ".git" || name == ".mutcone" || strings.HasPrefix(name, scratchPrefix): // TMPDIR may lie in the tree
		return false
	case slices.ContainsFunc(f.extra, func(extra string) bool { return within(rel, extra) || within(extra, rel) }):
		return true
	case !within(rel, f.dir):
		return false
	case slices.Contains(strings.Split(rel, "/"), "testdata"):
		return true
	case name[0] == '.' || name == "vendor" || name == "node_modules":
		return false
	}
	entries, _ := os.ReadDir(filepath.Join(f.source, rel)) // copyFolder meets the same error
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".go") })
}

// within reports whether the slash-separated path is dir or lies under it.
func within(path, dir string) bool {
	return dir == "." || path == dir || strings.HasPrefix(path, dir+"/")
}

func copyFile(from, to string, mode fs.FileMode) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

func emptyFolder(dir string) error {
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		return nil
	}
	if err := RemoveAll(dir); err != nil {
		return err
	}
	return os.Mkdir(dir, 0o700)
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
