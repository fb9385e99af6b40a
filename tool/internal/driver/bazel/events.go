package bazel

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

type fileSetID struct{ ID string }

type fileSet struct {
	Files []struct {
		Name       string
		PathPrefix []string
	}
	FileSets []fileSetID
}

// event is what we need of one line of Bazel's Build Event Protocol.
type event struct {
	ID struct {
		NamedSet        fileSetID
		TargetCompleted struct{ Label, Aspect string }
	}
	UnstructuredCommandLine struct{ Args []string }
	WorkspaceInfo           struct{ LocalExecRoot string }
	NamedSetOfFiles         fileSet
	Completed               *struct {
		OutputGroup []struct {
			Name     string
			FileSets []fileSetID
		}
	}
}

type events []event

func readEvents(path string) (all events, err error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading Bazel's build events: %w", err)
	}
	defer in.Close()
	for decoder := json.NewDecoder(in); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("reading Bazel's build events: %w", err)
		}
		all = append(all, e)
	}
	return all, nil
}

// rc returns the lines that Bazel's client read from every bazelrc but own, and whether it read that one.
func (all events) rc(own string) (words rc, readOwn bool) {
	var sources []string
	for _, e := range all {
		for _, arg := range e.UnstructuredCommandLine.Args {
			if source, ok := strings.CutPrefix(arg, "--rc_source="); ok {
				sources = append(sources, source)
				readOwn = readOwn || filepath.Base(source) == own
			} else if rest, ok := strings.CutPrefix(arg, "--default_override="); ok { // as in 1:test:ci=--test_env=A=1
				where, text, _ := strings.Cut(rest, "=")
				index, section, _ := strings.Cut(where, ":")
				command, config, _ := strings.Cut(section, ":")
				// The first source is the client itself, which describes the terminal.
				if i, _ := strconv.Atoi(index); i > 0 && i < len(sources) && filepath.Base(sources[i]) != own && slices.Contains(testSections, command) {
					words = append(words, rcWord{command, config, text})
				}
			}
		}
	}
	return words, readOwn
}

// rcFiles returns the paths of the bazelrc files that were read, but for own.
func (all events) rcFiles(own string) (files []string) {
	for _, e := range all {
		for _, arg := range e.UnstructuredCommandLine.Args {
			if file, ok := strings.CutPrefix(arg, "--rc_source="); ok && filepath.IsAbs(file) && filepath.Base(file) != own {
				files = append(files, file)
			}
		}
	}
	return files
}

// outputs holds the catalogues and results of each target that the aspect was built on.
type outputs map[string][]string

func (o outputs) files() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(o))...))))
}

// outputs goes by the files' names, since their URIs may point into a remote cache.
func (all events) outputs() outputs {
	var root string
	sets := map[fileSetID]fileSet{}
	for _, e := range all {
		if sets[e.ID.NamedSet] = e.NamedSetOfFiles; e.WorkspaceInfo.LocalExecRoot != "" {
			root = e.WorkspaceInfo.LocalExecRoot
		}
	}
	found := outputs{}
	for _, e := range all {
		if e.Completed == nil || !strings.Contains(e.ID.TargetCompleted.Aspect, "%"+aspectName) {
			continue
		}
		var files []string
		for _, group := range e.Completed.OutputGroup {
			for open := group.FileSets; group.Name == outputGroup && len(open) > 0; open = append(open[1:], sets[open[0]].FileSets...) {
				for _, file := range sets[open[0]].Files {
					files = append(files, filepath.Join(root, filepath.Join(file.PathPrefix...), file.Name))
				}
			}
		}
		found[mainLabel(e.ID.TargetCompleted.Label)] = files
	}
	return found
}
