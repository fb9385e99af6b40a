package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

func newScopeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scope --diff REF [folders]",
		Short: "Print the lines that 'run --diff' would mutate",
		Example: `  mutcone scope --diff main
  mutcone scope --diff origin/main --format protobuf ./server/... > scope.pb`,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			if p.config.Run.Diff == "" {
				return usageError(errors.New("scope needs a ref to compare with, as in --diff main"))
			}
			if err := p.checkIncludes(cmd.Context()); err != nil {
				return err
			}
			inFolders, err := p.folderFilter(args)
			if err != nil {
				return usageError(err)
			}
			repo, err := git.Open(cmd.Context(), p.dir)
			if err != nil {
				return err
			}
			platform, err := p.platform(cmd.Context(), p.goTestFlags(nil))
			if err != nil {
				return err
			}
			change, err := p.readChange(cmd.Context(), repo, p.config.Run.Diff, platform)
			if err != nil {
				return err
			}
			scope.Narrow(change.Scope, "the folders given to mutcone scope leave it out", inFolders)
			change.Scope.Account = change.tests.Enter(change.Scope.Account, scope.NoBase)
			return writeScope(cmd.OutOrStdout(), p.config.Scope.Format, change.Scope)
		},
	}
	config.Bind(cmd, "run.diff", "run.test_changes", "run.tags", "run.exclude", "run.include", "scope")
	return cmd
}

// folderFilter accepts the files of the packages that patterns such as ./a and ./b/... name, or all if there are none.
func (p *project) folderFilter(patterns []string) (func(name string) bool, error) {
	var folders, trees []string
	for _, pattern := range patterns {
		dir, tree := strings.CutSuffix(filepath.ToSlash(pattern), "/...")
		rel, err := filepath.Rel(p.root, filepath.Join(p.dir, dir))
		if _, statErr := os.Stat(filepath.Join(p.dir, dir)); err != nil || statErr != nil || !build.IsLocalImport(dir) || !filepath.IsLocal(rel) {
			return nil, fmt.Errorf("%q is not a folder of the repository, such as ./server/... or ./server", pattern)
		}
		if folders = append(folders, filepath.ToSlash(rel)); tree {
			trees = append(trees, filepath.ToSlash(rel))
		}
	}
	return func(name string) bool {
		return len(patterns) == 0 || slices.Contains(folders, path.Dir(name)) || roots.Within(trees, name)
	}, nil
}

func writeScope(w io.Writer, format string, lines *pb.Scope) error {
	var out bytes.Buffer
	switch format {
	case "json":
		return writeMessage(w, lines)
	case "protobuf":
		data, err := proto.MarshalOptions{Deterministic: true}.Marshal(lines)
		if err != nil {
			return err
		}
		out.Write(data)
	default:
		fmt.Fprintf(&out, "%s changed since %s (merge base %s).\n", gate.Plural(lines.ChangedFiles, "file"), render.Plain(lines.Ref), plan.Short(lines.MergeBase))
		for _, pkg := range lines.Packages {
			for _, file := range pkg.Files {
				var ranges []string
				for _, r := range file.Lines {
					ranges = append(ranges, strings.TrimSuffix(fmt.Sprintf("%d-%d", r.First, r.Last), fmt.Sprintf("-%d", r.First)))
				}
				fmt.Fprintf(&out, "%s:%s\n", render.Plain(file.Path), strings.Join(ranges, ","))
			}
		}
		for _, entry := range lines.Account {
			if entry.Outcome == pb.ChangedLines_NOT_COMPARED && entry.Reason == scope.NoBase {
				fmt.Fprintf(&out, "%s: a run compares its tests with the base\n", render.Plain(entry.Path))
			}
		}
	}
	_, err := out.WriteTo(w)
	return err
}

// writeMessage prints protojson with every field present, and laid out the same in every build.
func writeMessage(w io.Writer, message proto.Message) error {
	data, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(message)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := json.Indent(&out, append(data, '\n'), "", "  "); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}
