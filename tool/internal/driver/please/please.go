// Package please drives the build definitions in rules/please through the plz program.
package please

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

// FindRepository returns the root of the Please repository that holds dir.
func FindRepository(dir string) (string, error) {
	return buildsystem.FindRoot(dir, ".plzconfig")
}

// Judge builds with mutcone on, and returns the catalogues and results.
func Judge(ctx context.Context, plz buildsystem.Program, request buildsystem.Request) ([]string, error) {
	flags, err := overrides(request)
	if err != nil {
		return nil, err
	}
	call := func(command string, args ...string) ([]string, error) {
		return plz.Lines(ctx, slices.Concat(strings.Fields(command), flags, request.Flags, args)...)
	}
	catalogues, err := call("query alltargets --include mutcone_catalogue", request.Targets()...)
	if err != nil || len(catalogues) == 0 {
		return nil, err
	}
	results, err := call("query alltargets --include mutcone_result --exclude manual", request.TestTargets()...)
	if err != nil {
		return nil, err
	}

	plz.Stdin = strings.Join(slices.Concat(catalogues, results), "\n")
	if _, err := call("build", "-"); err != nil {
		return nil, err
	}
	files, err := call("query output", "-")
	for i, file := range files {
		files[i] = filepath.Join(request.Root, file)
	}
	return files, err
}

// overrides gives each file's scope a key of its own, so that a rule's hash takes in only its own slice.
func overrides(request buildsystem.Request) ([]string, error) {
	type slice = map[string]action.JSON[*pb.FileScope]
	values := map[string]any{
		"rewrite": request.Planting,
		"run": action.Judging{
			Selection: request.Selection, OwnTests: request.Tests == buildsystem.OwnTests, SkipTests: request.SkipTests, Settings: request.Sandbox,
		},
	}
	for _, pkg := range request.Scope.GetPackages() {
		for _, file := range pkg.Files {
			path, inside := request.InWorkspace(file.Path)
			if !inside {
				continue
			}
			if strings.ContainsAny(path, ",: ") {
				return nil, fmt.Errorf("%q changed, and Please cannot be given its name; rename it", file.Path)
			}
			// Keys lose case and punctuation, so two files may share one.
			key := "scope-" + strings.ToLower(strings.NewReplacer("/", "-", ".", "-", "_", "-").Replace(path))
			if values[key] == nil {
				values[key] = slice{}
			}
			values[key].(slice)[path] = action.JSON[*pb.FileScope]{Message: file}
		}
	}

	flags := []string{"-o", "buildconfig.mutcone:on"}
	if request.Scope != nil {
		flags = append(flags, "-o", "buildconfig.mutcone-diff:on")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value, err := action.PleaseValue(values[key])
		if err != nil {
			return nil, err
		}
		flags = append(flags, "-o", "buildconfig.mutcone-"+key+":"+value)
	}
	return flags, nil
}
