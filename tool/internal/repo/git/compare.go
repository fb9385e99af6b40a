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

// Span is Count lines that start at First, counted from 1.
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

	cmd := command(ctx, dir, "diff", "--no-index", "--text", "--unified=0", "--find-renames", "-l0", "--no-prefix",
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
	hunkHeader = regexp.MustCompile(`^@@ -(\d+),?(\d*) \+(\d+),?(\d*) @@`)
)

// parseEdits reads the headers of a patch. Content lines start with < or >, so none can pass for a header.
func parseEdits(patch string, paths []string) []Edit {
	var edits []Edit
	for line := range strings.Lines(patch) {
		if line[0] == '<' || line[0] == '>' {
			continue
		}
		if m := fileHeader.FindStringSubmatch(line); m != nil {
			edits = append(edits, Edit{Old: paths[number(m[1])], New: paths[number(m[2])]})
			continue
		}
		edit := &edits[len(edits)-1]
		switch m := hunkHeader.FindStringSubmatch(line); {
		case m != nil:
			edit.Hunks = append(edit.Hunks, Hunk{Span{number(m[1]), number(m[2])}, Span{number(m[3]), number(m[4])}})
		case strings.HasPrefix(line, "new file"):
			edit.Old = ""
		case strings.HasPrefix(line, "deleted file"):
			edit.New = ""
		}
	}
	return edits
}

// number reads digits; git leaves out a count of 1.
func number(digits string) int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return 1
	}
	return n
}
