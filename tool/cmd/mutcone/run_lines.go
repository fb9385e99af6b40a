package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
)

var fileArgument = regexp.MustCompile(`^(.*\.go)(?::(.*))?$`)

// splitLines takes FILE, FILE:LINE and FILE:FROM-TO out of a run's arguments. The scope is nil if there are none.
func (p *project) splitLines(args []string) (patterns []string, _ *pb.Scope, err error) {
	lines := scope.Lines{}
	for _, arg := range args {
		parts := fileArgument.FindStringSubmatch(arg)
		if parts == nil {
			patterns = append(patterns, arg)
			continue
		}
		name, err := p.fromRoot(parts[1])
		if err != nil {
			return nil, nil, err
		}
		content, err := os.ReadFile(filepath.Join(p.root, name))
		switch {
		case err != nil && parts[2] == "": // a package's name may end in .go too
			patterns = append(patterns, arg)
			continue
		case err != nil:
			return nil, nil, err
		case strings.HasSuffix(name, "_test.go"):
			return nil, nil, fmt.Errorf("%s holds tests, which are not mutated; name the code that they test", parts[1])
		}
		last := uint32(strings.Count(strings.TrimSuffix(string(content), "\n"), "\n") + 1)
		from, to, ok := parseRange(parts[2], last)
		if !ok {
			return nil, nil, fmt.Errorf("%s: want lines from 1 to %d after the colon, as in %s:1-%[2]d", arg, last, parts[1])
		}
		lines.Add(name, from, to)
	}
	if len(lines) == 0 {
		return patterns, nil, nil
	}
	if len(patterns) > 0 {
		return nil, nil, fmt.Errorf("%s is no file, and a run takes either files or packages", patterns[0])
	}
	packages, err := lines.Packages(p.root)
	return nil, &pb.Scope{Packages: packages}, err
}

// parseRange reads "", "12" or "12-20". The end may lie past the last line.
func parseRange(text string, last uint32) (from, to uint32, ok bool) {
	if text == "" {
		return 1, last, true
	}
	first, second, _ := strings.Cut(text, "-")
	a, errA := strconv.ParseUint(first, 10, 31)
	b, errB := strconv.ParseUint(cmp.Or(second, first), 10, 31)
	return uint32(a), uint32(b), errA == nil && errB == nil && !strings.HasSuffix(text, "-") && slices.IsSorted([]uint64{1, a, min(b, uint64(last))})
}

// fromRoot turns a typed path into a slash-separated one from the repository's root.
func (p *project) fromRoot(typed string) (string, error) {
	path := typed
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && filepath.IsAbs(typed) {
		path = filepath.Join(resolved, filepath.Base(path))
	}
	path, err := filepath.Rel(p.root, path)
	if err == nil && !filepath.IsLocal(path) {
		err = fmt.Errorf("%s is outside the repository, %s", typed, p.root)
	}
	return filepath.ToSlash(path), err
}
