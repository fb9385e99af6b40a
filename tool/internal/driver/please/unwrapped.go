package please

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

// query runs a command of plz with mutcone on. The labels of stdin stand for an argument of "-".
type query func(command string, stdin []string, args ...string) ([]string, error)

func folderOf(label string) string {
	pkg, _, _ := strings.Cut(strings.TrimPrefix(label, "//"), ":")
	return path.Clean(pkg)
}

// unwrappedLibraries names each go_library of checked-in code that is not a mutcone_go_library, and so has no mutants.
func unwrappedLibraries(call query, request buildsystem.Request) (notes []*pb.Note, err error) {
	libraries, err := call("query alltargets --include go_package:* --exclude mutcone_library", nil, request.Targets()...)
	for _, label := range libraries {
		// Third-party code is downloaded, so its folder has no Go files.
		if sources, _ := filepath.Glob(filepath.Join(request.Root, filepath.FromSlash(folderOf(label)), "*.go")); len(sources) > 0 {
			notes = append(notes, &pb.Note{Path: path.Join(request.Selection.Prefix, folderOf(label)), Text: label + " was not mutated, because it is not a mutcone_go_library"})
		}
	}
	return notes, err
}

// unusedTests returns the tests that depend on the rewrite targets in catalogues, but have no target among results.
func unusedTests(call query, request buildsystem.Request, catalogues, results []string) (unused []action.LeftOut, err error) {
	tests, err := call("query alltargets --include test --exclude mutcone_gate", nil, request.TestTargets()...)
	tests = slices.DeleteFunc(tests, func(test string) bool {
		beside := func(catalogue string) bool { return folderOf(catalogue) == folderOf(test) }
		return slices.Contains(results, test+"_mutcone") || request.Tests == buildsystem.OwnTests && !slices.ContainsFunc(catalogues, beside)
	})
	if err != nil || len(tests) == 0 {
		return nil, err
	}
	dependants, err := call("query revdeps --level=-1", catalogues, "-")
	for _, test := range tests {
		if slices.Contains(dependants, test) {
			unused = append(unused, action.LeftOut{
				Label: test, Folder: path.Join(request.Selection.Prefix, folderOf(test)), Why: "mutcone can run only mutcone_go_test targets that are not labelled manual",
			})
		}
	}
	return unused, err
}
