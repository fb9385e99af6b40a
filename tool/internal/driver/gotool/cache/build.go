package cache

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/folder"
)

// ambient lists the variables that the C toolchain, the loader and the runtime read without a trace.
var ambient = strings.Fields(`PKG_CONFIG_PATH LD_LIBRARY_PATH LD_PRELOAD GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GORACE TZ ZONEINFO`)

// builds has a digest of each package's code, which covers all that it imports.
type builds struct {
	disk     *disk
	setting  uint64   // what all builds share
	fixed    []string // folders whose files never change under one name
	packages map[*load.Package]uint64
}

func newBuilds(config Config, disk *disk) *builds {
	env := config.Env
	b := &builds{disk: disk, packages: map[*load.Package]uint64{}}
	b.fixed = slices.DeleteFunc([]string{env.GOMODCACHE, env.GOROOT}, func(dir string) bool { return dir == "" || folder.Holds(dir, config.Root) })
	env.GOMODCACHE, env.GOROOT, env.GOWORK = "", "", "" // Where things lie must not matter, or no other machine could use the result.
	env.GOCACHE, env.GOENV, env.GOPATH, env.GOTMPDIR = "", "", "", ""
	d := newDigest(OwnVersion(), env, strings.Join(config.Flags, "\x00"), os.Geteuid() == 0)
	for _, name := range ambient {
		d.add(os.Getenv(name))
	}
	b.setting = d.sum()
	return b
}

// OwnVersion stands for the mutators and the engine. It may hash this program, so it pays to call it early.
var OwnVersion = sync.OnceValue(func() any {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty") {
		return info.Main.Version
	}
	program, err := os.Executable()
	if err != nil {
		return unknown()
	}
	return digestOfFile(program)
})

func (b *builds) pinned(path string) bool {
	return slices.ContainsFunc(b.fixed, func(dir string) bool { return folder.Holds(dir, path) })
}

func (b *builds) ofTester(t *load.Tester) uint64 {
	return newDigest(b.ofPackage(t.Main), t.Rel, t.Main.DefaultGODEBUG).sum()
}

func (b *builds) ofPackage(p *load.Package) uint64 {
	if sum, ok := b.packages[p]; ok {
		return sum
	}
	b.packages[p] = 0 // The go command refuses an import cycle, but lists it.
	d := newDigest(b.setting, p.ImportPath, p.Error != nil)
	if m := p.Module; m != nil {
		d.add(m.Path, m.GoVersion)
	}
	for _, dir := range b.fixed {
		if folder.Holds(dir, p.Dir) {
			d.add(filepath.ToSlash(p.Dir[len(dir):])) // It names the version, after any replacement.
		}
	}
	for _, name := range b.sources(p) {
		d.add(filepath.ToSlash(name), b.disk.file(filepath.Join(p.Dir, name)))
	}
	for _, imported := range p.Imports {
		if !imported.Standard {
			d.add(b.ofPackage(imported))
		}
	}
	b.packages[p] = d.sum()
	return b.packages[p]
}

// sources names the files that a package is built from, where they can change.
func (b *builds) sources(p *load.Package) []string {
	if b.pinned(p.Dir) || p.IsTestMain() {
		return nil
	}
	return slices.Concat(p.GoFiles, p.CgoFiles, p.CFiles, p.CXXFiles, p.MFiles, p.HFiles, p.FFiles, p.SFiles, p.SysoFiles, p.EmbedFiles)
}

// disturbed reports whether the code of a package or its imports was edited during the run.
func (b *builds) disturbed(p *load.Package) bool {
	return slices.ContainsFunc(p.Closure(), func(p *load.Package) bool {
		names := b.sources(p)
		return len(names) > 0 && b.disk.disturbed(p.Dir, true) ||
			slices.ContainsFunc(names, func(name string) bool { return b.disk.disturbed(filepath.Join(p.Dir, name), false) })
	})
}
