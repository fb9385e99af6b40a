package bazel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// settings is the file that rules/private/request.bzl reads.
type settings struct {
	Packages    []string                 `json:"packages,omitzero"`
	Selection   action.Selection         `json:"selection"`
	IgnoreCalls []string                 `json:"ignore_calls"`
	Shards      int                      `json:"shards"`
	SkipTests   []string                 `json:"skip_tests,omitempty"`
	Tests       map[string]*testSettings `json:"tests"` // those to run, by label
	TestArgs    []string                 `json:"test_args"`
	sandbox.Settings
}

type testSettings struct {
	Plain   bool     `json:"plain"`             // its plain binary comes along
	Mutants []string `json:"mutants,omitempty"` // the ids that it is to judge; nil means all
}

// requestFiles holds what the aspect reads, by path.
type requestFiles map[string][]byte

// writeRequest writes to the folder that MODULE.bazel and rules/deps.bzl name.
func writeRequest(root string, s settings, scope *pb.Scope) (requestFiles, error) {
	dir := filepath.Join(root, ".mutcone", "bazel")
	settingsText, err := json.Marshal(s)
	scopeText := []byte("null")
	if err == nil && scope != nil {
		scopeText, err = protojson.Marshal(scope)
	}
	if err := errors.Join(err, store.MakeDir(dir)); err != nil {
		return nil, err
	}
	files := requestFiles{filepath.Join(dir, "settings.json"): settingsText, filepath.Join(dir, "scope.json"): scopeText}
	for path, content := range files {
		if !holds(path, content) {
			if err := os.WriteFile(path, content, 0o666); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func (files requestFiles) checkUnchanged() error {
	for path, content := range files {
		if !holds(path, content) {
			return fmt.Errorf("%s changed during the build; run one 'mutcone bazel' at a time in a workspace", path)
		}
	}
	return nil
}

func holds(path string, content []byte) bool {
	found, err := os.ReadFile(path)
	return err == nil && bytes.Equal(found, content)
}
