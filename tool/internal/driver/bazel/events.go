package bazel

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// event is what we need of one line of Bazel's Build Event Protocol.
type event struct {
	WorkspaceInfo struct {
		LocalExecRoot string
	}
	NamedSetOfFiles struct {
		Files []struct {
			Name       string
			PathPrefix []string
		}
	}
}

// readOutputs returns the files that a build reported. Their URIs may point into a remote cache, so it goes by name.
func readOutputs(path string) ([]string, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()

	var root string
	var files []string
	for decoder := json.NewDecoder(in); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("reading Bazel's build events: %w", err)
		}
		if e.WorkspaceInfo.LocalExecRoot != "" {
			root = e.WorkspaceInfo.LocalExecRoot
		}
		for _, file := range e.NamedSetOfFiles.Files {
			files = append(files, filepath.Join(append(file.PathPrefix, file.Name)...))
		}
	}
	for i, file := range files {
		files[i] = filepath.Join(root, file)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}
