package sandbox

import (
	"io/fs"
	"path/filepath"
)

// stamps say how each file of a private folder looks. Without the monitor, comparing them is the only way to learn
// what a process changed. A copy has the old time of its original, so even a write in the same clock tick shows.
type stamps map[string]stamp

type stamp struct {
	mode           fs.FileMode
	size, modified int64
}

func takeStamps(dir string) stamps {
	all := stamps{}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return nil // the folder's own mode is stamped
		}
		if info, err := e.Info(); err == nil && info.IsDir() {
			all[path] = stamp{mode: info.Mode()} // its entries have stamps of their own
		} else if err == nil {
			all[path] = stamp{info.Mode(), info.Size(), info.ModTime().UnixNano()}
		}
		return nil
	})
	return all
}

// changes returns the paths that were added, removed or changed.
func (s stamps) changes(now stamps) map[string]bool {
	changed := map[string]bool{}
	for _, pair := range [][2]stamps{{s, now}, {now, s}} {
		for path, one := range pair[0] {
			if other, ok := pair[1][path]; !ok || other != one {
				changed[path] = true
			}
		}
	}
	return changed
}
