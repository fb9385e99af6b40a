package bazel

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/timing"
)

// A rule is a target of the workspace, as `bazel query` describes it. Every branch of a select counts.
type rule struct {
	label, kind string
	inputs      []string            // all that it depends on
	outputs     []string            // the files that it declares
	attributes  map[string][]string // those of ruleAttributes
}

var ruleAttributes = []string{"data", "deps", "embed", "embedsrcs", "size", "srcs", "tags", "target_compatible_with", "tests", "timeout"}

func (r *rule) isTest() bool   { return strings.HasSuffix(r.kind, "_test") }
func (r *rule) isGoTest() bool { return r.kind == "go_test" }
func (r *rule) isManual() bool { return slices.Contains(r.attributes["tags"], "manual") }

func (r *rule) size() string { return append(slices.Clip(r.attributes["size"]), "medium")[0] }

func (r *rule) timeout() string {
	implied := map[string]string{"small": "short", "medium": "moderate", "large": "long", "enormous": "eternal"}
	return append(slices.Clip(r.attributes["timeout"]), implied[r.size()])[0]
}

func (r *rule) lists(label string, attributes ...string) bool {
	return slices.ContainsFunc(attributes, func(name string) bool { return slices.Contains(r.attributes[name], label) })
}

// A graph holds rules, and who depends on what.
//
// mutcone walks it itself. Bazel's rdeps would load all that the workspace depends on, and so fetch every other repository.
type graph struct {
	rules   map[string]*rule
	makers  map[string]*rule    // of generated files
	users   map[string][]*rule  // by label
	sources map[string][]string // the labels of checked-in files, by path from the workspace
	partial bool                // some package could not be loaded
}

// graph asks for the rules that patterns match.
func (s *session) graph(ctx context.Context, patterns []string, flags ...string) (*graph, error) {
	expression, err := union(patterns)
	if err != nil {
		return nil, err
	}
	out, partial, err := s.query(ctx, expression, append(flags,
		"--keep_going", "--output=streamed_jsonproto", "--noproto:locations", "--proto:flatten_selects", "--proto:rule_inputs_and_outputs",
		"--noproto:default_values", "--proto:output_rule_attrs="+strings.Join(ruleAttributes, ","))...)
	if err != nil {
		return nil, err
	}
	defer timing.Span(ctx, "reading Bazel's graph")()
	rules, err := parseRules(out)
	g := newGraph(rules)
	g.partial = partial
	return g, err
}

func parseRules(stream []byte) (rules []*rule, err error) {
	for decoder := json.NewDecoder(bytes.NewReader(stream)); decoder.More(); {
		var target struct {
			Rule *struct {
				Name, RuleClass       string
				RuleInput, RuleOutput []string
				Attribute             []struct {
					Name, StringValue string
					StringListValue   []string
				}
			}
		}
		if err := decoder.Decode(&target); err != nil {
			return nil, fmt.Errorf("reading the answer of bazel query: %w", err)
		}
		if t := target.Rule; t != nil {
			r := &rule{mainLabel(t.Name), t.RuleClass, mainLabels(t.RuleInput), mainLabels(t.RuleOutput), map[string][]string{}}
			for _, a := range t.Attribute {
				if a.StringValue != "" {
					r.attributes[a.Name] = []string{a.StringValue}
				} else if a.StringListValue != nil {
					r.attributes[a.Name] = mainLabels(a.StringListValue)
				}
			}
			rules = append(rules, r)
		}
	}
	return rules, nil
}

func newGraph(rules []*rule) *graph {
	g := &graph{rules: map[string]*rule{}, makers: map[string]*rule{}, users: map[string][]*rule{}, sources: map[string][]string{}}
	for _, r := range rules {
		g.rules[r.label] = r
		for _, output := range r.outputs {
			g.makers[output] = r
		}
		for _, input := range r.inputs {
			g.users[input] = append(g.users[input], r)
		}
	}
	for label := range g.users {
		if g.isSource(label) {
			g.sources[pathOf(label)] = append(g.sources[pathOf(label)], label)
		}
	}
	return g
}

func (g *graph) isSource(label string) bool {
	return strings.HasPrefix(label, "//") && g.rules[label] == nil && g.makers[label] == nil
}

// dependants returns the rules that depend on any of the labels, through edges that follow accepts.
func (g *graph) dependants(labels []string, follow func(user *rule, input string) bool) map[string]*rule {
	found := map[string]*rule{}
	for open := slices.Clone(labels); len(open) > 0; open = open[1:] {
		for _, user := range g.users[open[0]] {
			if found[user.label] == nil && follow(user, open[0]) {
				found[user.label] = user
				open = append(append(open, user.label), user.outputs...)
			}
		}
	}
	return found
}

func anyEdge(*rule, string) bool { return true }

// takesPart reports whether `bazel test //...` would consider a test: it is not tagged manual, or a suite that is not lists it.
func (g *graph) takesPart(test *rule) bool {
	if !test.isManual() {
		return true
	}
	for _, suite := range g.dependants([]string{test.label}, func(user *rule, input string) bool { return user.kind == "test_suite" && user.lists(input, "tests") }) {
		if !suite.isManual() {
			return true
		}
	}
	return false
}

// mainLabel spells a label of the main repository without its name.
func mainLabel(label string) string {
	if rest := strings.TrimLeft(label, "@"); strings.HasPrefix(rest, "//") {
		return rest
	}
	return label
}

func mainLabels(labels []string) []string {
	for i, label := range labels {
		labels[i] = mainLabel(label)
	}
	return labels
}

// packageOf returns "a/b" for //a/b:c, and "" for //:c.
func packageOf(label string) string {
	pkg, _, _ := strings.Cut(strings.TrimPrefix(label, "//"), ":")
	return pkg
}

// pathOf returns "a/b/c.go" for //a:b/c.go.
func pathOf(label string) string {
	_, name, _ := strings.Cut(label, ":")
	return path.Join(packageOf(label), name)
}
