// Package testenv sets up the sandbox for tests that the go command builds, and gives them the environment that go test would.
package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// Config describes a run.
type Config struct {
	sandbox.Settings
	Root     string
	Outside  []string // what the builds use beyond Root, as paths from it
	Reports  string   // the folder of the stored reports, or ""
	Go       gocmd.Env
	Flags    gocmd.Flags
	Parallel int
	Scratch  *sandbox.Scratch
	Observe  bool // see sandbox.Config
}

// Env runs tests. Close its Pool when done.
type Env struct {
	Config
	Kernel sandbox.Kernel
	Pool   *trial.Pool
}

// Kernel returns what the kernel can do about the programs that the go command builds.
func Kernel(env gocmd.Env) sandbox.Kernel {
	k := sandbox.Detect()
	k.Monitor = k.Monitor && env.GOARCH == runtime.GOARCH // it knows only this architecture's system calls
	return k
}

// New fails only on wrong settings.
func New(ctx context.Context, c Config) (*Env, error) {
	config := sandbox.Config{
		Settings: c.Settings, Root: c.Root, Scratch: c.Scratch, Kernel: Kernel(c.Go), Observe: c.Observe, Omit: []string{c.Reports},
		GoTemp: c.Go.GOTMPDIR, Caches: []string{c.Go.GOMODCACHE},
	}
	if c.Go.GOCACHE != "off" {
		config.Caches = append(config.Caches, c.Go.GOCACHE)
	}
	if dirs := filepath.SplitList(c.Go.GOPATH); len(dirs) > 0 {
		config.Caches = append(config.Caches, filepath.Join(dirs[0], "pkg", "sumdb"))
	}
	for _, rel := range c.Outside {
		config.Beside = append(config.Beside, filepath.Join(c.Root, rel))
	}
	box, err := sandbox.New(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Env{c, config.Kernel, trial.NewPool(box, c.Parallel, c.Flags.Packages)}, nil
}

// BinarySuffix ends the name of a test binary.
func (e *Env) BinarySuffix() string {
	if e.Go.GOOS == "windows" {
		return ".test.exe"
	}
	return ".test"
}

// Environ returns the variables of a test. The caches are named outright, since HOME is a private one.
func (e *Env) Environ(g gocmd.Go) []string {
	return append(g.Environ(), "GOCACHE="+e.Go.GOCACHE, "GOMODCACHE="+e.Go.GOMODCACHE, e.path())
}

// path starts with the go command's own folder, as under go test.
func (e *Env) path(first ...string) string {
	return "PATH=" + strings.Join(append(first, filepath.Join(e.Go.GOROOT, "bin"), os.Getenv("PATH")), string(os.PathListSeparator))
}

// WithOverlay returns a function for the environment of tests whose own go commands must see an overlay.
func (e *Env) WithOverlay(g gocmd.Go, overlay gocmd.Overlay, runsGo bool) func(*trial.Worker) ([]string, error) {
	var mu sync.Mutex
	byRoot := map[string][]string{}
	return func(w *trial.Worker) (env []string, err error) {
		mu.Lock()
		defer mu.Unlock()
		root := w.Path(".")
		if byRoot[root] == nil {
			var dir string
			if dir, err = os.MkdirTemp(e.Scratch.Dir, "go"); err == nil {
				byRoot[root], err = e.overlaid(g, overlay, root, dir, runsGo)
			}
		}
		return byRoot[root], err
	}
}

// WithPatches is WithOverlay for a few files that differ from one process to the next.
func (e *Env) WithPatches(g gocmd.Go, runsGo bool) func(*trial.Worker, map[string][]byte) ([]string, error) {
	return func(w *trial.Worker, patched map[string][]byte) ([]string, error) {
		overlay := gocmd.Overlay{}
		for rel, content := range patched {
			stored := filepath.Join(w.Work, fmt.Sprint("patched", len(overlay), ".go"))
			if err := os.WriteFile(stored, content, 0o600); err != nil {
				return nil, err
			}
			overlay[filepath.Join(e.Root, rel)] = stored
		}
		return e.overlaid(g, overlay, w.Path("."), w.Work, runsGo)
	}
}

// overlaid writes its files in dir. root is where the tests find the checkout.
func (e *Env) overlaid(g gocmd.Go, overlay gocmd.Overlay, root, dir string, runsGo bool) ([]string, error) {
	both := gocmd.Overlay{}
	for path, stored := range overlay {
		both[path], both[root+strings.TrimPrefix(path, e.Root)] = stored, stored
	}
	file := filepath.Join(dir, "overlay.json")
	flag := `"-overlay=` + file + `"`
	env := append(e.Environ(g), "GOFLAGS="+strings.TrimSpace(g.Flags.GOFLAGS+" "+flag))
	if err := both.Write(file); err != nil || !runsGo || runtime.GOOS == "windows" {
		return env, err
	}
	// A test that sets GOFLAGS for its go command would drop the overlay, so a script of that name puts it back.
	script := fmt.Sprintf("#!/bin/sh\ncase $GOFLAGS in *-overlay=*) ;; *) export GOFLAGS=\"$GOFLAGS \"%s ;; esac\nexec %s \"$@\"\n",
		quoted(flag), quoted(filepath.Join(e.Go.GOROOT, "bin", "go")))
	bin := filepath.Join(dir, "bin")
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return nil, err
	}
	return append(env, e.path(bin)), os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700)
}

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
