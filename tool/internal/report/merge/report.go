package merge

import (
	"bytes"
	"cmp"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// FormatVersion is the version of the reports that this release writes, and the newest that it reads.
const FormatVersion = 1

// Report gives each mutant of the catalogues its verdict, whatever the order of either list.
// A mutant that no result names is not covered. Of several killers it names the one in the mutant's own package,
// else the one whose package sorts first.
func Report(catalogues []*pb.Catalogue, results []*pb.Result) *pb.Report {
	type opinion struct {
		pkg     string
		verdict *pb.Verdict
	}
	report := &pb.Report{FormatVersion: FormatVersion}
	opinions := map[string][]opinion{}
	for _, result := range results {
		for id, verdict := range result.GetVerdicts() {
			opinions[id] = append(opinions[id], opinion{result.Package, verdict})
		}
		report.Problems = append(report.Problems, result.GetProblems()...)
	}
	for _, catalogue := range catalogues {
		for _, file := range catalogue.GetFiles() {
			rank := func(o opinion) string {
				if o.pkg == file.ImportPath {
					return ""
				}
				return o.pkg
			}
			mutants := make([]*pb.Mutant, len(file.Mutants))
			for i, mutant := range file.Mutants {
				slices.SortFunc(opinions[mutant.Id], func(a, b opinion) int {
					return cmp.Or(cmp.Compare(rank(a), rank(b)), CompareTests(a.verdict.GetKiller(), b.verdict.GetKiller()))
				})
				verdict := mutant.Verdict
				for _, o := range opinions[mutant.Id] {
					verdict = Verdicts(verdict, o.verdict)
				}
				if verdict.GetStatus() == pb.Status_STATUS_UNSPECIFIED {
					verdict = &pb.Verdict{Status: pb.Status_NOT_COVERED}
				}
				mutants[i] = WithVerdict(mutant, verdict)
			}
			report.Files = append(report.Files, WithMutants(file, mutants))
		}
	}
	// A build system may compile a package twice, alone and with its tests.
	report.Files = JoinFiles(report.Files)
	report.Problems = Problems(report.Problems)
	return report
}

// WithVerdict copies a mutant for a report: with the verdict and without its switch.
func WithVerdict(m *pb.Mutant, verdict *pb.Verdict) *pb.Mutant {
	return &pb.Mutant{
		Id: m.Id, Mutator: m.Mutator, Function: m.Function, Start: m.Start, End: m.End,
		Replacement: m.Replacement, Line: m.Line, Column: m.Column, Verdict: verdict, BaseKiller: m.BaseKiller,
	}
}

// WithMutants copies a file, with other mutants.
func WithMutants(f *pb.File, mutants []*pb.Mutant) *pb.File {
	return &pb.File{
		Path: f.Path, ImportPath: f.ImportPath, Source: f.Source, Lines: f.Lines, Mutants: mutants,
		Partial: f.Partial || !coversAll(f.Lines, f.Source),
	}
}

func coversAll(lines []*pb.LineRange, source []byte) bool {
	if len(lines) == 0 {
		return true
	}
	last := bytes.Count(bytes.TrimSuffix(source, []byte("\n")), []byte("\n")) + 1
	return lines[0].First <= 1 && int(lines[0].Last) >= last
}

// JoinFiles sorts files, and makes one of those with the same path. Of two mutants with one id, the first stays.
func JoinFiles(files []*pb.File) []*pb.File {
	slices.SortStableFunc(files, CompareFiles)
	var joined []*pb.File
	for len(files) > 0 {
		n := 1
		for n < len(files) && files[n].Path == files[0].Path {
			n++
		}
		var mutants []*pb.Mutant
		seen := map[string]bool{}
		for _, file := range files[:n] {
			for _, mutant := range file.Mutants {
				if !seen[mutant.Id] {
					seen[mutant.Id] = true
					mutants = append(mutants, mutant)
				}
			}
		}
		slices.SortFunc(mutants, compareMutants)
		if len(mutants) > 0 {
			joined = append(joined, WithMutants(files[0], mutants))
		}
		files = files[n:]
	}
	return joined
}

// CompareFiles is the order of a report's files.
func CompareFiles(a, b *pb.File) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ImportPath, b.ImportPath))
}

// compareMutants is a total order, so that merged shards equal one run.
func compareMutants(a, b *pb.Mutant) int {
	return cmp.Or(
		cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), cmp.Compare(a.Mutator, b.Mutator),
		cmp.Compare(a.Replacement, b.Replacement), cmp.Compare(a.Id, b.Id),
	)
}

// Problems sorts problems in place, and drops those that repeat.
func Problems(problems []*pb.Problem) []*pb.Problem {
	compare := func(a, b *pb.Problem) int { return cmp.Or(CompareTests(a.Test, b.Test), cmp.Compare(a.Kind, b.Kind)) }
	slices.SortFunc(problems, compare)
	return slices.CompactFunc(problems, func(a, b *pb.Problem) bool { return compare(a, b) == 0 })
}
