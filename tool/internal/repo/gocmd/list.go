package gocmd

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
)

// Package is what mutcone needs of go list.
type Package struct {
	ImportPath   string // for a variant that is compiled for a test, "p [q.test]"
	Dir          string
	ForTest      string
	DepOnly      bool
	Standard     bool
	GoFiles      []string
	CgoFiles     []string
	TestGoFiles  []string
	XTestGoFiles []string
	Imports      []string
	Export       string
	Module       *Module
	Error        *struct{ Err string }

	// These matter only to the verdict cache.
	Name, DefaultGODEBUG                                                    string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles, EmbedFiles []string
}

// Module is the module that a package belongs to.
type Module struct {
	Path, Version, Dir, GoVersion string
}

// List returns the packages that match, their tests and all their dependencies, dependencies first. It compiles nothing.
func (g Go) List(ctx context.Context, patterns []string) ([]*Package, error) {
	const fields = "ImportPath,Dir,ForTest,DepOnly,Standard,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Imports,Module,Error," +
		"Name,DefaultGODEBUG,CFiles,CXXFiles,MFiles,HFiles,FFiles,SFiles,SysoFiles,EmbedFiles"
	return g.list(ctx, patterns, "-e", "-deps", "-test", "-json="+fields)
}

// Exports compiles packages, and returns the files that hold their types.
func (g Go) Exports(ctx context.Context, importPaths []string) (files map[string]string, err error) {
	files = map[string]string{}
	for some := range slices.Chunk(importPaths, 300) { // within the shortest command line
		packages, err := g.list(ctx, some, "-export", "-json=ImportPath,Export")
		if err != nil {
			return nil, err
		}
		for _, p := range packages {
			files[p.ImportPath] = p.Export
		}
	}
	return files, nil
}

func (g Go) list(ctx context.Context, patterns []string, flags ...string) (packages []*Package, err error) {
	// With a default.pgo, each import of a main package would be listed again, as "p [main]".
	out, err := g.output(ctx, slices.Concat(g.Flags.forCommand("list", flags...), []string{"-pgo=off", "--"}, patterns)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		p := new(Package)
		err, packages = decoder.Decode(p), append(packages, p)
	}
	return packages, err
}
