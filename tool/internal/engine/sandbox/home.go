package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// home is a private HOME. With the monitor it is made of links to the real one's entries, and a link gives way to a
// copy just before something under it is changed. Without it, the user's settings are copied at the start.
type home struct {
	*Sandbox
	dir    string
	fresh  bool
	stamps stamps // without the monitor
	// What may still be copied for the present process. Anything more is linked, or where that is unsafe left out.
	files int
	bytes int64
}

const (
	homeFiles   = 2000
	homeBytes   = 64 << 20
	settingSize = 256 << 10 // a larger file is not a setting
)

func (h *home) restore() error {
	if h.fresh && (h.Kernel.Monitor || len(h.stamps.changes(takeStamps(h.dir))) == 0) {
		return nil
	}
	real := h.realHome
	h.files, h.bytes = homeFiles, homeBytes
	err := emptyFolder(h.dir, 0o700)
	entries, _ := os.ReadDir(real) // there may be none
	for _, e := range entries {
		from := filepath.Join(real, e.Name())
		if h.Kernel.Monitor {
			err = errors.Join(err, os.Symlink(from, moved(from, real, h.dir)))
		} else {
			err = errors.Join(err, h.copySettings(from))
		}
	}
	if !h.Kernel.Monitor {
		h.stamps = takeStamps(h.dir)
	}
	h.fresh = err == nil
	return err
}

// copySettings copies the small files that lie in HOME itself, or one or two folders down under a name that starts
// with a dot, such as ~/.kube/config and ~/.config/git/config, and the go command's own settings.
func (h *home) copySettings(from string) error {
	real := h.realHome
	to, rel := moved(from, real, h.dir), filepath.ToSlash(from[len(real):])
	config, _ := os.UserConfigDir()
	forGo := folder.Holds(from, filepath.Join(config, "go", "env"))
	forWriting := false
	for _, path := range h.Writable {
		forWriting = forWriting || folder.Holds(resolved(from), path)
	}
	setting := strings.HasPrefix(rel, "/.") && strings.Count(rel, "/") <= 3 && h.files > 0 && !strings.HasPrefix(rel, "/.cache/")
	info, err := os.Stat(from) // through a link, which could lead back to the real files
	switch {
	case err != nil || filepath.Base(from) == ".git":
		return nil
	case anyHolds(h.Writable, resolved(from)):
		return os.Symlink(from, to)
	case info.Mode().IsRegular() && (forGo || setting && info.Size() <= settingSize):
		h.files--
		return copier{}.copyAs(context.Background(), from, to, info)
	case info.IsDir() && (forGo || forWriting || setting && strings.Count(rel, "/") < 3):
		h.files--
		err := os.Mkdir(to, 0o700)
		entries, _ := os.ReadDir(from)
		for _, e := range entries {
			err = errors.Join(err, h.copySettings(filepath.Join(from, e.Name())))
		}
		return errors.Join(err, label(to, info))
	case h.Kernel.guardsFiles():
		return os.Symlink(from, to)
	}
	return nil
}

// separate replaces the links on the way to a path in the private HOME, so that changing it leaves the real one alone.
// It reports whether it replaced any.
func (h *home) separate(path string) (replaced bool) {
	if !folder.Holds(h.dir, path) || path == h.dir {
		return false
	}
	at := h.dir
	for name := range strings.SplitSeq(path[len(h.dir)+1:], string(filepath.Separator)) {
		at = filepath.Join(at, name)
		real := moved(at, h.dir, h.realHome)
		if target, _ := os.Readlink(at); target != real {
			continue
		}
		info, err := os.Stat(real)
		if err != nil || anyHolds(h.Writable, resolved(real)) || !info.IsDir() && (!info.Mode().IsRegular() || info.Size() > homeBytes) {
			break
		}
		deep := at == path // a folder that is being removed or renamed
		c := copier{treat: func(_ string, info fs.FileInfo) treatment {
			if !deep || info.Mode()&fs.ModeSymlink != 0 || h.files == 0 || info.Size() > h.bytes {
				return linkIt
			}
			h.files, h.bytes = h.files-1, h.bytes-info.Size()
			return copyIt
		}}
		// If this fails, the process finds a file missing, and the real one is safe all the same.
		if replaced = true; os.Remove(at) != nil || c.copyAs(context.Background(), real, at, info) != nil {
			break
		}
	}
	return replaced
}
