package git

import (
	"context"
	"strings"
)

// Kind says what a path holds.
type Kind uint8

// The kinds of entry.
const (
	Regular Kind = iota
	Symlink
	Submodule
)

// Entry is one path of a commit or of the index.
type Entry struct {
	Path string // slash-separated and relative to the root
	ID   string // the object's name, in hexadecimal
	Kind Kind

	Executable bool
	Unmerged   bool // the index holds a conflict here
	Unwatched  bool // git was told not to look at the file on disk
}

const executable = "100755"

func kindOf(mode string) Kind {
	switch mode {
	case "120000":
		return Symlink
	case "160000":
		return Submodule
	default:
		return Regular
	}
}

// Tree lists the files of a commit, sorted by path.
func (r *Repo) Tree(ctx context.Context, commit string) ([]Entry, error) {
	out, err := r.run(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	entries := make([]Entry, 0, strings.Count(out, "\x00"))
	for record := range strings.SplitSeq(out, "\x00") {
		// MODE TYPE ID\tPATH
		if meta, path, ok := strings.Cut(record, "\t"); ok {
			entries = append(entries, Entry{Path: path, ID: meta[strings.LastIndexByte(meta, ' ')+1:], Kind: kindOf(meta[:6]), Executable: meta[:6] == executable})
		}
	}
	return entries, err
}

// Index lists the staged files, sorted by path.
func (r *Repo) Index(ctx context.Context) ([]Entry, error) {
	out, err := r.run(ctx, "ls-files", "--stage", "-v", "-z")
	entries := make([]Entry, 0, strings.Count(out, "\x00"))
	for record := range strings.SplitSeq(out, "\x00") {
		// TAG MODE ID STAGE\tPATH, once for each side of a conflict.
		meta, path, ok := strings.Cut(record, "\t")
		if !ok || len(entries) > 0 && entries[len(entries)-1].Path == path {
			continue
		}
		entries = append(entries, Entry{
			Path:       path,
			ID:         meta[9 : len(meta)-2],
			Kind:       kindOf(meta[2:8]),
			Executable: meta[2:8] == executable,
			Unmerged:   meta[len(meta)-1] != '0',
			Unwatched:  meta[0] == 'S' || meta[0] >= 'a',
		})
	}
	return entries, err
}

// Dirty lists the paths whose state on disk is not what the index holds, untracked files included.
// Ignored files are listed apart, except those inside an ignored folder.
func (r *Repo) Dirty(ctx context.Context) (dirty, ignored []string, err error) {
	out, err := r.run(ctx, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--ignored=matching",
		"--no-renames", "--no-branch", "--ignore-submodules=none")
	for record := range strings.SplitSeq(out, "\x00") {
		// XY PATH, where Y compares the disk with the index.
		switch {
		case len(record) < 4 || record[1] == ' ':
		case record[1] != '!':
			dirty = append(dirty, strings.TrimSuffix(record[3:], "/"))
		case !strings.HasSuffix(record, "/"):
			ignored = append(ignored, record[3:])
		}
	}
	return dirty, ignored, err
}

// Export makes dir hold the files of a commit, rewriting only those that differ from the last export.
// index is a scratch file that remembers what dir holds.
func (r *Repo) Export(ctx context.Context, commit, dir, index string) error {
	gitDir, err := r.run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules", commit},
		{"clean", "-ffdxq"},
	} {
		cmd := command(ctx, dir, args...)
		cmd.Env = append(cmd.Env, "GIT_DIR="+strings.TrimSuffix(gitDir, "\n"), "GIT_WORK_TREE="+dir, "GIT_INDEX_FILE="+index,
			"GIT_CONFIG_PARAMETERS='core.fsmonitor=false' 'core.splitIndex=false' 'core.sparseCheckout=false'")
		if _, err := output(cmd); err != nil {
			return err
		}
	}
	return nil
}
