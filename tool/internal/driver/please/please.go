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
func Judge(ctx context.Context, plz buildsystem.Program, request buildsystem.Request) (*buildsystem.Outcome, error) {
	scope, err := request.Scope()
	if err != nil {
		return nil, err
	}
	flags, err := overrides(request, scope)
	if err != nil {
		return nil, err
	}
	call := func(command string, stdin []string, args ...string) ([]string, error) {
		plz.Stdin = strings.Join(stdin, "\n")
		return plz.Lines(ctx, slices.Concat(strings.Fields(command), flags, request.Flags, args)...)
	}
	outcome := &buildsystem.Outcome{}
	if scope == nil { // In a diff run, the account of the changed lines names such code.
		if outcome.Notes, err = unwrappedLibraries(call, request); err != nil {
			return nil, err
		}
	}
	catalogues, err := call("query alltargets --include mutcone_catalogue", nil, request.Targets()...)
	if err != nil || len(catalogues) == 0 {
		return outcome, err
	}
	results, err := call("query alltargets --include mutcone_result --exclude manual", nil, request.TestTargets()...)
	if err != nil {
		return nil, err
	}
	if outcome.LeftOut, err = unusedTests(call, request, catalogues, results); err != nil {
		return nil, err
	}

	targets := slices.Concat(catalogues, results)
	if _, err := call("build", targets, "-"); err != nil {
		return nil, err
	}
	outcome.Files, err = call("query output", targets, "-")
	for i, file := range outcome.Files {
		outcome.Files[i] = filepath.Join(request.Root, file)
	}
	return outcome, err
}

// overrides gives each file's scope a key of its own, so that a rule's hash takes in only its own slice.
func overrides(request buildsystem.Request, scope *pb.Scope) ([]string, error) {
	type slice = map[string]action.JSON[*pb.FileScope]
	values := map[string]any{
		"rewrite": request.Planting,
		"run": action.Judging{
			Selection: request.Selection, OwnTests: request.Tests == buildsystem.OwnTests, SkipTests: request.SkipTests, Settings: request.Sandbox,
		},
	}
	for _, pkg := range scope.GetPackages() {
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
	if scope != nil {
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
