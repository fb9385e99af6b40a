package bazel

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

const (
	aspectName  = "mutcone_aspect"
	outputGroup = "mutcone"
)

// Judge finds the targets that depend on the mutated files, and builds the aspect on those alone.
func Judge(ctx context.Context, bazel buildsystem.Program, request buildsystem.Request) (*buildsystem.Outcome, error) {
	s, err := newSession(bazel, request.Root, request.Flags)
	if err != nil {
		return nil, err
	}
	defer s.close()
	found, err := s.survey(ctx, request)
	if err != nil {
		return nil, err
	}
	outcome := &buildsystem.Outcome{}
	if found.partial {
		outcome.Notes = append(outcome.Notes, &pb.Note{
			Path: path.Clean(request.Selection.Prefix), Text: "Bazel could not load some targets, as it says above, so any tests among them were left out",
		})
	}
	outputs, err := s.buildInRounds(ctx, request, found)
	if err != nil {
		return nil, explain(err, request.Root)
	}
	outcome.Files = outputs.files()
	outcome.LeftOut, err = leftOut(found.tests, outputs, request.Selection.Prefix)
	return outcome, err
}

// aspectFlags holds no option that belongs to a configuration, so Bazel keeps its analysis.
func (s *session) aspectFlags(request buildsystem.Request) []string {
	variants, mutate := "lean", "linked"
	if request.AllVariants {
		variants = "all"
	}
	if request.Tests == buildsystem.OwnTests {
		mutate = "own"
	}
	// The user's own output groups, such as a linter's, are no part of this build.
	var groups []string
	for _, group := range commaList(strings.Join(s.options().values("output_groups"), ",")) {
		groups = append(groups, "-"+strings.TrimLeft(group, "+-"))
	}
	return []string{
		"--aspects=@rules_mutcone//rules:defs.bzl%" + aspectName, "--aspects_parameters=variants=" + variants, "--aspects_parameters=mutate=" + mutate,
		"--output_groups=" + strings.Join(append(groups, outputGroup), ","), `--remote_download_regex=.*\.mutcone.*\.(catalogue|result)\.pb`,
		"--skip_incompatible_explicit_targets", "--nobuild_tests_only", "--norun_validations", "--show_result=0",
	}
}

// leftOut names each test that depends on a mutated file, and did not get its mutants.
func leftOut(tests []candidate, outputs outputs, prefix string) (all []action.LeftOut, err error) {
	catalogues := map[string][]string{} // the files that each holds
	for _, test := range tests {
		why := test.obstacle
		built, ok := outputs[test.label]
		switch {
		case why != "":
		case !ok:
			why = "Bazel skipped it, as it does on a platform that a test does not suit"
		case test.files == nil:
			continue
		default:
			why = "it does not link this code, and has no go_binary of it among its data"
			judged := map[string]bool{}
			for _, catalogue := range action.MergeOf(built).Catalogues {
				if _, known := catalogues[catalogue]; !known {
					if catalogues[catalogue], err = action.FilesOf(catalogue); err != nil {
						return nil, err
					}
				}
				for _, file := range catalogues[catalogue] {
					judged[file] = true
				}
			}
			test.files = slices.DeleteFunc(test.files, func(file string) bool { return judged[file] })
		}
		for i, file := range test.files {
			test.files[i] = prefix + file
		}
		all = append(all, action.LeftOut{Label: test.label, Why: why, Folder: path.Clean(prefix + packageOf(test.label)), Files: test.files})
	}
	return all, nil
}

// explain adds the likely remedy to a failed build.
func explain(err error, workspace string) error {
	if file, _, readErr := dependencyFile(workspace); readErr == nil && file.RuleNamed(moduleName) == nil {
		return fmt.Errorf("%w; %s does not mention %s, so run 'mutcone bazel init'", err, filepath.Base(file.Path), moduleName)
	}
	return err
}
