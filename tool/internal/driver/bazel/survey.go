package bazel

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
)

// A survey is what queries say of a request.
type survey struct {
	choice
	packages []string  // that the patterns match, sorted; nil means all
	scope    *pb.Scope // nil means every line
	partial  bool      // some targets could not be loaded
}

func (s *session) survey(ctx context.Context, request buildsystem.Request) (found *survey, err error) {
	found = &survey{}
	if found.packages, err = s.packagesOf(ctx, request.Patterns); err != nil {
		return nil, err
	}
	who, err := s.testersOf(ctx, request)
	if err != nil {
		return nil, err
	}
	// The whole graph does not depend on the scope, so Bazel lists it while git works that out.
	universe := []string{"//..."}
	if who.own || who.unconnected {
		if universe, err = narrowUniverse(request, found.packages); err != nil {
			return nil, err
		}
	}
	g, err := s.graph(ctx, universe, "--noimplicit_deps")
	if err != nil {
		return nil, err
	}
	if found.scope, err = request.Scope(); err != nil {
		return nil, err
	}
	files := request.FilesOf(found.scope)
	switch found.partial = g.partial; {
	case found.scope != nil:
	case g.partial && found.packages == nil:
		return nil, errors.New("some packages could not be loaded, so their code cannot be measured; fix them, or leave them out with patterns such as '//... -//broken:all'")
	default:
		files = slices.Collect(maps.Keys(g.sources))
	}
	found.choice = g.choose(g.usedIn(found.packages, files), who, s.options())
	found.holders = slices.DeleteFunc(found.holders, func(label string) bool {
		return found.packages != nil && !slices.Contains(found.packages, packageOf(label))
	})
	return found, nil
}

// narrowUniverse returns patterns for the listed tests and the mutated packages, and nothing between them.
func narrowUniverse(request buildsystem.Request, packages []string) ([]string, error) {
	scope, err := request.Scope()
	if scope != nil {
		packages = []string{}
		for _, file := range request.FilesOf(scope) {
			if pkg, ok := buildsystem.OwningPackage(request.Root, file, BuildFiles); ok {
				packages = append(packages, pkg)
			}
		}
	}
	patterns := slices.Clone(request.Labels)
	if packages == nil {
		patterns = append(patterns, "//...")
	}
	for _, pkg := range packages {
		patterns = append(patterns, "//"+pkg+":all")
	}
	return patterns, err
}

func isWildcard(pattern string) bool {
	folder, target, _ := strings.Cut(pattern, ":")
	return strings.HasSuffix(folder, "...") || slices.Contains([]string{"all", "*", "all-targets"}, target)
}

// kindsOf returns the kind of each target that an expression matches, such as "go_test rule", by label.
func (s *session) kindsOf(ctx context.Context, expression string) (map[string]string, error) {
	out, _, err := s.query(ctx, expression, "--output=label_kind", "--nokeep_going")
	kinds := map[string]string{}
	for line := range strings.Lines(string(out)) {
		if words := strings.SplitN(strings.TrimRight(line, "\r\n"), " ", 3); len(words) == 3 {
			kinds[mainLabel(words[2])] = words[0] + " " + words[1]
		}
	}
	return kinds, err
}

// packagesOf returns the Bazel packages that patterns match, or nil for no patterns and for //... alone.
func (s *session) packagesOf(ctx context.Context, patterns []string) ([]string, error) {
	if len(patterns) == 0 || slices.Equal(patterns, []string{"//..."}) {
		return nil, nil
	}
	expression, err := union(patterns)
	if err != nil {
		return nil, err
	}
	kinds, err := s.kindsOf(ctx, expression)
	packages := []string{}
	for label, kind := range kinds {
		packages = append(packages, packageOf(label))
		_, name, _ := strings.Cut(label, ":")
		names := func(pattern string) bool {
			return !isWildcard(pattern) && pattern[0] != '-' && path.Base(strings.ReplaceAll(pattern, ":", "/")) == name
		}
		if kind == "test_suite rule" && slices.ContainsFunc(patterns, names) {
			return nil, buildsystem.UsageError(fmt.Sprintf("%s is a test_suite, and patterns name the code to mutate; to let only its tests kill, pass --tests %[1]s", label))
		}
	}
	slices.Sort(packages)
	return slices.Compact(packages), err
}

func (s *session) testersOf(ctx context.Context, request buildsystem.Request) (who testers, err error) {
	who.own, who.unconnected = request.Tests == buildsystem.OwnTests, request.Labels != nil
	if request.Tests != "" && !who.own {
		patterns := request.TestTargets()
		expression, err := union(patterns)
		if err != nil {
			return who, err
		}
		kinds, err := s.kindsOf(ctx, "tests("+expression+")")
		if err != nil {
			return who, err
		}
		who.only, who.explicit = map[string]bool{}, !isWildcard(patterns[0])
		for label := range kinds {
			who.only[label] = true
		}
	}
	if request.Labels != nil {
		listed := map[string]bool{}
		for _, label := range request.Labels {
			listed[label] = who.only == nil || who.only[label]
		}
		who.only = listed
	}
	return who, nil
}

// ParseLabels reads a list of labels, one to a line, as bazel-diff and target-determinator write it.
// It keeps those of the main repository, and never returns nil.
func ParseLabels(text string) ([]string, error) {
	labels := []string{}
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\uFEFF"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		label := mainLabel(strings.TrimSpace(line))
		switch {
		case label == "" || label[0] == '#' || label[0] == '@' || strings.HasPrefix(label, "//external:"):
		case !strings.HasPrefix(label, "//") || isWildcard(label):
			return nil, fmt.Errorf("%q is not a label such as //cart:cart_test; for a pattern, use --tests", label)
		case strings.Contains(label, ":"):
			labels = append(labels, label)
		default:
			labels = append(labels, label+":"+path.Base(label))
		}
	}
	return labels, nil
}
