package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A stamp is how a copied file or folder should look.
type stamp struct {
	path    string
	from    string // a file's original
	info    fs.FileInfo
	entries []fs.DirEntry // of a folder
}

// stamp backdates a copy, so that even a write in the same clock tick shows. A folder comes after all that it holds.
func (f *folder) stamp(path, from string, modified time.Time) error {
	if err := os.Chtimes(path, modified, modified); err != nil {
		return err
	}
	s := stamp{path: path, from: from}
	var err error
	if s.info, err = os.Lstat(path); err == nil && s.info.IsDir() && s.info.Mode().Perm() != 0 {
		s.entries, err = os.ReadDir(path)
	}
	f.stamps = append(f.stamps, s)
	return err
}

// spoiled copies a file again if it was written to, and removes what was added to a folder. It reports any other change.
func (s stamp) spoiled() bool {
	now, err := os.Lstat(s.path)
	switch {
	case err != nil || now.Mode() != s.info.Mode():
		return true
	case now.ModTime().Equal(s.info.ModTime()) && (now.IsDir() || now.Size() == s.info.Size()):
		return false
	case now.IsDir():
		err = s.removeAdded()
	case now.Size() > 0 || s.info.Size() > 0:
		err = errors.Join(os.Remove(s.path), copyFile(s.from, s.path, s.info.Mode()))
	}
	return err != nil || os.Chtimes(s.path, s.info.ModTime(), s.info.ModTime()) != nil
}

// removeAdded fails if an entry of the folder is missing.
func (s stamp) removeAdded() error {
	entries, err := os.ReadDir(s.path)
	kept := s.entries
	for _, e := range entries {
		if len(kept) > 0 && kept[0].Name() == e.Name() && kept[0].Type() == e.Type() {
			kept = kept[1:]
		} else {
			err = errors.Join(err, RemoveAll(filepath.Join(s.path, e.Name())))
		}
	}
	if len(kept) > 0 {
		return fs.ErrNotExist
	}
	return err
}
