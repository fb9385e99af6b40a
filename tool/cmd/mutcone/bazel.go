package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/bazel"
)

var bazelSystem = buildSystem{
	findRoot:   bazel.FindWorkspace,
	program:    func(c *config.Config) string { return c.Bazel.Program },
	judge:      bazel.Judge,
	buildFiles: bazel.BuildFiles,
	labels:     bazelLabels,
	testFilter: func(pattern string) []string { return []string{"--test_filter=" + pattern} },
}

func newBazelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bazel [patterns] [-- bazel flags]",
		Short: "Run mutation tests with Bazel",
		Long:  "Run mutation tests with Bazel.\n\nIt mutates the Go code in the packages that the patterns match (default //...), and runs each go_test that depends on that code.",
		Example: `  mutcone bazel init ../mutcone
  mutcone bazel --diff main
  mutcone bazel //cart/... -- --config=remote
  mutcone bazel --diff main --tests-from impacted.txt`,
	}
	cmd.Flags().String(labelsFlag, "", "run only the tests whose labels are in this `FILE`, such as the output of bazel-diff; - reads stdin")
	cmd.AddCommand(newBazelInitCommand())
	return bazelSystem.attach(cmd, "bazel")
}

const labelsFlag = "tests-from"

// listedLabels returns nil unless the command was given a list.
func listedLabels(cmd *cobra.Command) ([]string, error) {
	flag := cmd.Flags().Lookup(labelsFlag)
	if flag == nil || !flag.Changed {
		return nil, nil
	}
	name := flag.Value.String()
	read := func() ([]byte, error) { return os.ReadFile(name) }
	if name == "-" {
		read = func() ([]byte, error) { return io.ReadAll(cmd.InOrStdin()) }
	}
	text, err := read()
	var labels []string
	if err == nil {
		labels, err = bazel.ParseLabels(string(text))
	}
	if err != nil {
		return nil, fmt.Errorf("--%s %s: %w", labelsFlag, name, err)
	}
	return labels, nil
}

func newBazelInitCommand() *cobra.Command {
	var commit string
	cmd := &cobra.Command{
		Use:   "init [CHECKOUT | URL --commit SHA]",
		Short: "Add rules_mutcone to MODULE.bazel or WORKSPACE",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := findProject()
			if err != nil {
				return err
			}
			workspace, err := bazel.FindWorkspace(p.dir)
			if err != nil {
				return err
			}
			var source bazel.Source
			if len(args) > 0 {
				if source, err = rulesSource(args[0], commit, workspace); err != nil {
					return usageError(err)
				}
			}
			file, changed, err := bazel.Init(workspace, source)
			if errors.Is(err, bazel.ErrNoSource) {
				return usageError(err)
			} else if err != nil {
				return err
			}
			message := "%s has rules_mutcone already.\n"
			if changed {
				message = "Added rules_mutcone to %s. Next: mutcone bazel --diff main\n"
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), message, filepath.Base(file))
			return err
		},
	}
	cmd.Flags().StringVar(&commit, "commit", "", "with a git URL, the `SHA` of the commit to use")
	return cmd
}

// rulesSource keeps a relative path relative, so that it holds for everyone who lays out their checkouts alike.
func rulesSource(location, commit, workspace string) (bazel.Source, error) {
	if commit != "" {
		return bazel.Source{Remote: location, Commit: commit}, nil
	}
	if _, err := os.Stat(filepath.Join(location, "rules", "defs.bzl")); err != nil {
		return bazel.Source{}, fmt.Errorf("%s is not a checkout of mutcone; for a git URL, add --commit", location)
	}
	path, err := filepath.Abs(location)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil && !filepath.IsAbs(location) {
		path, err = filepath.Rel(workspace, path)
	}
	return bazel.Source{Path: filepath.ToSlash(path)}, err
}
