package bazel

import (
	"strings"
	"testing"
)

func parseRC(text string) (words rc) {
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		command, config, _ := strings.Cut(fields[0], ":")
		for _, field := range fields[1:] {
			words = append(words, rcWord{command, config, field})
		}
	}
	return words
}

func TestOptionsComeInBazelsOrder(t *testing.T) {
	r := parseRC(`test --test_tag_filters=late --test_arg --config=text
build --test_tag_filters=early --config ci
test:ci --test_arg=2
common:ci --test_arg=1 --config=ci
test:unused --test_arg=never
test:typed --test_filter=TestA,-TestB,TestC`)
	o := r.testOptions([]string{"--config=typed", "--test_arg", "3"})
	if got := o.value("test_tag_filters"); got != "late" {
		t.Errorf("the tag filter is %q", got)
	}
	if got, want := strings.Join(o.testArguments(), " "), "-test.run=TestA|TestC -test.skip=TestB 1 2 --config=text 3"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPlatformConfig(t *testing.T) {
	const sections = "test:linux --test_arg=1\ntest:macos --test_arg=1\ntest:windows --test_arg=1\n"
	for line, want := range map[string]int{"build --enable_platform_specific_config": 1, "build --enable_platform_specific_config=false": 0, "build -k": 0} {
		if got := parseRC(sections + line).testOptions(nil).testArguments(); len(got) != want {
			t.Errorf("%s gives %v", line, got)
		}
	}
}

func TestMovedLines(t *testing.T) {
	r := append(parseRC("test --test_summary terse -k --noverbose_test_summary\nbuild --a\ntest:ci --test_summary=none -- -//old/..."), rcWord{"test", "", `--test_arg=a "b" #\`})
	want := `build "-k" "--test_arg=a \"b\" #\\"` + "\nbuild:ci\n"
	if got := r.moved("build", "test"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestQueryGetsNoAliases(t *testing.T) {
	got := parseRC("test --norace -k\nbuild --flag_alias race=//:race").forQuery([]string{"--race=1", "--config=ci"})
	if want := "common \"--flag_alias=race=//:race\"\ncommon \"-k\"\ncommon \"--config=ci\"\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
