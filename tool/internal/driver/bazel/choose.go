package bazel

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// A choice is what a run builds.
type choice struct {
	files   []string // those to mutate, from the workspace
	holders []string // the Go targets that compile the files, whether or not a test links them
	tests   []candidate
}

// A candidate is a test that depends on mutated files.
type candidate struct {
	*rule
	files    []string // those files, from the workspace; nil if they are not known
	own      bool     // one of them is in its own package
	obstacle string   // why it cannot judge them, or ""
}

// testers says whose tests may kill.
type testers struct {
	only     map[string]bool // nil means all
	explicit bool            // they were named one by one, so the tag manual does not count
	own      bool            // a test judges only the files of its own package
	// unconnected says that the graph lacks the rules between the tests and the files, so each test may depend on any.
	unconnected bool
}

func isMutable(file string) bool {
	return path.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go")
}

// usedIn returns those of files that a rule of some packages lists. Nil packages means all.
func (g *graph) usedIn(packages, files []string) []string {
	named := func(r *rule) bool {
		_, found := slices.BinarySearch(packages, packageOf(r.label))
		return found || packages == nil
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return !isMutable(file) || !slices.ContainsFunc(g.sources[file], func(label string) bool { return slices.ContainsFunc(g.users[label], named) })
	})
}

// holders returns the first Go targets above some sources. They may come by way of a filegroup, a go_source, or a
// library that is tagged manual because it does not compile alone.
func (g *graph) holders(sources []string) (holders []string) {
	compiles := func(r *rule) bool {
		return r != nil && slices.Contains([]string{"go_binary", "go_library", "go_test"}, r.kind) && (!r.isManual() || r.isTest())
	}
	above := g.dependants(sources, func(user *rule, input string) bool {
		carries := strings.HasPrefix(user.kind, "go_") || user.kind == "filegroup"
		return !compiles(g.rules[input]) && (user.kind == "alias" || carries && user.lists(input, "srcs", "embed"))
	})
	for label, r := range above {
		if compiles(r) && (!r.isTest() || g.takesPart(r)) {
			holders = append(holders, label)
		}
	}
	return holders
}

// choose finds the targets that depend on files, which are given from the workspace.
func (g *graph) choose(files []string, who testers, o options) choice {
	var sources []string
	reached := map[string][]string{}
	own := map[string]bool{}
	byUsers := map[string]map[string]*rule{} // The files of one library have the same dependants.
	for _, file := range slices.Sorted(slices.Values(files)) {
		sources = append(sources, g.sources[file]...)
		for _, label := range g.sources[file] {
			key := ""
			for _, user := range g.users[label] {
				key += user.label + " "
			}
			if byUsers[key] == nil {
				byUsers[key] = g.dependants([]string{label}, anyEdge)
				maps.DeleteFunc(byUsers[key], func(_ string, r *rule) bool { return !r.isTest() })
			}
			for test := range byUsers[key] {
				beside := packageOf(test) == packageOf(label)
				if own[test] = own[test] || beside; beside || !who.own {
					reached[test] = append(reached[test], file)
				}
			}
		}
	}
	c := choice{files: files, holders: g.holders(sources)}
	for _, label := range slices.Sorted(maps.Keys(g.rules)) {
		r := g.rules[label]
		depends := reached[label] != nil || who.unconnected && len(sources) > 0
		if depends && r.isTest() && r.kind != gateKind && (who.only == nil || who.only[label]) {
			if who.unconnected {
				reached[label] = nil
			}
			c.tests = append(c.tests, candidate{r, reached[label], own[label], g.obstacle(r, who, o)})
		}
	}
	return c
}

// gateKind is the rule behind mutcone_test.
const gateKind = "mutcone_gate_test"

func (g *graph) obstacle(test *rule, who testers, o options) string {
	if !who.explicit && !g.takesPart(test) {
		return "it is tagged manual; name it with --tests to use it"
	}
	language, _, _ := strings.Cut(test.kind, "_")
	for _, filter := range []struct {
		option string
		values []string
	}{
		{"build_tag_filters", test.attributes["tags"]},
		{"test_tag_filters", test.attributes["tags"]},
		{"test_size_filters", []string{test.size()}},
		{"test_timeout_filters", []string{test.timeout()}},
		{"test_lang_filters", []string{language}},
	} {
		if !passes(o.value(filter.option), filter.values) {
			return "--" + filter.option + " leaves it out"
		}
	}
	if !test.isGoTest() {
		return "mutcone can run only go_test targets"
	}
	return ""
}

// passes applies a filter such as "a,b,-c": there must be no c, and an a or a b.
func passes(filter string, values []string) bool {
	required, found := false, false
	for _, word := range commaList(filter) {
		name, negative := strings.CutPrefix(word, "-")
		has := slices.Contains(values, strings.TrimPrefix(name, "+"))
		if negative && has {
			return false
		}
		required, found = required || !negative, found || has
	}
	return found || !required
}
