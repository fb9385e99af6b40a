package bazel

import (
	"runtime"
	"slices"
	"strings"
)

// rcWord is one word of a bazelrc file, such as "--test_env=A=1" on a line that starts with "test:ci".
type rcWord struct {
	Command, Config, Text string
}

// rc holds the words of all the user's bazelrc files, in order.
//
// mutcone calls `bazel query` and `bazel build`, since `bazel test` would build every plain test binary. It hands both
// the lines that `bazel test` would read. Any other options would build other code, and make Bazel drop its analysis.
type rc []rcWord

// The sections that `bazel test` reads, in the order in which it applies them.
var testSections = []string{"always", "common", "build", "test"}

// Options that only `bazel test` accepts, and options whose value mutcone reads. A value may be a word of its own.
var (
	testOnlyOptions = []string{"test_summary", "print_relative_test_log_paths", "test_verbose_timeout_warnings", "verbose_test_summary"}
	valueOptions    = []string{
		"action_env", "build_event_json_file", "build_tag_filters", "config", "flag_alias", "output_groups", "repo_env", "test_arg", "test_filter",
		"test_lang_filters", "test_size_filters", "test_summary", "test_tag_filters", "test_timeout_filters",
	}
)

// joined turns "--config", "ci" into "--config=ci".
func joined(words []string) (all []string) {
	for i := 0; i < len(words); i++ {
		word := words[i]
		if name, ok := strings.CutPrefix(word, "--"); ok && slices.Contains(valueOptions, name) && i+1 < len(words) {
			i++
			word += "=" + words[i]
		}
		all = append(all, word)
	}
	return all
}

// forBuild drops the options that `bazel build` would refuse, and any patterns that a line such as "test -- -//old/..." adds.
func forBuild(words []string) []string {
	return slices.DeleteFunc(joined(words), func(word string) bool {
		if word == "--" || strings.HasPrefix(word, "-//") || strings.HasPrefix(word, "-@") {
			return true
		}
		return setsAny(word, testOnlyOptions)
	})
}

// setsAny reports whether a word is --NAME, --noNAME or --NAME=VALUE for one of the names.
func setsAny(word string, names []string) bool {
	option, _, _ := strings.Cut(word, "=")
	return slices.ContainsFunc(names, func(name string) bool { return option == "--"+name || option == "--no"+name })
}

func (r rc) section(command, config string) (words []string) {
	for _, word := range r {
		if word.Command == command && word.Config == config {
			words = append(words, word.Text)
		}
	}
	return words
}

// options are the words that a command gets in the end, with every --config expanded.
type options []string

// testOptions returns what `bazel test` would get with these flags.
func (r rc) testOptions(flags []string) (all options) {
	var expand func(words, within []string)
	apply := func(config string, within []string) {
		if slices.Contains(within, config) { // Bazel reports the cycle.
			return
		}
		for _, command := range testSections {
			expand(r.section(command, config), append(within, config))
		}
	}
	expand = func(words, within []string) {
		for _, word := range joined(words) {
			if config, ok := strings.CutPrefix(word, "--config="); ok {
				apply(config, within)
			} else if slices.Contains([]string{"", "=true", "=yes", "=1"}, strings.TrimPrefix(word, "--enable_platform_specific_config")) {
				apply(strings.Replace(runtime.GOOS, "darwin", "macos", 1), within)
			} else {
				all = append(all, word)
			}
		}
	}
	apply("", nil)
	expand(flags, nil)
	return all
}

// values returns each value that an option is given.
func (o options) values(name string) (values []string) {
	for _, word := range o {
		if value, ok := strings.CutPrefix(word, "--"+name+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

// value returns the one that counts.
func (o options) value(name string) string {
	values := append([]string{""}, o.values(name)...)
	return values[len(values)-1]
}

// testArguments returns what a go_test gets from --test_arg and --test_filter.
func (o options) testArguments() (args []string) {
	var run, skip []string
	for _, filter := range commaList(o.value("test_filter")) {
		if name, negative := strings.CutPrefix(filter, "-"); negative {
			skip = append(skip, name)
		} else {
			run = append(run, filter)
		}
	}
	if run != nil {
		args = append(args, "-test.run="+strings.Join(run, "|"))
	}
	if skip != nil {
		args = append(args, "-test.skip="+strings.Join(skip, "|"))
	}
	return append(args, o.values("test_arg")...)
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// moved returns a bazelrc in which the lines of some commands are lines of another.
func (r rc) moved(to string, from ...string) string {
	var text strings.Builder
	for _, command := range from {
		var configs []string
		for _, word := range r {
			if word.Command == command && !slices.Contains(configs, word.Config) {
				configs = append(configs, word.Config)
				text.WriteString(rcLine(strings.TrimSuffix(to+":"+word.Config, ":"), forBuild(r.section(command, word.Config))))
			}
		}
	}
	return text.String()
}

// forQuery returns a bazelrc that gives a query the options of `bazel test`. On a common line Bazel ignores one that
// a query does not take, unless it is an alias of a build setting.
func (r rc) forQuery(flags []string) string {
	all := slices.Clone(r)
	for _, flag := range flags {
		all = append(all, rcWord{Command: "typed", Text: flag})
	}
	var aliases []string
	for _, alias := range r.testOptions(flags).values("flag_alias") {
		name, _, _ := strings.Cut(alias, "=")
		aliases = append(aliases, name)
	}
	all = slices.DeleteFunc(all, func(word rcWord) bool { return setsAny(word.Text, aliases) })
	return all.moved("common", "build", "test", "typed")
}

func rcLine(start string, words []string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, word := range words {
		start += ` "` + escape.Replace(word) + `"`
	}
	return start + "\n"
}
