package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/config"
)

func newConfigCommand() *cobra.Command {
	return newGroup("config", "Create mutcone.yaml, or print the settings", newConfigInitCommand(), newConfigShowCommand(), &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of mutcone.yaml, for editors",
		Example: "  mutcone config schema > mutcone.schema.json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return printJSON(cmd.OutOrStdout(), config.Schema()) },
	})
}

func newConfigInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a commented mutcone.yaml at the repository root",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := findProject()
			if err != nil {
				return err
			}
			path := filepath.Join(p.root, config.FileName)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already: edit it, or move it away to start again", path)
			}
			if err != nil {
				return err
			}
			_, err = file.WriteString(config.Template())
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			cmd.PrintErrln("Wrote", path)
			return nil
		},
	}
}

func newConfigShowCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Print each setting, its value and where that came from",
		Example: "  MUTCONE_RUN_DIFF=main mutcone config show --threshold-diff-total 90",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := openProject(cmd)
			if err != nil {
				return err
			}
			switch format {
			case "json":
				return printJSON(cmd.OutOrStdout(), p.config.Values())
			case "text":
				return printValues(cmd.OutOrStdout(), p.config.Values())
			}
			return usageError(fmt.Errorf("--format: %q is not one of text, json", format))
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "the `FORMAT` to print: text, json")
	config.Bind(cmd, "output", "run", "threshold")
	return cmd
}

func printValues(w io.Writer, values []config.Value) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Setting\tFrom\tValue")
	for _, v := range values {
		fmt.Fprintf(table, "%s\t%s\t", v.Key, v.Origin)
		encoder := json.NewEncoder(table)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(v.Value); err != nil {
			return err
		}
	}
	return table.Flush()
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
