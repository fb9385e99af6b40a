package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Text is a file's path and content.
type Text struct {
	Path    string
	Content []byte
}

// Edit says how one file became another. Old is empty for a new file, and New for a deleted one.
type Edit struct {
	Old, New string
	Hunks    []Hunk
}

// Hunk replaces some lines with others. Either side may be empty.
type Hunk struct {
	Old, New Span
}

// Span is Count lines that start at First, counted from 1. An empty one has the line before it for First.
type Span struct {
	First, Count int
}

// Compare diffs two sets of texts as git would, following renames. Files that are the same on both sides are left out.
//
// The texts are written to a scratch folder, under numbers and away from any configuration or attributes.
// So the result depends on the texts alone, and files that git does not track can be renames too.
func Compare(ctx context.Context, before, after []Text) ([]Edit, error) {
	if len(before)+len(after) == 0 {
		return nil, nil
	}
	dir, err := os.MkdirTemp("", "mutcone-diff-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var paths []string
	for _, text := range slices.Concat(before, after) {
		paths = append(paths, text.Path)
	}
	slices.Sort(paths)
	for side, texts := range map[string][]Text{"old": before, "new": after} {
		if err := os.Mkdir(filepath.Join(dir, side), 0o700); err != nil {
			return nil, err
		}
		for _, text := range texts {
			number, _ := slices.BinarySearch(paths, text.Path)
			if err := os.WriteFile(filepath.Join(dir, side, strconv.Itoa(number)), text.Content, 0o600); err != nil {
				return nil, err
			}
		}
	}

	// With no context git cuts off the common tail first, and may then put a hunk elsewhere than a pull request shows it.
	cmd := command(ctx, dir, "diff", "--no-index", "--text", "--unified=1", "--find-renames", "-l0", "--no-prefix",
		"--output-indicator-old=<", "--output-indicator-new=>", "old", "new")
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_DIR="+filepath.Join(dir, "none"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "HOME="+dir, "XDG_CONFIG_HOME="+dir)
	out, err := output(cmd)
	if differs := exitedWith(err, 1) && len(out) > 0; err != nil && !differs {
		return nil, err
	}
	return parseEdits(string(out), paths), nil
}

var (
	fileHeader = regexp.MustCompile(`^diff --git \w+/(\d+) \w+/(\d+)`)
	hunkHeader = regexp.MustCompile(`^@@ -(\d+)\S* \+(\d+)`)
)

// parseEdits reads a patch, and makes a hunk of each run of changed lines. Content lines start with <, > or a space, so
// none can pass for a header.
func parseEdits(patch string, paths []string) []Edit {
	var edits []Edit
	var passed Hunk // the last lines before the next one, as empty spans
	inRun := false
	for line := range strings.Lines(patch) {
		if m := fileHeader.FindStringSubmatch(line); m != nil {
			edits = append(edits, Edit{Old: paths[number(m[1])], New: paths[number(m[2])]})
			continue
		}
		edit := &edits[len(edits)-1]
		switch m := hunkHeader.FindStringSubmatch(line); {
		case line[0] == '<' || line[0] == '>':
			if !inRun {
				edit.Hunks, inRun = append(edit.Hunks, passed), true
			}
			if hunk := &edit.Hunks[len(edit.Hunks)-1]; line[0] == '<' {
				hunk.Old.grow()
				passed.Old.First++
			} else {
				hunk.New.grow()
				passed.New.First++
			}
		case line[0] == ' ':
			passed.Old.First, passed.New.First, inRun = passed.Old.First+1, passed.New.First+1, false
		case m != nil:
			passed, inRun = Hunk{Span{First: max(number(m[1])-1, 0)}, Span{First: max(number(m[2])-1, 0)}}, false
		case strings.HasPrefix(line, "new file"):
			edit.Old = ""
		case strings.HasPrefix(line, "deleted file"):
			edit.New = ""
		}
	}
	return edits
}

func (s *Span) grow() {
	if s.Count++; s.Count == 1 {
		s.First++
	}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // A pattern has matched them.
	return n
}
