// Package snapshot gives one view of a commit, the index and the working tree: a sorted list of files, named by content.
package snapshot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// The names of the two snapshots that are not commits.
const (
	Index    = "INDEX"
	Worktree = "WORKTREE"
)

// Snapshot is the state of a repository's files at one point.
type Snapshot struct {
	// Name is Index, Worktree or a commit id.
	Name string
	// Files is sorted by path.
	Files []git.Entry

	repo    *git.Repo
	loose   map[string][]byte // by id: content that git may not hold
	ignored []string
}

// Filter picks the paths that a caller cares about. Other files on disk are not read, and may be listed as they are staged.
type Filter func(path string) bool

// All is the Filter that keeps every path.
func All(string) bool { return true }

// Load lists a revision, Index or Worktree.
func Load(ctx context.Context, repo *git.Repo, name string, keep Filter) (*Snapshot, error) {
	switch name {
	case Worktree:
		return loadWorktree(ctx, repo, keep)
	case Index:
		return loadIndex(ctx, repo)
	}
	commit, err := repo.Resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	return loadCommit(ctx, repo, commit)
}

func loadIndex(ctx context.Context, repo *git.Repo) (*Snapshot, error) {
	files, err := repo.Index(ctx)
	if i := slices.IndexFunc(files, func(f git.Entry) bool { return f.Unmerged }); i >= 0 {
		return nil, fmt.Errorf("%s has a merge conflict in the index; resolve it and run `git add`, or use %s", files[i].Path, Worktree)
	}
	if empty := repo.BlobID(nil); slices.ContainsFunc(files, func(f git.Entry) bool { return f.ID == empty }) {
		var intended []string
		intended, err = repo.Intended(ctx)
		files = slices.DeleteFunc(files, func(f git.Entry) bool { return f.ID == empty && slices.Contains(intended, f.Path) })
	}
	return &Snapshot{Name: Index, Files: files, repo: repo}, err
}

func loadCommit(ctx context.Context, repo *git.Repo, commit string) (*Snapshot, error) {
	files, err := repo.Tree(ctx, commit)
	return &Snapshot{Name: commit, Files: files, repo: repo}, err
}

// Range names the two ends of a change.
type Range struct {
	Base, Head string
	// MergeBase replaces a Base that is a revision by its merge base with Head, as a pull request does.
	MergeBase bool
}

// Load lists both ends at once.
func (r Range) Load(ctx context.Context, repo *git.Repo, keep Filter) (base, head *Snapshot, err error) {
	var group errgroup.Group
	group.Go(func() (err error) {
		head, err = Load(ctx, repo, r.Head, keep)
		return err
	})
	group.Go(func() (err error) {
		tip := r.Head
		if !IsRevision(tip) {
			tip = "HEAD"
		}
		if !r.MergeBase || !IsRevision(r.Base) {
			base, err = Load(ctx, repo, r.Base, keep)
			return err
		}
		commit, err := repo.MergeBase(ctx, r.Base, tip)
		if err == nil {
			base, err = loadCommit(ctx, repo, commit)
		}
		return err
	})
	err = group.Wait()
	return base, head, err
}

// IsRevision reports whether name stands for a commit.
func IsRevision(name string) bool { return name != Index && name != Worktree }

func (s *Snapshot) search(path string) (int, bool) {
	return slices.BinarySearchFunc(s.Files, path, func(f git.Entry, path string) int { return strings.Compare(f.Path, path) })
}

// Find returns the file at path.
func (s *Snapshot) Find(path string) (git.Entry, bool) {
	if i, ok := s.search(path); ok {
		return s.Files[i], true
	}
	return git.Entry{}, false
}

// Under returns the files below a folder, at any depth.
func (s *Snapshot) Under(dir string) []git.Entry {
	if dir == "." {
		return s.Files
	}
	first, _ := s.search(dir + "/")
	end, _ := s.search(dir + "0") // the byte after the slash
	return s.Files[first:end]
}

// With returns a copy in which path holds content.
func (s *Snapshot) With(path string, content []byte) *Snapshot {
	file := git.Entry{Path: path, ID: s.repo.BlobID(content)}
	edited := &Snapshot{Name: s.Name, Files: merge(s.Files, []git.Entry{file}), repo: s.repo, loose: map[string][]byte{file.ID: content}}
	maps.Copy(edited.loose, s.loose)
	return edited
}

