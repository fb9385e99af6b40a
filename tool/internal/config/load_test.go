package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func load(t *testing.T, file string, environ []string, args ...string) (*Config, error) {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, FileName), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := &cobra.Command{}
	Bind(cmd, "output", "format", "run", "threshold")
	if err := cmd.ParseFlags(args); err != nil {
		t.Fatal(err)
	}
	return Load(root, environ, cmd.Flags())
}

func TestValues(t *testing.T) {
	diff := func(c *Config) any { return c.Run.Diff }
	total := func(c *Config) any { return c.Threshold.Full.Total }
	exclude := func(c *Config) any { return c.Run.Exclude }
	for _, tc := range []struct {
		name, file, env, args string
		get                   func(*Config) any
		want                  any
	}{
		{"default", "", "", "", func(c *Config) any { return c.Run.Variants }, "lean"},
		{"file", "run: {diff: a}", "", "", diff, "a"},
		{"dotted key", "run.diff: a", "", "", diff, "a"},
		{"environment over file", "run: {diff: a}", "MUTCONE_RUN_DIFF=b", "", diff, "b"},
		{"flag over environment", "run: {diff: a}", "MUTCONE_RUN_DIFF=b", "--diff c", diff, "c"},
		{"empty flag turns off", "run: {diff: a}", "", "--diff=", diff, ""},
		{"commit of digits", "run: {diff: 0123456}", "", "", diff, "0123456"},
		{"byte order mark and CRLF", "\ufeffrun:\r\n  diff: a\r\n", "", "", diff, "a"},
		{"empty section", "run:\nthreshold: {}\n---\n", "", "", diff, ""},
		{"foreign variables", "", "HOME=/ MUTCONE_VERSION=1 MUTCONE_RUN_DIFF=b", "", diff, "b"},
		{"lowest percentage", "threshold: {total: 0}", "", "", total, new(0.0)},
		{"highest percentage", "threshold: {total: 100}", "", "", total, new(100.0)},
		{"items after brackets", "", `MUTCONE_RUN_EXCLUDE=(a,{b,c}),d),e\,f,g\`, "", exclude, []string{"(a,{b,c})", "d)", `e\,f`, `g\`}},
		{"gate is off", "", "", "", total, (*float64)(nil)},
		{"percent sign", "threshold: {total: 80.5%}", "", "", total, new(80.5)},
		{"empty variable keeps a gate", "threshold: {total: 80}", "MUTCONE_THRESHOLD_TOTAL=", "", total, new(80.0)},
		{"zero is a limit", "", "", "--threshold-diff-max-survivors 0", func(c *Config) any { return c.Threshold.Diff.MaxSurvivors }, new(0)},
		{"repeated flag replaces the file's list", "run: {exclude: [a, b, c]}", "", "-x d -x e{1,2}", exclude, []string{"d", "e{1,2}"}},
		{"list in a variable", "", "MUTCONE_RUN_EXCLUDE=a,[,;]", "", exclude, []string{"a", "[,;]"}},
		{"one item for a list", "run: {exclude: a}", "", "", exclude, []string{"a"}},
		{"boolean", "run: {race: yes}", "", "", func(c *Config) any { return c.Run.Race }, true},
		{"boolean off", "run: {race: true}", "", "--race=false", func(c *Config) any { return c.Run.Race }, false},
		{"entries", "edges: [{from: a, to: b}]", "", "", func(c *Config) any { return c.Edges }, []Edge{{From: "a", To: "b"}}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c, err := load(t, tc.file, strings.Fields(tc.env), strings.Fields(tc.args)...)
			if err != nil {
				t.Fatal(err)
			}
			if got := tc.get(c); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for _, tc := range []struct{ file, env, args, want string }{
		{"run: {dif: a}", "", "", `mutcone.yaml: unknown key "run.dif"; did you mean "run.diff"?`},
		{"exclude: [a]", "", "", `did you mean "run.exclude"?`},
		{"threshold: 80", "", "", `"threshold" is a section, not a setting; did you mean "threshold.total"?`},
		{"edges: [{form: a}]", "", "", `mutcone.yaml: edges: unknown key "form"; did you mean "from"?`},
		{"edges: a", "", "", "want a list of entries with the keys from, to, why"},
		{"run: {diff: [a]}", "", "", "mutcone.yaml: run.diff: want one value"},
		{"run: {race: maybe}", "", "", `"maybe" is neither true nor false`},
		{"run:\n\tdiff: a", "", "", "line 2: found character that cannot start any token; YAML wants plain spaces"},
		{"format: a\nformat: b", "", "", "already defined"},
		{"format: text\n---\nformat: json", "", "", "more than one document"},
		{strings.Repeat("#", maxFileSize+1), "", "", "limit of 1 MiB"},
		{"", "MUTCONE_THRESHOLD_TOTL=1", "", "unknown variable MUTCONE_THRESHOLD_TOTL; did you mean MUTCONE_THRESHOLD_TOTAL?"},
		{"", "MUTCONE_THRESHOLD_TOTAL=NaN", "", `MUTCONE_THRESHOLD_TOTAL: "NaN" is not a percentage`},
		{"", "MUTCONE_RUN_QUICKLY=1", "", "unknown variable MUTCONE_RUN_QUICKLY"},
		{"", "MUTCONE_FROMAT=json", "", "did you mean MUTCONE_FORMAT?"},
		{"", "", "--threshold-file -1", `"-1" is not a percentage`},
		{"", "", "--threshold-file 101", `--threshold-file: "101" is not a percentage`},
		{"", "", "-p -1", `--parallel: "-1" is not a whole number`},
		{"", "", "--variants most", `--variants: "most" is not one of lean, all`},
	} {
		_, err := load(t, tc.file, strings.Fields(tc.env), strings.Fields(tc.args)...)
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}

func TestPath(t *testing.T) {
	root, dir := t.TempDir(), t.TempDir()
	for _, tc := range []struct{ file, env, want string }{
		{"output: a", "", filepath.Join(root, "a")},
		{"", "", filepath.Join(root, "a")},
		{"output: b", "MUTCONE_OUTPUT=a", filepath.Join(dir, "a")},
	} {
		c, err := load(t, tc.file, strings.Fields(tc.env))
		if err != nil {
			t.Fatal(err)
		}
		if got := c.Path("output", "a", root, dir); got != tc.want || c.Path("output", dir, root, root) != dir {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}
