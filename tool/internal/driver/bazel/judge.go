package bazel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// settings is the file that rules/private/request.bzl reads.
type settings struct {
	Packages    []string         `json:"packages,omitzero"`
	Selection   action.Selection `json:"selection"`
	IgnoreCalls []string         `json:"ignore_calls"`
	OwnTests    bool             `json:"own_tests"`
	Shards      int              `json:"shards"`
	SkipTests   []string         `json:"skip_tests,omitempty"`
	sandbox.Settings
}

// exitNoTests is what Bazel says when the user's own test filters leave out the placeholder.
const exitNoTests = 4

// Judge applies the aspect, and returns the catalogues and results that it built.
func Judge(ctx context.Context, bazel buildsystem.Program, request buildsystem.Request) ([]string, error) {
	packages, err := packagesOf(ctx, bazel, request.Patterns)
	if err != nil {
		return nil, err
	}
	inputs, flags, err := writeRequest(request, packages)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "mutcone-bazel")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	events := filepath.Join(scratch, "events.json")

	variants := "lean"
	if request.AllVariants {
		variants = "all"
	}
	// `bazel build` would ignore the test lines of .bazelrc, such as --test_env. So this is `bazel test`
	// with a filter that only the placeholder passes.
	_, err = bazel.Lines(ctx, slices.Concat(
		[]string{"test", "--remote_download_outputs=toplevel", "--show_result=0"},
		request.Flags,
		flags,
		[]string{
			"--aspects=@rules_mutcone//rules:defs.bzl%mutcone_aspect", "--aspects_parameters=variants=" + variants, "--output_groups=mutcone",
			"--test_tag_filters=mutcone-placeholder", "--nobuild_tests_only", "--test_summary=none", "--test_output=errors",
			"--norun_validations", "--build_event_json_file=" + events, "--",
		},
		targets(request),
		[]string{"@rules_mutcone//rules/private:placeholder"},
	)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != exitNoTests) {
		return nil, explain(err, request.Root)
	}
	for path, want := range inputs {
		if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
			return nil, fmt.Errorf("%s changed during the build; run one 'mutcone bazel' at a time in a workspace", path)
		}
	}
	return readOutputs(events)
}

// targets puts the tests last, since a negative pattern takes back what came before it.
func targets(request buildsystem.Request) []string {
	if slices.Equal(request.Targets(), request.TestTargets()) {
		return request.Targets()
	}
	return slices.Concat(request.Targets(), request.TestTargets())
}

// packagesOf returns the Bazel packages that patterns match, or nil for no patterns.
func packagesOf(ctx context.Context, bazel buildsystem.Program, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	expression := "set()"
	for _, pattern := range patterns {
		operator := " + "
		if rest, negative := strings.CutPrefix(pattern, "-"); negative {
			operator, pattern = " - ", rest
		}
		if strings.Contains(pattern, `"`) {
			return nil, fmt.Errorf("the pattern %s holds a quotation mark", pattern)
		}
		expression += operator + `"` + pattern + `"`
	}
	labels, err := bazel.Lines(ctx, "query", "--output=label", "--noshow_progress", expression)
	if err != nil {
		return nil, err
	}
	packages := []string{}
	for _, label := range labels {
		name, _, _ := strings.Cut(strings.TrimPrefix(label, "//"), ":")
		packages = append(packages, name)
	}
	slices.Sort(packages)
	return slices.Compact(packages), nil
}

// writeRequest returns the files that it wrote, and the flags that name them. The names are the same in
// every run, since a new --repo_env makes Bazel check each repository again.
func writeRequest(request buildsystem.Request, packages []string) (files map[string][]byte, flags []string, err error) {
	const settingsFile, scopeFile = ".mutcone/bazel/settings.json", ".mutcone/bazel/scope.json"
	at := func(name string) string { return filepath.Join(request.Root, filepath.FromSlash(name)) }
	files = map[string][]byte{}
	flags = []string{"--repo_env=MUTCONE_SETTINGS=" + settingsFile, "--repo_env=MUTCONE_SCOPE="}

	ownTests := request.Tests == buildsystem.OwnTests
	files[at(settingsFile)], err = json.Marshal(settings{packages, request.Selection, request.IgnoreCalls, ownTests, request.Shards, request.SkipTests, request.Sandbox})
	if err == nil && request.Scope != nil {
		flags[1] += scopeFile
		files[at(scopeFile)], err = protojson.Marshal(request.Scope)
	}
	if err := errors.Join(err, store.MakeDir(filepath.Dir(at(settingsFile)))); err != nil {
		return nil, nil, err
	}
	for path, content := range files {
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if err := os.WriteFile(path, content, 0o666); err != nil {
			return nil, nil, err
		}
	}
	return files, flags, nil
}

// explain adds the likely remedy to a failed build.
func explain(err error, workspace string) error {
	if file, _, readErr := dependencyFile(workspace); readErr == nil && file.RuleNamed(moduleName) == nil {
		return fmt.Errorf("%w; %s does not mention %s, so run 'mutcone bazel init'", err, filepath.Base(file.Path), moduleName)
	}
	return err
}
