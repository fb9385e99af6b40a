package merge

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Shards joins the reports of all the shards of one run into the report that the run would have given unsharded.
func Shards(shards []*pb.Report) (*pb.Report, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shards to merge")
	}
	first := shards[0]
	whole := WithFiles(first, nil)
	whole.Shard = nil
	seen := map[uint32]bool{}
	sources := map[string][]byte{}
	for _, shard := range shards {
		if shard.Shard == nil {
			return nil, errors.New("a report of a whole run is among the shards: merge one run at a time")
		}
		index := shard.Shard.Index
		if difference := differ(first, shard, sources); difference != "" {
			return nil, fmt.Errorf("shards %d and %d are of different %s: run all of them again on one commit, with the same flags",
				first.GetShard().GetIndex(), index, difference)
		}
		if seen[index] {
			return nil, fmt.Errorf("shard %d is there twice: remove one", index)
		}
		seen[index] = true
		whole.Incomplete = whole.Incomplete || shard.Incomplete
		whole.Files = append(whole.Files, shard.Files...)
		whole.Problems = append(whole.Problems, shard.Problems...)
	}
	count := first.GetShard().GetCount()
	for index := range count {
		if !seen[index] {
			return nil, fmt.Errorf("shard %d of %d is missing: run with --shard %[1]d/%[2]d, or copy its shard_%[1]d folder beside the others", index, count)
		}
	}
	whole.Files = joinFiles(whole.Files)
	whole.Problems = Problems(whole.Problems)
	whole.Cache = joinCaches(whole.Files, shards...)
	return whole, nil
}

// differ names what shows that b is not of the same run as a. It adds b's files to sources.
func differ(a, b *pb.Report, sources map[string][]byte) string {
	switch {
	case a.Commit != b.Commit:
		return fmt.Sprintf("commits (%.7s and %.7s)", a.Commit, b.Commit)
	case a.GetShard().GetCount() != b.GetShard().GetCount():
		return fmt.Sprintf("splits (into %d and %d)", a.GetShard().GetCount(), b.GetShard().GetCount())
	case a.GetDiff().GetMergeBase() != b.GetDiff().GetMergeBase():
		return "diffs"
	case !proto.Equal(a.Settings, b.Settings):
		return "settings"
	}
	for _, file := range b.Files {
		if source, ok := sources[file.Path]; ok && !bytes.Equal(source, file.Source) {
			return fmt.Sprintf("versions of %q", file.Path)
		}
		sources[file.Path] = file.Source
	}
	if !bytes.Equal(a.GetShard().GetWhole(), b.GetShard().GetWhole()) {
		return "code or mutants"
	}
	return ""
}

// Fold returns the main report with a later run's results in it. The main report may be nil.
// A file that the run does not have stays if keep says so.
func Fold(main, run *pb.Report, keep func(*pb.File) bool) *pb.Report {
	folded := WithFiles(run, nil)
	folded.Diff, folded.Narrowed = nil, false
	older := map[string]*pb.File{}
	for _, file := range main.GetFiles() {
		older[file.Path] = file
	}
	for _, file := range run.Files {
		folded.Files = append(folded.Files, foldFile(older[file.Path], file))
		delete(older, file.Path)
	}
	for _, file := range older {
		if keep(file) {
			folded.Files = append(folded.Files, file)
		}
	}
	slices.SortFunc(folded.Files, CompareFiles)

	// A test's problem stands until a run has seen its package again.
	if run.Narrowed || len(folded.Files) > len(run.Files) {
		seen := testedPackages(run)
		for _, problem := range main.GetProblems() {
			if !seen[problem.GetTest().GetPackage()] {
				folded.Problems = append(folded.Problems, problem)
			}
		}
	}
	folded.Problems = Problems(folded.Problems)
	folded.Cache = joinCaches(folded.Files, main, run)
	return folded
}

func foldFile(older, newer *pb.File) *pb.File {
	if older == nil || !newer.Partial || !bytes.Equal(older.Source, newer.Source) {
		return newer
	}
	file := joinFiles([]*pb.File{newer, older})[0]
	file.Partial, file.Lines = older.Partial, nil
	return file
}

func testedPackages(report *pb.Report) map[string]bool {
	seen := map[string]bool{}
	for _, file := range report.Files {
		for _, mutant := range file.Mutants {
			if killer := mutant.GetVerdict().GetKiller(); killer != nil {
				seen[killer.Package] = true
			}
			for _, test := range mutant.GetVerdict().GetTests() {
				seen[test.Package] = true
			}
		}
	}
	return seen
}

// WithFiles copies a report, with other files.
func WithFiles(r *pb.Report, files []*pb.File) *pb.Report {
	return &pb.Report{
		FormatVersion: FormatVersion, Files: files, Problems: slices.Clone(r.Problems), Diff: r.Diff, Shard: r.Shard,
		Commit: r.Commit, Incomplete: r.Incomplete, Settings: r.Settings, Estimate: r.Estimate, Narrowed: r.Narrowed,
		Cache: r.Cache,
	}
}
