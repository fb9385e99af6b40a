package action

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// pleaseHook is the import path that mutcone_runtime gives the run-time package.
const pleaseHook = "mutcone.invalid/hook"

// Please runs a step of rules/please/mutcone.build_defs. A Please rule learns the paths of its inputs only as it
// runs, so each step is described by its environment instead of a file.
func Please(ctx context.Context, step string, args []string) error {
	switch step {
	case "runtime":
		return os.CopyFS("_out", hook.Source)
	case "rewrite":
		return pleaseRewrite(ctx)
	case "collect":
		return pleaseCollect()
	case "run":
		return pleaseRun(ctx, args)
	case "merge":
		files, err := filesBelow(".", ".pb")
		if err != nil {
			return err
		}
		merge := MergeOf(files)
		merge.Output, merge.System = os.Getenv("OUT"), "plz"
		return merge.Do(ctx)
	}
	return fmt.Errorf("unknown step %q; mutcone.build_defs and mutcone-action must be of one version", step)
}

// PleaseValue encodes a value so that it passes unharmed through Please's -o flag and a rule's environment.
// A dot joins several.
func PleaseValue(value any) (string, error) {
	data, err := json.Marshal(value)
	return base64.RawURLEncoding.EncodeToString(data), err
}

func decodePleaseValue(text string, value any) error {
	data, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || text == "" {
		return err
	}
	return json.Unmarshal(data, value)
}

func listed(variable string) []string { return strings.Fields(os.Getenv(variable)) }

func pleaseRewrite(ctx context.Context) error {
	rewrite := Rewrite{
		ImportPath: os.Getenv("MUTCONE_IMPORT_PATH"), Hook: pleaseHook, Catalogue: os.Getenv("OUTS_CATALOGUE"),
		GoVersion: strings.TrimPrefix(strings.Fields(runtime.Version())[0], "go"), // The tool is built with the Go that Please uses.
		GOOS:      os.Getenv("OS"), GOARCH: os.Getenv("ARCH"), Cgo: os.Getenv("MUTCONE_CGO") == "True", Tags: listed("MUTCONE_TAGS"),
	}
	if err := decodePleaseValue(os.Getenv("MUTCONE_REWRITE"), &rewrite.Planting); err != nil {
		return err
	}
	scopes := map[string]JSON[*pb.FileScope]{}
	for text := range strings.SplitSeq(os.Getenv("MUTCONE_SCOPE"), ".") {
		if err := decodePleaseValue(text, &scopes); err != nil {
			return err
		}
	}
	outputs := listed("OUTS_GO")
	for i, path := range listed("SRCS_GO") {
		scope, inScope := scopes[path]
		rewrite.Sources = append(rewrite.Sources, Source{Path: path, Output: outputs[i], Mutable: inScope || len(scopes) == 0, Scope: scope})
	}
	for _, path := range listed("SRCS_GENERATED") {
		rewrite.Sources = append(rewrite.Sources, Source{Path: path})
	}

	var err error
	if rewrite.Imports, err = readImportConfigs(); err != nil {
		return err
	}
	return rewrite.Do(ctx)
}

// readImportConfigs reads the files in which each go_library says where its archive is.
func readImportConfigs() (map[string]Export, error) {
	files, err := filesBelow(".", ".importconfig")
	if err != nil {
		return nil, err
	}
	imports := map[string]Export{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(content)) {
			if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "packagefile "); ok {
				path, archive, _ := strings.Cut(rest, "=")
				imports[path] = Export{Package: path, File: archive}
			}
		}
	}
	return imports, nil
}

// pleaseCollect picks the catalogues out of a test's transitive dependencies, which the run step must not see.
func pleaseCollect() error {
	files, err := filesBelow(".", catalogueSuffix)
	if err != nil {
		return err
	}
	out := os.Getenv("OUT")
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	for i, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, strconv.Itoa(i)+catalogueSuffix), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func pleaseRun(ctx context.Context, args []string) error {
	catalogues, err := filesBelow(os.Getenv("SRCS_CATALOGUES"), catalogueSuffix)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	binary, unplaced := filepath.Abs(os.Getenv("SRCS_TEST"))
	if err := errors.Join(err, unplaced); err != nil {
		return err
	}
	run := Run{Catalogues: catalogues, Result: os.Getenv("OUT"), Shards: 1, Folder: os.Getenv("PKG_DIR"), Test: Test{
		Package: os.Getenv("MUTCONE_IMPORT_PATH"), Executable: self, Args: args, Dir: ".",
		Files:         map[string]string{},
		Env:           map[string]string{"DATA": os.Getenv("SRCS_DATA"), PleaseTestVariable: binary},
		InheritEnv:    []string{"ARCH", "LANG", "OS", "PATH", "PKG", "PKG_DIR"},
		RootVariables: []string{"TEST_DIR", "TMP_DIR"}, TempVariables: []string{"HOME"},
	}}
	// The library beside the test may have an import_path of its own.
	read, err := readAll[pb.Catalogue](catalogues)
	if err != nil {
		return err
	}
	for _, catalogue := range read {
		if slices.ContainsFunc(catalogue.Files, func(f *pb.File) bool { return path.Dir(f.Path) == run.Folder }) {
			run.Test.Package = catalogue.ImportPath
		}
	}
	if os.Getenv("MUTCONE_ROOT_COMPAT") == "True" {
		run.Test.Dir = os.Getenv("PKG_DIR")
	}
	for _, name := range listed("SRCS_DATA") {
		run.Test.Files[name] = name
	}
	for _, variable := range os.Environ() {
		if rest, ok := strings.CutPrefix(variable, "MUTCONE_ENV_"); ok {
			name, value, _ := strings.Cut(rest, "=")
			run.Test.Env[name] = value
		}
	}
	if err := decodePleaseValue(os.Getenv("MUTCONE_RUN"), &run.Judging); err != nil {
		return err
	}
	var own Judging // what the rule adds to the command's settings
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MUTCONE_ALLOW"), "{}")), &own); err != nil {
		return fmt.Errorf("skip_tests, writable and network must be lists of strings: %w", err)
	}
	run.SkipTests, run.Writable, run.Network = append(run.SkipTests, own.SkipTests...), append(run.Writable, own.Writable...), append(run.Network, own.Network...)
	return run.Do(ctx)
}

func filesBelow(root, suffix string) (files []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, suffix) {
			files = append(files, path)
		}
		return err
	})
	return files, err
}
