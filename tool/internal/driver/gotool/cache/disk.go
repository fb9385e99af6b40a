package cache

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/folder"
)

// The digests of what is not a regular file.
const (
	isAbsent = iota + 1
	isFolder
	isSpecial
	isForbidden
)

// A file above this size is known by its size and time, not by its content.
const maxHashed = 256 << 20

// disk has digests of files and folders, each as it was when first asked for.
type disk struct {
	root, reports string
	start         time.Time
	files         map[string]uint64
	folders       map[string]uint64
	trees         map[treeKey]*tree
	touched       map[string]bool // since the start, as of the last lookAgain
}

type treeKey struct {
	dir    string
	withGo bool
}

type tree struct {
	sum            uint64
	files, folders []string
}

func newDisk(c Config) *disk {
	return &disk{
		root: c.Root, reports: c.Reports, start: c.Start,
		files: map[string]uint64{}, folders: map[string]uint64{}, trees: map[treeKey]*tree{}, touched: map[string]bool{},
	}
}

// unknown is a digest that will never match again.
func unknown() uint64 { return newDigest(rand.Text()).sum() }

func (d *disk) abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(d.root, name)
}

func (d *disk) file(path string) uint64 {
	if d.files[path] == 0 {
		d.files[path] = digestOfFile(path)
	}
	return d.files[path]
}

func digestOfFile(path string) uint64 {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return digestOfError(err)
	case info.IsDir():
		return isFolder
	case !info.Mode().IsRegular():
		return isSpecial
	case info.Size() > maxHashed:
		return newDigest(info.Size(), info.ModTime().UnixNano()).sum()
	}
	file, err := os.Open(path)
	if err != nil {
		return digestOfError(err)
	}
	defer file.Close()
	link, _ := os.Readlink(path)
	d := newDigest(link, info.Mode()&0o100) // the only mode that git keeps
	if _, err := io.Copy(d, file); err != nil {
		return unknown()
	}
	return d.sum()
}

func digestOfError(err error) uint64 {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL):
		return isAbsent
	case errors.Is(err, fs.ErrPermission):
		return isForbidden
	}
	return unknown()
}

func (d *disk) entries(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == ".git" || e.Name() == ".mutcone" || filepath.Join(dir, e.Name()) == d.reports
	}), err
}

// folder covers the names in a folder.
func (d *disk) folder(dir string) uint64 {
	if d.folders[dir] == 0 {
		entries, err := d.entries(dir)
		sum := newDigest()
		if err != nil {
			sum.add(digestOfError(err))
		}
		for _, entry := range entries {
			sum.add(entry.Name(), entry.Type())
		}
		d.folders[dir] = sum.sum()
	}
	return d.folders[dir]
}

func (d *disk) reach(dir string, reach pb.Basis_Reach) uint64 { return d.treeOf(dir, reach).sum }

func (d *disk) treeOf(dir string, reach pb.Basis_Reach) *tree {
	switch reach {
	case pb.Basis_REACH_UNSPECIFIED:
		return &tree{}
	case pb.Basis_FOLDER_DATA:
	default:
		dir = d.root
	}
	key := treeKey{dir, reach > pb.Basis_TREE_DATA}
	if d.trees[key] == nil {
		t, sum := &tree{}, newDigest()
		d.walk(t, sum, dir, key.withGo)
		t.sum, d.trees[key] = sum.sum(), t
	}
	return d.trees[key]
}

func (d *disk) walk(t *tree, sum digest, dir string, withGo bool) {
	t.folders = append(t.folders, dir)
	entries, err := d.entries(dir)
	if err != nil {
		sum.add(digestOfError(err))
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name() == "node_modules" || entry.Name() == "plz-out": // Huge, and made from the rest.
		case entry.IsDir():
			d.walk(t, sum, path, withGo || entry.Name() == "testdata")
		case withGo || filepath.Ext(path) != ".go":
			t.files = append(t.files, path)
			sum.add(filepath.ToSlash(strings.TrimPrefix(path, d.root)), d.file(path))
		}
	}
}

func (d *disk) lookAgain() { clear(d.touched) }

// disturbed reports whether a path changed during the run, so that its digest may not be of what the tests saw.
// A folder's names matter only if it was listed.
func (d *disk) disturbed(path string, listed bool) bool {
	if !listed && (d.file(path) == isFolder || d.file(path) == isSpecial) {
		return false
	}
	touched, known := d.touched[path]
	if !known {
		if info, err := os.Stat(path); err == nil {
			// A time in the future is that of a wrong clock, not of an edit.
			touched = info.ModTime().After(d.start) && info.ModTime().Before(time.Now().Add(time.Second))
		} else if d.file(path) != digestOfError(err) {
			touched = true
		} else if folder.Holds(d.root, path) && path != d.root {
			touched = d.disturbed(filepath.Dir(path), true) // It may have been deleted after the tests read it.
		}
		d.touched[path] = touched
	}
	return touched
}

func (d *disk) reachDisturbed(dir string, reach pb.Basis_Reach) bool {
	t := d.treeOf(dir, reach)
	return slices.ContainsFunc(t.folders, func(path string) bool { return d.disturbed(path, true) }) ||
		slices.ContainsFunc(t.files, func(path string) bool { return d.disturbed(path, false) })
}
