package gocmd

import (
	"regexp"
	"slices"
	"strings"
)

// A word is a run of text without white space, except inside quotes.
type word struct {
	text       string
	start, end int
}

var wordPattern = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)

func words(line string) (all []word) {
	for _, at := range wordPattern.FindAllStringIndex(line, -1) {
		all = append(all, word{line[at[0]:at[1]], at[0], at[1]})
	}
	return all
}

// unquote removes one pair of quotes from around the whole of text.
func unquote(text string) string {
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && strings.IndexByte(text[1:], text[0]) == len(text)-2 {
		return text[1 : len(text)-1]
	}
	return text
}

// SplitFlags returns the arguments that a shell would have given go test, for items that were written in a file.
// "-short -timeout 30s" is three arguments. "-ldflags=-X a=b" and "-run=A B" are one each, because what follows
// the space is no flag of go test.
func SplitFlags(items []string) (args []string) {
	for i, item := range items {
		if slices.ContainsFunc(args, func(arg string) bool { return flagName(arg) == "args" }) {
			return append(args, items[i:]...)
		}
		awaited := false
		if n := len(args); n > 0 && !strings.Contains(args[n-1], "=") && flagName(args[n-1]) != "" {
			kind := flagKinds[flagName(args[n-1])]
			awaited = kind.takesValue() || kind == testsOwn && flagName(item) == ""
		}
		if awaited {
			args = append(args, item)
		} else {
			args = append(args, splitLine(item)...)
		}
	}
	return args
}

func splitLine(line string) (args []string) {
	rest := words(line)
	if len(rest) > 1 && rest[0].text == "go" && rest[1].text == "test" {
		rest = rest[2:]
	} else if len(rest) > 0 && flagName(unquote(rest[0].text)) == "" && rest[0].text != "./..." {
		return []string{line}
	}
	for forTest := false; len(rest) > 0; {
		first := rest[0]
		rest = rest[1:]
		name := flagName(first.text)
		flag, value, joined := strings.Cut(first.text, "=")
		forTest = forTest || name == "args"
		switch {
		case first.text == "./..." && !forTest: // mutcone chooses the packages
			continue
		case name == "" || !joined && (forTest || !flagKinds[name].takesValue() || len(rest) == 0):
			args = append(args, unquote(first.text))
			continue
		case joined:
			first.start += len(flag) + 1
		default:
			first, value, rest = rest[0], rest[0].text, rest[1:]
		}
		for quoted := unquote(value) != value; !quoted && !forTest && len(rest) > 0 && continues(name, rest[0].text); rest = rest[1:] {
			first.end = rest[0].end
		}
		if value = unquote(line[first.start:first.end]); joined {
			args = append(args, flag+"="+value)
		} else {
			args = append(args, flag, value)
		}
	}
	return args
}

// continues reports whether a word belongs to the value of the named flag, which it follows after a space.
func continues(name, next string) bool {
	nextName := flagName(next)
	kind := flagKinds[nextName]
	switch {
	case next == "./..." || nextName == "args":
		return false
	case nextName == "":
		return true
	case flagKinds[name] == buildValue && strings.HasSuffix(name, "flags") || name == "toolexec" || name == "exec":
		// These hold another tool's flags, and the compiler and the linker have a -race and a -v too.
		ofGoTest := kind == binarySwitch || kind == binaryValue || kind == idleValue ||
			slices.Contains([]string{"tags", "mod", "ldflags", "gcflags", "asmflags", "cover"}, nextName)
		return !ofGoTest
	}
	return flagKinds[name] == testsOwn && kind == testsOwn && !strings.Contains(next, "=")
}
