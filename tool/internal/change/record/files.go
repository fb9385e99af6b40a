package record

import (
	"path"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// List returns the files of a snapshot for a recording. Of those that git may lack it keeps the ones that the planner reads, and no others.
func List(s *snapshot.Snapshot) []*pb.RecordedFile {
	files := make([]*pb.RecordedFile, len(s.Files))
	for i, f := range s.Files {
		files[i] = &pb.RecordedFile{Path: f.Path, Id: f.ID, Kind: uint32(f.Kind), Executable: f.Executable}
		if content, loose := s.Loose(f); loose && (graph.IsGo(f.Path) || roots.Defines(f.Path) || path.Base(f.Path) == "go.sum") {
			files[i].Content = append([]byte{}, content...)
		}
	}
	return files
}

// snapshotOf is the reverse of List.
func snapshotOf(r *pb.Recording, repo *git.Repo) *snapshot.Snapshot {
	files, loose := make([]git.Entry, len(r.Files)), map[string][]byte{}
	for i, f := range r.Files {
		files[i] = git.Entry{Path: f.Path, ID: f.Id, Kind: git.Kind(f.Kind), Executable: f.Executable}
		// Analyses are cached by id, so content must not pass for another's.
		if f.Content != nil && repo.BlobID(f.Content) == f.Id {
			loose[f.Id] = f.Content
		}
	}
	return snapshot.Listed(repo, r.Commit, files, loose)
}

// Files says which paths look different to a test after a change. Each leads to a changed file behind it.
type Files struct {
	changed  map[string]snapshot.Change // files, and the folders that came or went with them
	listings map[string]snapshot.Change // folders that gained or lost an entry
}

// NewFiles takes the changes between two snapshots.
func NewFiles(base, head *snapshot.Snapshot, changes []snapshot.Change) Files {
	f := Files{map[string]snapshot.Change{}, map[string]snapshot.Change{}}
	for _, c := range changes {
		f.changed[c.Path] = c
		if c.Old.ID != "" && c.New.ID != "" && c.Old.Kind == c.New.Kind {
			continue
		}
		for dir := range roots.Ancestors(path.Dir(c.Path)) {
			if f.listings[dir] = c; dir == "." || len(base.Under(dir)) > 0 && len(head.Under(dir)) > 0 {
				break
			}
			f.changed[dir] = c
		}
	}
	return f
}

// behind returns the change that shows at a path: its own, or that of a link, a submodule or a folder above it.
func (f Files) behind(name string) (snapshot.Change, bool) {
	for at := range roots.Ancestors(name) {
		if c, ok := f.changed[at]; ok {
			return c, true
		}
	}
	return snapshot.Change{}, false
}
