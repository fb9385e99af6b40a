package main

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// builtFiles asks the go command which files of a scope, or with none of the whole run, are in the build.
// A report cannot tell, since it leaves out the files without mutants.
func builtFiles(ctx context.Context, o gotool.Options, lines *pb.Scope) (map[string]bool, error) {
	q := load.Query{Root: o.Root, Dir: o.Dir, Patterns: o.Patterns, Tests: "own"}
	if lines != nil {
		q.Only, q.Candidates = []string{}, []string{}
		for _, pkg := range lines.Packages {
			q.Only = append(q.Only, pkg.Dir)
		}
		if len(q.Only) == 0 {
			return nil, nil
		}
	}
	env, err := gocmd.ReadEnv(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	if q.Flags, err = gocmd.ParseFlags(env.GOFLAGS, o.GoTestFlags); err != nil {
		return nil, err
	}
	graph, err := load.Load(ctx, q)
	if err != nil {
		return nil, err
	}
	files := map[string]bool{}
	for _, p := range graph.Subjects {
		for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
			files[path.Join(p.Rel, name)] = true
		}
	}
	return files, nil
}

// modulesLeftOut returns the folders of the modules that a full run's patterns seem to take in, but that no wildcard enters.
func modulesLeftOut(ctx context.Context, o gotool.Options, report *pb.Report) ([]string, error) {
	modules, err := load.Modules(ctx, o.Root, o.Dir)
	if err != nil {
		return nil, err
	}
	patterns := o.Patterns
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	missing := maps.Clone(modules)
	maps.DeleteFunc(missing, func(dir, importPath string) bool {
		return !load.Names(patterns, o.Dir, filepath.Join(o.Root, dir), importPath)
	})
	found := func(name string) {
		for dir := range roots.Ancestors(path.Dir(name)) {
			if _, ok := modules[dir]; ok {
				delete(missing, dir)
				return
			}
		}
	}
	for _, file := range report.Files {
		found(file.Path)
	}
	if len(missing) == 0 {
		return nil, nil
	}
	files, err := builtFiles(ctx, o, nil)
	for name := range files {
		found(name)
	}
	return slices.Sorted(maps.Keys(missing)), err
}
