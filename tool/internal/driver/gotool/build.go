package gotool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/hook/rerun"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// builder links test binaries that have the mutants in them.
type builder struct {
	dir      string
	env      gocmd.Env
	subjects map[*load.Package]*subject
	// overlays holds, for each subject, the files that the go command is to compile in place of the checkout's.
	overlays map[*load.Package]gocmd.Overlay
	all      gocmd.Overlay // those, and the marked test files
	overlay  string        // the file that holds all
	builds   int
}

// newBuilder stores the instrumented files and package hook in dir.
func newBuilder(root, dir string, env gocmd.Env, subjects []*subject) (*builder, error) {
	b := &builder{
		dir: dir, env: env, overlay: filepath.Join(dir, "overlay.json"),
		subjects: map[*load.Package]*subject{}, overlays: map[*load.Package]gocmd.Overlay{}, all: gocmd.Overlay{},
	}
	sources := filepath.Join(dir, "_src") // ./... passes over it, should it lie in the checkout
	if err := os.CopyFS(sources, hook.Source); err != nil {
		return nil, err
	}
	hookFiles, err := fs.Glob(hook.Source, "*")
	if err != nil {
		return nil, err
	}
	for _, s := range subjects {
		own := gocmd.Overlay{}
		for _, name := range hookFiles {
			own[filepath.Join(s.Module.Dir, hookFolder, name)] = filepath.Join(sources, name)
		}
		maps.Copy(b.all, own)
		for rel, content := range s.rewritten {
			name := filepath.Join(root, rel)
			if err := b.add(name, content); err != nil {
				return nil, err
			}
			own[name] = b.all[name]
		}
		b.subjects[s.Package], b.overlays[s.Package], s.rewritten = s, own, nil
	}
	return b, b.all.Write(b.overlay)
}

// markTests lets a package's first probe tell its tests apart. It passes over a module that has no package hook.
func (b *builder) markTests(t *load.Tester) error {
	if !b.hasHook(t) {
		return nil
	}
	hookPath, rerunPath := path.Join(t.Module.Path, hookFolder), ""
	if b.canShare(t) {
		rerunPath = path.Join(hookPath, rerunFolder)
		if err := b.addRerun(t.Module.Dir, hookPath); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(t.TestGoFiles, t.XTestGoFiles) {
		name = filepath.Join(t.Dir, name)
		content, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if marked := mutate.MarkTests(content, hookPath, rerunPath); marked != nil && b.all[name] == "" {
			if err := b.add(name, marked); err != nil {
				return err
			}
		}
	}
	return nil
}

// hasHook reports whether the module of a package's tests gets package hook.
func (b *builder) hasHook(t *load.Tester) bool {
	return b.all[filepath.Join(t.Module.Dir, hookFolder, "hook.go")] != ""
}

// add has the go command find a file with this content.
func (b *builder) add(name string, content []byte) error {
	b.all[name] = filepath.Join(b.dir, "_src", strconv.Itoa(len(b.all))+".go")
	return os.WriteFile(b.all[name], content, 0o600)
}

// canShare reports whether one process of a package's tests may judge many mutants. The race detector, for one, reports each race only once.
func (b *builder) canShare(t *load.Tester) bool {
	return b.env.GOOS == "linux" && testenv.Kernel(b.env).Monitor && b.hasHook(t) &&
		!slices.ContainsFunc(t.Go.Flags.Tags, func(tag string) bool { return tag == "race" || tag == "msan" || tag == "asan" })
}

// addRerun gives a module package rerun, unless it has it.
func (b *builder) addRerun(moduleDir, hookPath string) error {
	files, err := rerun.Files(hookPath)
	for name, content := range files {
		if name = filepath.Join(moduleDir, hookFolder, rerunFolder, name); b.all[name] == "" {
			err = errors.Join(err, b.add(name, content))
		}
	}
	return err
}

// catalogues returns those of the subjects that a package's tests link or may build.
func (b *builder) catalogues(t *load.Tester) (all []*pb.Catalogue) {
	for _, p := range t.Subjects {
		if s := b.subjects[p]; s != nil {
			all = append(all, s.catalogue)
		}
	}
	return all
}

// build links the binaries that are missing, with one go command for each module or workspace.
func (b *builder) build(ctx context.Context, batch []*testPackage) error {
	byBuild := map[string][]*testPackage{}
	for _, t := range batch {
		if t.binary == "" && t.broken == nil {
			byBuild[t.Go.Dir] = append(byBuild[t.Go.Dir], t)
			if err := b.markTests(t.Tester); err != nil {
				return err
			}
		}
	}
	if err := b.all.Write(b.overlay); err != nil {
		return err
	}
	for _, group := range byBuild {
		if err := b.link(ctx, group); err != nil {
			return err
		}
	}
	return nil
}

// link halves a group that does not build, so that only the packages at fault are marked as broken.
func (b *builder) link(ctx context.Context, group []*testPackage) error {
	var importPaths []string
	for _, t := range group {
		importPaths = append(importPaths, t.ImportPath)
	}
	b.builds++
	dir := filepath.Join(b.dir, "bin", strconv.Itoa(b.builds))
	command := group[0].Go
	command.KeepsSymbols = slices.ContainsFunc(group, func(t *testPackage) bool { return b.canShare(t.Tester) })
	binaries, broken := command.BuildTests(ctx, b.overlay, dir, b.env, importPaths)
	switch {
	case broken == nil:
		for i, t := range group {
			t.binary = binaries[i]
		}
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case len(group) > 1:
		if err := b.link(ctx, group[:len(group)/2]); err != nil {
			return err
		}
		return b.link(ctx, group[len(group)/2:])
	}
	if _, err := group[0].Go.BuildTests(ctx, "", dir, b.env, importPaths); err != nil {
		return fmt.Errorf("the tests do not build: %w", err)
	}
	group[0].broken = broken
	return nil
}
