package gotool

import (
	"crypto/sha256"
	"fmt"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/choice"
)

// narrow applies the options that need to see all the mutants. It returns the shard, if there is one, with its digest.
func narrow(subjects []*subject, o Options) (*pb.Shard, error) {
	var files []*pb.File
	found := map[string]bool{}
	for _, s := range subjects {
		for _, file := range s.catalogue.Files {
			files = append(files, file)
			for _, m := range file.Mutants {
				found[m.Id] = true
			}
		}
	}
	if i := slices.IndexFunc(o.Mutants, func(id string) bool { return !found[id] }); i >= 0 && !o.MayBeGone {
		return nil, fmt.Errorf("there is no mutant %s here; its code may have changed, so take the id from a fresh report", o.Mutants[i])
	}
	if o.Shard == nil {
		return nil, nil
	}
	return keepShare(o.Shard, files), nil
}

// keepShare leaves the files with one shard's mutants. Those that need no test go to shard 0.
func keepShare(shard *pb.Shard, files []*pb.File) *pb.Shard {
	whole := sha256.New()
	for _, file := range files {
		fmt.Fprintf(whole, "%q %x\n", file.Path, sha256.Sum256(file.Source))
	}
	line := choice.Line(files, func(m *pb.Mutant) bool { return m.Verdict == nil })
	for _, id := range line {
		fmt.Fprintln(whole, id)
	}
	mine := choice.Share(line, int(shard.Index), int(shard.Count))
	for _, file := range files {
		file.Mutants = slices.DeleteFunc(file.Mutants, func(m *pb.Mutant) bool { return !mine[m.Id] && (m.Verdict == nil || shard.Index > 0) })
	}
	return &pb.Shard{Index: shard.Index, Count: shard.Count, Whole: whole.Sum(nil)}
}
