package merge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// Shards joins the reports of all the shards of one run into the report that the run would have given unsharded.
func Shards(shards []*pb.Report) (*pb.Report, error) {
	if len(shards) == 0 {
		return nil, errors.New("no shards to merge")
	}
	shards = slices.SortedStableFunc(slices.Values(shards), func(a, b *pb.Report) int { return cmp.Compare(a.GetShard().GetIndex(), b.GetShard().GetIndex()) })
	first := shards[0] // It has the comparison with the base.
	whole := WithFiles(first, nil)
	whole.Shard = nil
	seen := map[uint32]bool{}
	sampled := false
	var accounts [][]*pb.ChangedLines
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
		sampled = sampled || shard.Sample != nil
		whole.Problems = append(whole.Problems, shard.Problems...)
		whole.Notes = append(whole.Notes, shard.Notes...)
		accounts = append(accounts, shard.Diff.GetAccount())
		if !proto.Equal(shard.Baseline, whole.Baseline) {
			whole.Baseline = nil
		}
	}
	count := first.GetShard().GetCount()
	for index := range count {
		if !seen[index] {
			return nil, fmt.Errorf("shard %d of %d is missing: run with --shard %[1]d/%[2]d, or copy its shard_%[1]d folder beside the others", index, count)
		}
	}
	if whole.Files = JoinFiles(whole.Files); sampled {
		whole.Sample = joinSamples(shards)
	}
	whole.Problems = Problems(whole.Problems)
	whole.Notes = account.Notes(whole.Notes)
	if first.Diff != nil {
		whole.Diff = proto.Clone(first.Diff).(*pb.Diff)
		whole.Diff.Account = account.Join(accounts...)
	}
	whole.Cache = JoinCaches(whole.Files, shards...)
	return whole, nil
}

// joinSamples adds up what the shards have tested. One that tested nothing in its time leaves the whole unknown.
func joinSamples(shards []*pb.Report) *pb.Sample {
	whole := &pb.Sample{}
	for _, shard := range shards {
		sample := shard.Sample
		if sample == nil {
			tested := uint32(gate.Count(shard.Files...).Scored())
			sample = &pb.Sample{Tested: tested, Of: tested}
		} else if sample.Tested == 0 {
			return &pb.Sample{}
		}
		whole.Tested, whole.Of = whole.Tested+sample.Tested, whole.Of+sample.Of
	}
	return whole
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
	folded.Diff, folded.Narrowed, folded.Runs, folded.Sample, folded.Retest = nil, false, nil, nil, nil
	if run.Diff != nil {
		folded.Notes, run = main.GetNotes(), asOfFullRun(run)
	}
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
	folded.Cache = JoinCaches(folded.Files, main, run)
	return folded
}

// asOfFullRun takes out of a diff run's mutants what has a meaning only beside the base.
func asOfFullRun(run *pb.Report) *pb.Report {
	return WithFiles(run, mapMutants(run.Files, func(m *pb.Mutant) *pb.Mutant {
		if m.Mutator == account.ProbeMutator {
			return nil
		}
		m = WithVerdict(m, m.Verdict)
		m.BaseKiller = nil
		return m
	}))
}

// WithoutReachedProbes copies a report, less the coverage probes that found nothing, and counts those.
func WithoutReachedProbes(report *pb.Report) (_ *pb.Report, dropped int) {
	kept := WithFiles(report, mapMutants(report.Files, func(m *pb.Mutant) *pb.Mutant {
		status := m.GetVerdict().GetStatus()
		if m.Mutator != account.ProbeMutator || status == pb.Status_NOT_COVERED || status == pb.Status_IGNORED || status == pb.Status_ERROR {
			return m
		}
		dropped++
		return nil
	}))
	return kept, dropped
}

// mapMutants copies files with what change makes of each mutant. It drops a mutant for nil, and a file with none left.
func mapMutants(files []*pb.File, change func(*pb.Mutant) *pb.Mutant) (changed []*pb.File) {
	for _, file := range files {
		var mutants []*pb.Mutant
		for _, m := range file.Mutants {
			if m = change(m); m != nil {
				mutants = append(mutants, m)
			}
		}
		if len(mutants) > 0 {
			changed = append(changed, WithMutants(file, mutants))
		}
	}
	return changed
}

func foldFile(older, newer *pb.File) *pb.File {
	if older == nil || !newer.Partial || !bytes.Equal(older.Source, newer.Source) {
		return newer
	}
	file := JoinFiles([]*pb.File{newer, older})[0]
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
		Cache: r.Cache, Notes: slices.Clone(r.Notes), Baseline: r.Baseline, Runs: r.Runs, Sample: r.Sample, Retest: r.Retest,
	}
}
