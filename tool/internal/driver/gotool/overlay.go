package gotool

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// overlays holds, for each subject, the files that the go command is to compile in place of the checkout's.
type overlays map[*load.Package]gocmd.Overlay

// writeSources stores the instrumented files and package hook in dir.
func (r *runner) writeSources(dir string) (overlays, error) {
	if err := os.CopyFS(dir, hook.Source); err != nil {
		return nil, err
	}
	hookFiles, err := fs.Glob(hook.Source, "*")
	if err != nil {
		return nil, err
	}
	all, written := overlays{}, 0
	for p, s := range r.subjects {
		all[p] = gocmd.Overlay{}
		for _, name := range hookFiles {
			all[p][filepath.Join(p.Module.Dir, hookFolder, name)] = filepath.Join(dir, name)
		}
		for rel, content := range s.rewritten {
			written++
			stored := filepath.Join(dir, strconv.Itoa(written)+".go")
			if err := os.WriteFile(stored, content, 0o600); err != nil {
				return nil, err
			}
			all[p][filepath.Join(r.Root, rel)] = stored
		}
		s.rewritten = nil
	}
	return all, nil
}

// of joins some subjects' overlays, and repeats each entry under every other view of root.
func (all overlays) of(subjects []*load.Package, root string, views ...string) gocmd.Overlay {
	joined := gocmd.Overlay{}
	for _, p := range subjects {
		for path, stored := range all[p] {
			joined[path] = stored
			for _, view := range views {
				joined[view+strings.TrimPrefix(path, root)] = stored
			}
		}
	}
	return joined
}
