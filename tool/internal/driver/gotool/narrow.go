package gotool

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// narrow applies the options that need to see all the mutants.
func (r *runner) narrow() error {
	var all []*pb.File
	for _, p := range r.graph.Subjects {
		if s := r.subjects[p]; s != nil {
			all = append(all, s.catalogue.Files...)
		}
	}
	for _, id := range r.Mutants {
		if !slices.ContainsFunc(all, func(f *pb.File) bool {
			return slices.ContainsFunc(f.Mutants, func(m *pb.Mutant) bool { return m.Id == id })
		}) {
			return fmt.Errorf("there is no mutant %s here; its code may have changed, so take the id from a fresh report", id)
		}
	}
	if r.CoverageProfile != "" {
		if err := applyProfile(r.CoverageProfile, all); err != nil {
			return fmt.Errorf("--coverage-profile: %w", err)
		}
	}
	if r.Shard != nil {
		r.Shard = keepShare(r.Shard, all)
	}
	return nil
}

// keepShare leaves the files with one shard's mutants. It lines up those to test, package by package and within one by
// id, and cuts the line into equal parts. So a shard builds few packages, and ids, being hashes, spread a package's
// slow code over the shards that share it. The mutants that need no test go to shard 0.
func keepShare(shard *pb.Shard, files []*pb.File) *pb.Shard {
	type place struct{ importPath, id string }
	var line []place
	whole := sha256.New()
	for _, file := range files {
		fmt.Fprintf(whole, "%q %x\n", file.Path, sha256.Sum256(file.Source))
		for _, m := range file.Mutants {
			if m.Verdict == nil {
				line = append(line, place{file.ImportPath, m.Id})
			}
		}
	}
	slices.SortFunc(line, func(a, b place) int { return cmp.Or(cmp.Compare(a.importPath, b.importPath), cmp.Compare(a.id, b.id)) })
	mine := map[string]bool{}
	for i, p := range line {
		fmt.Fprintln(whole, p.id)
		mine[p.id] = uint64(i)*uint64(shard.Count)/uint64(len(line)) == uint64(shard.Index)
	}
	for _, file := range files {
		file.Mutants = slices.DeleteFunc(file.Mutants, func(m *pb.Mutant) bool { return !mine[m.Id] && (m.Verdict == nil || shard.Index > 0) })
	}
	return &pb.Shard{Index: shard.Index, Count: shard.Count, Whole: whole.Sum(nil)}
}
