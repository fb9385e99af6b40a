package graph

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

var (
	nativeSource = regexp.MustCompile(`\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|m|f|F|for|f90|s|S|sx|swig|swigcxx|syso|a|o|so)$`)
	buildSetting = regexp.MustCompile(`(^|/)(MODULE\.bazel|WORKSPACE(\.bazel|\.bzlmod)?|\.bazelrc|\.bazelversion|\.plzconfig)$|\.(bzl|build_defs)$`)
	// inert matches the names of files that no test is taken to read unless it names them.
	inert = regexp.MustCompile(`(?i)^(\..*|readme.*|licen[cs]e.*|copying.*|notice|changelog.*|authors|contributors|(code)?owners|maintainers|makefile|dockerfile.*|mutcone\.yaml|.*\.accepted|go\.(work\.)?sum|.*\.(md|rst|adoc|go))$`)
)

// otherFiles seeds what depends on the changed files in any way but by being compiled with them.
func (g *Graph) otherFiles(changes []snapshot.Change) []seed {
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	seeds := g.usersOfFiles(names)
	for _, w := range g.watches {
		if i := slices.IndexFunc(names, w.matches); i >= 0 {
			for _, user := range w.users {
				seeds = append(seeds, seed{user, RuleEdge, names[i]})
			}
		}
	}
	return seeds
}

// usersOfFiles seeds what reads files, or has them built in.
func (g *Graph) usersOfFiles(names []string) []seed {
	seeds, claimed := g.readers(names)
	seen := map[seed]bool{}
	var unclaimed []string
	add := func(p *Package, s side, rule, name string) {
		if p != nil && !seen[seed{node: p.start[s], rule: rule}] {
			seen[seed{node: p.start[s], rule: rule}] = true
			seeds = append(seeds, seed{p.start[s], rule, name})
		}
	}
	for _, name := range names {
		dir, base := dirOf(name), path.Base(name)
		owner := g.owner(dir)
		switch before, _, inTestdata := strings.Cut("/"+name+"/", "/testdata/"); {
		case inTestdata:
			add(g.owner(path.Clean("."+before)), tests, RuleTestdata, name)
		case nativeSource.MatchString(name):
			for _, p := range g.Packages { // any of them may include C source from anywhere
				if p.native && (p.Dir == dir || nativeRule(name) == RuleCgo) || p.Dir == dir && nativeRule(name) == RuleAssembly {
					add(p, library, nativeRule(name), name)
				}
			}
		case buildSetting.MatchString(name):
			for _, p := range g.Packages {
				add(p, tests, RuleBuildFile, name)
			}
		case base == "BUILD" || base == "BUILD.bazel" || base == "BUILD.plz":
			add(g.packageIn(dir), library, RuleBuildFile, name)
		case claimed[name] || roots.Defines(name) || inert.MatchString(base):
		default:
			if owner != nil && (owner.Dir == dir || owner.Dir != owner.Module) {
				add(owner, tests, RulePackageFile, name)
			}
			// A folder such as .github is for other tools, and vendored files come with their module.
			if _, vendored := roots.Below(path.Join(g.roots.Module(dir), "vendor"), dir); !vendored && !strings.Contains("/"+name, "/.") {
				unclaimed = append(unclaimed, name)
			}
		}
	}
	return slices.Concat(seeds, g.possibleReaders(unclaimed), g.sourceReaders(names))
}

func nativeRule(name string) string {
	if ext := path.Ext(name); ext == ".s" || ext == ".syso" {
		return RuleAssembly
	}
	return RuleCgo
}

// owner returns the closest package at or above a folder, or nil.
func (g *Graph) owner(dir string) *Package {
	for at := range roots.Ancestors(dir) {
		if p := g.packageIn(at); p != nil && !p.hidden {
			return p
		}
	}
	return nil
}
