package git

import (
	"context"
	"strings"
)

// GoFilesWith lists the Go files of a commit that hold a text.
func (r *Repo) GoFilesWith(ctx context.Context, commit, text string) (names []string, err error) {
	out, err := r.run(ctx, "grep", "--files-with-matches", "-z", "--no-color", "--no-recurse-submodules", "--fixed-strings", "-e", text, commit, "--", "*.go")
	if exitedWith(err, 1) {
		return nil, nil
	}
	for record := range strings.SplitSeq(strings.TrimSuffix(out, "\x00"), "\x00") {
		names = append(names, strings.TrimPrefix(record, commit+":"))
	}
	return names, err
}

// Ignored lists what git ignores in the working tree. A folder stands for all that it holds.
func (r *Repo) Ignored(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
	return strings.FieldsFunc(strings.ReplaceAll(out, "/\x00", "\x00"), func(r rune) bool { return r == 0 }), err
}

// Intended lists the files of git add --intent-to-add, which the index has as empty but a commit would leave out.
func (r *Repo) Intended(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "diff-files", "--name-only", "--diff-filter=A", "--no-renames", "--ita-invisible-in-index", "-z")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
