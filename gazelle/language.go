// Package gazelle is a Gazelle extension that keeps a mutcone_test beside each package's go_test targets.
// List it after the Go language, whose rules it reads.
package gazelle

import (
	"maps"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/rule"
)

const (
	languageName = "mutcone"
	gateKind     = "mutcone_test"
	gateName     = "mutcone_gate"
)

type extension struct{ language.BaseLang }

// NewLanguage is what gazelle_binary calls.
func NewLanguage() language.Language { return &extension{} }

func (*extension) Name() string { return languageName }

func (*extension) Kinds() map[string]rule.KindInfo {
	managed := map[string]bool{"libraries": true, "mutate": true, "tags": true, "tests": true}
	for _, name := range attributeNames() {
		managed[name] = true
	}
	return map[string]rule.KindInfo{gateKind: {NonEmptyAttrs: map[string]bool{"tests": true}, MergeableAttrs: managed}}
}

func (e *extension) Loads() []rule.LoadInfo {
	return e.ApparentLoads(func(string) string { return "" })
}

func (*extension) ApparentLoads(apparentName func(module string) string) []rule.LoadInfo {
	repository := apparentName("rules_mutcone")
	if repository == "" {
		repository = "rules_mutcone"
	}
	return []rule.LoadInfo{{Name: "@" + repository + "//rules:defs.bzl", Symbols: []string{gateKind}}}
}

func (*extension) GenerateRules(args language.GenerateArgs) language.GenerateResult {
	gate, s := rule.NewRule(gateKind, gateName), settingsOf(args.Config)
	var tests, tags, embedded []string
	for name, versions := range rulesOfKind(args, "go_test") {
		if own := listed(versions, "tags"); !slices.Contains(own, "manual") {
			tests, tags, embedded = append(tests, ":"+name), append(tags, own...), append(embedded, listed(versions, "embed")...)
		}
	}
	libraries := rulesOfKind(args, "go_library")
	hasCode := slices.ContainsFunc(args.RegularFiles, func(name string) bool { return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") })
	if s.off || len(tests) == 0 || len(libraries) == 0 || !hasCode {
		return language.GenerateResult{Empty: []*rule.Rule{gate}}
	}
	var unembedded []string // They count even if no test links them.
	for name, versions := range libraries {
		if !slices.Contains(embedded, ":"+name) && !slices.Contains(listed(versions, "tags"), "manual") {
			unembedded = append(unembedded, ":"+name)
		}
	}
	gate.SetAttr("mutate", "own")
	// With the tests' tags, a filter that leaves out a test leaves out its gate too.
	for name, values := range map[string][]string{"libraries": unembedded, "tags": tags, "tests": tests} {
		if len(values) > 0 {
			gate.SetAttr(name, slices.Compact(slices.Sorted(slices.Values(values))))
		}
	}
	for name, value := range s.attributes {
		gate.SetAttr(name, value)
	}
	return language.GenerateResult{Gen: []*rule.Rule{gate}, Imports: []any{nil}}
}

// rulesOfKind returns, by name, the rules of one kind that the package will have. Each may be there twice: as the
// BUILD file has it, with what its authors added, and as the Go language has generated it.
func rulesOfKind(args language.GenerateArgs, kind string) map[string][]*rule.Rule {
	isKind := func(r *rule.Rule) bool { return r.Kind() == kind || r.Kind() == args.Config.KindMap[kind].KindName }
	found := map[string][]*rule.Rule{}
	if args.File != nil {
		for _, r := range args.File.Rules {
			if isKind(r) && r.Name() != "" {
				found[r.Name()] = append(found[r.Name()], r)
			}
		}
	}
	maps.DeleteFunc(found, func(name string, versions []*rule.Rule) bool {
		return !versions[0].ShouldKeep() && slices.ContainsFunc(args.OtherEmpty, func(r *rule.Rule) bool { return r.Name() == name })
	})
	for _, r := range args.OtherGen {
		if isKind(r) {
			found[r.Name()] = append(found[r.Name()], r)
		}
	}
	return found
}

func listed(versions []*rule.Rule, attribute string) (values []string) {
	for _, r := range versions {
		values = append(values, r.AttrStrings(attribute)...)
	}
	return values
}
