package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// gitDirs follows a .git file or folder to the worktree's own git directory, and to the one that worktrees share.
func gitDirs(dotGit string) (own, common string) {
	follow := func(file, prefix string) string {
		data, _ := os.ReadFile(file)
		target, ok := strings.CutPrefix(strings.TrimSpace(string(data)), prefix)
		if !ok || target == "" || filepath.IsAbs(target) {
			return target
		}
		return filepath.Join(filepath.Dir(file), target)
	}
	own = cmp.Or(follow(dotGit, "gitdir: "), dotGit)
	return own, cmp.Or(follow(filepath.Join(own, "commondir"), ""), own)
}

func isRepository(dotGit string) bool {
	own, _ := gitDirs(dotGit)
	_, err := os.Stat(filepath.Join(own, "HEAD"))
	return err == nil
}

var exactly = copier{
	treat:  func(string, fs.FileInfo) treatment { return copyIt },
	target: func(target string) string { return target },
}

// objects returns a folder of git objects that a private repository may borrow. Git touches an object that it finds
// there, so without the monitor it is a copy, which all boxes share.
func (s *Sandbox) objects(ctx context.Context, real string) (string, error) {
	if s.Kernel.Monitor {
		return real, nil
	}
	get, _ := s.objectCopies.LoadOrStore(real, sync.OnceValues(func() (string, error) {
		dir, err := os.MkdirTemp(s.Scratch.Dir, "git")
		if dir = filepath.Join(dir, "objects"); err == nil {
			err = exactly.copy(ctx, resolved(real), dir)
		}
		return dir, err
	}))
	return get.(func() (string, error))()
}

// copyGitDir makes a repository that answers as the real one does, with its own refs, index and configuration.
func (s *Sandbox) copyGitDir(ctx context.Context, dotGit, to string) error {
	own, common := gitDirs(dotGit)
	objects, err := s.objects(ctx, filepath.Join(common, "objects"))
	err = errors.Join(err, os.MkdirAll(filepath.Join(to, "objects", "info"), 0o755),
		os.WriteFile(filepath.Join(to, "objects", "info", "alternates"), []byte(objects+"\n"), 0o644))
	shared, _ := filepath.Glob(filepath.Join(own, "sharedindex.*")) // a split index needs them
	for _, from := range append(shared, filepath.Join(own, "HEAD"), filepath.Join(own, "index")) {
		err = errors.Join(err, exactly.copy(ctx, from, filepath.Join(to, filepath.Base(from))))
	}
	for _, name := range []string{"refs", "packed-refs", "reftable", "shallow", "info"} {
		err = errors.Join(err, exactly.copy(ctx, resolved(filepath.Join(common, name)), filepath.Join(to, name)))
	}
	config, _ := os.ReadFile(filepath.Join(common, "config")) // git does without one
	// The last value wins, and the real one may name the real worktree.
	config = append(config, "\n[core]\n\tbare = false\n\tworktree = ..\n"...)
	return errors.Join(err, os.WriteFile(filepath.Join(to, "config"), config, 0o644))
}
