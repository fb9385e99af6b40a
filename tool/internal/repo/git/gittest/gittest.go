// Package gittest builds small real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// Files maps slash-separated paths to contents.
type Files map[string]string

// Repo is a repository in a test's temporary folder.
type Repo struct {
	*git.Repo
	t testing.TB
}

// New returns a repository whose branch main has one commit, which holds files.
func New(t testing.TB, files Files) Repo {
	t.Helper()
	r := Repo{&git.Repo{Root: t.TempDir()}, t}
	r.Git("init", "--quiet", "--initial-branch=main", "--template=")
	r = Open(t, r.Root)
	r.Commit(files)
	return r
}

// Open returns the repository that holds dir.
func Open(t testing.TB, dir string) Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return Repo{repo, t}
}

// Git runs git without the user's configuration, and returns its trimmed output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = r.Root
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Path returns where a file of the repository is on disk.
func (r Repo) Path(name string) string {
	return filepath.Join(r.Root, filepath.FromSlash(name))
}

// Write puts files in the working tree. An empty content deletes the file.
func (r Repo) Write(files Files) {
	r.t.Helper()
	for name, content := range files {
		path := r.Path(name)
		err := os.MkdirAll(filepath.Dir(path), 0o750)
		if content == "" {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

// Commit writes files and commits the whole working tree.
func (r Repo) Commit(files Files) {
	r.t.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--message=change")
}