// Holding returns a snapshot of the same repository that has these files and no others.
func (s *Snapshot) Holding(texts []git.Text) *Snapshot {
	held := &Snapshot{Name: s.Name, repo: s.repo, loose: map[string][]byte{}}
	for _, text := range texts {
		file := git.Entry{Path: text.Path, ID: s.repo.BlobID(text.Content)}
		held.Files, held.loose[file.ID] = append(held.Files, file), text.Content
	}
	held.Files = merge(nil, held.Files)
	return held
}

// Listed returns the snapshot that a stored list of files describes. loose holds, by id, the content that git may lack.
func Listed(repo *git.Repo, name string, files []git.Entry, loose map[string][]byte) *Snapshot {
	return &Snapshot{Name: name, Files: files, repo: repo, loose: loose}
}

// Loose returns a file's content if the snapshot holds it because git may not.
func (s *Snapshot) Loose(file git.Entry) ([]byte, bool) {
	content, ok := s.loose[file.ID]
	return content, ok
}

// Taking returns a copy in which some paths are as another snapshot has them, or lacks them.
func (s *Snapshot) Taking(other *Snapshot, paths []string) *Snapshot {
	var edits []git.Entry
	for _, path := range paths {
		file, _ := other.Find(path)
		file.Path = path
		edits = append(edits, file)
	}
	mixed := &Snapshot{Name: s.Name, Files: merge(s.Files, edits), repo: s.repo, loose: map[string][]byte{}}
	maps.Copy(mixed.loose, s.loose)
	maps.Copy(mixed.loose, other.loose)
	return mixed
}

// Read calls visit with each file's position and content, one call at a time and in no set order.
func (s *Snapshot) Read(ctx context.Context, files []git.Entry, visit func(i int, content []byte)) error {
	var ids []string
	var positions []int
	for i, file := range files {
		if content, ok := s.loose[file.ID]; ok {
			visit(i, content)
		} else {
			ids, positions = append(ids, file.ID), append(positions, i)
		}
	}
	return s.repo.ReadBlobs(ctx, ids, func(i int, content []byte) { visit(positions[i], content) })
}

// ReadAll returns the files' contents, in order.
func (s *Snapshot) ReadAll(ctx context.Context, files []git.Entry) ([]git.Text, error) {
	texts := make([]git.Text, len(files))
	err := s.Read(ctx, files, func(i int, content []byte) { texts[i] = git.Text{Path: files[i].Path, Content: content} })
	return texts, err
}

// Change is a path whose content or mode differs between two snapshots. The side that lacks it has an empty ID.
type Change struct {
	Path     string
	Old, New git.Entry
}

// Verb is "added", "removed" or "changed".
func (c Change) Verb() string {
	switch {
	case c.Old.ID == "":
		return "added"
	case c.New.ID == "":
		return "removed"
	}
	return "changed"
}

// Diff lists what differs, sorted by path.
func Diff(base, head *Snapshot) []Change {
	var changes []Change
	old, current := base.Files, head.Files
	for len(old)+len(current) > 0 {
		var change Change
		switch {
		case len(current) == 0 || len(old) > 0 && old[0].Path < current[0].Path:
			change, old = Change{Path: old[0].Path, Old: old[0]}, old[1:]
		case len(old) == 0 || current[0].Path < old[0].Path:
			change, current = Change{Path: current[0].Path, New: current[0]}, current[1:]
		default:
			change, old, current = Change{Path: old[0].Path, Old: old[0], New: current[0]}, old[1:], current[1:]
		}
		if change.Old.ID != change.New.ID || change.Old.Kind != change.New.Kind || change.Old.Executable != change.New.Executable {
			changes = append(changes, change)
		}
	}
	return changes
}

// merge returns files with edits applied. An edit with an empty ID deletes its path.
func merge(files, edits []git.Entry) []git.Entry {
	if len(edits) == 0 {
		return files
	}
	slices.SortFunc(edits, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	merged := make([]git.Entry, 0, len(files)+len(edits))
	for _, edit := range slices.CompactFunc(edits, func(a, b git.Entry) bool { return a.Path == b.Path }) {
		for ; len(files) > 0 && files[0].Path <= edit.Path; files = files[1:] {
			if files[0].Path != edit.Path {
				merged = append(merged, files[0])
			}
		}
		if edit.ID != "" {
			merged = append(merged, edit)
		}
	}
	return append(merged, files...)
}

// Empty returns what a branch holds before its first commit.
func Empty(repo *git.Repo) *Snapshot { return &Snapshot{Name: "HEAD", repo: repo} }
