package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
)

// A Box runs one process at a time. Call Prepare, then Start, then End on the process, and then Release.
type Box struct {
	*Sandbox
	Temp string // the private temp folder
	Work string // a private folder for the caller's own files, which is never emptied

	dir     string
	temps   []string // Temp, and the private GOTMPDIR if there is a real one
	private []string
	home    home
	tree    tree
	shared  string
	serial  int
	needs   Needs
	// threads start the processes. The second may also write in the shared temp folders.
	threads [2]*thread
	current atomic.Pointer[Process]

	meanings map[access]meaning
}

// NewBox makes the private folders.
func (s *Sandbox) NewBox() (*Box, error) {
	dir := filepath.Join(s.Scratch.Dir, "box"+strconv.Itoa(int(s.boxes.Add(1))))
	b := &Box{Sandbox: s, dir: dir, Work: filepath.Join(dir, "work"), meanings: map[access]meaning{}}
	b.home = home{Sandbox: s, dir: filepath.Join(dir, "home")}
	b.tree = newTree(s, filepath.Join(dir, "tree"))
	b.private = []string{b.Work, b.home.dir, b.tree.top}
	for _, folder := range b.private {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	for _, real := range []string{s.temp, s.goTemp} {
		if real != "" {
			temp, err := s.Scratch.shortFolder(real)
			if err != nil {
				return nil, err
			}
			b.temps = append(b.temps, temp)
		}
	}
	b.Temp, b.private = b.temps[0], append(b.private, b.temps...)
	return b, b.renewShared()
}

// Close leaves the files to the Scratch.
func (b *Box) Close() {
	for _, t := range b.threads {
		if t != nil {
			t.close()
		}
	}
}

// Shared names an empty file that every process inherits as hook.BoardDescriptor.
// After a process that left strays it names a new one, which they cannot write to.
func (b *Box) Shared() string { return b.shared }

func (b *Box) renewShared() error {
	b.serial++
	b.shared = filepath.Join(b.Work, "shared"+strconv.Itoa(b.serial))
	return os.WriteFile(b.shared, nil, 0o600)
}

// Prepare undoes whatever the last process did, and waits until the next one can have its claims.
func (b *Box) Prepare(ctx context.Context, n Needs) error {
	n.Copy = n.Copy || !b.Kernel.runsInPlace()
	b.needs = n
	err := b.home.restore()
	for _, temp := range b.temps {
		err = errors.Join(err, emptyFolder(temp, tempMode()))
	}
	if n.Copy && err == nil {
		if err = b.tree.restore(ctx); err != nil {
			err = fmt.Errorf("copying %s: %w", b.Root, err)
		}
	}
	if err != nil {
		return err
	}
	return b.claims.take(ctx, b, n.Claims)
}

// tempMode lets a test that root runs become another user, and still get to the files that it has opened to that user.
// Nobody else can list the folder, and mutcone keeps none of its own files there.
func tempMode() fs.FileMode {
	if os.Geteuid() == 0 {
		return 0o711
	}
	return 0o700
}

// Release gives up the box's claims.
func (b *Box) Release() { b.claims.release(b) }

// HasCopy reports whether the box has paid for a copy of the checkout already.
func (b *Box) HasCopy() bool { return b.tree.built }

// Path returns where the next process finds a file of the checkout. rel is slash-separated.
func (b *Box) Path(rel string) string {
	if b.needs.Copy {
		return filepath.Join(b.tree.root, rel)
	}
	return filepath.Join(b.Root, rel)
}

// Generic takes the box's own paths, which differ from run to run, out of a text for a report.
func (b *Box) Generic(text string) string {
	if text == "" {
		return ""
	}
	return strings.NewReplacer(b.Temp, "$TMPDIR", b.home.dir, "$HOME", b.tree.top, "", b.Scratch.Dir, "$TMPDIR").Replace(text)
}

// Patch gives a file of the copy other content, until the next Prepare.
func (b *Box) Patch(rel string, content []byte) error {
	if !b.needs.Copy {
		return errors.New("only a copy of the checkout can be patched")
	}
	return b.tree.patch(rel, content)
}
