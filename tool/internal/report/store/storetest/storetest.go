// Package storetest makes reports for tests and benchmarks.
package storetest

import (
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

const calc = `package calc

func InRange(n, lo, hi int) bool {
	if n < lo {
		return false
	}
	log.Print(n + 1)
	notify(n,
		hi)
	return n <= hi
}

func Unused(a int) int {
	a++
	return a * 2
}
`

// Mutant replaces the last occurrence of old in the file.
func Mutant(file *pb.File, function, mutator, old, replacement string, verdict *pb.Verdict) {
	source := string(file.Source)
	start := strings.LastIndex(source, old)
	before := strings.TrimPrefix(source[:start], "\ufeff")
	file.Mutants = append(file.Mutants, &pb.Mutant{
		Id: fmt.Sprintf("%s-%d", mutator, len(file.Mutants)), Mutator: mutator, Function: function,
		Start: uint32(start), End: uint32(start + len(old)), Replacement: replacement,
		Line: uint32(1 + strings.Count(before, "\n")), Column: uint32(len(before) - strings.LastIndex(before, "\n")),
		Verdict: verdict,
	})
}

// Sample is a diff run's report, with a mutant of each status.
func Sample() *pb.Report {
	own := &pb.Test{Package: "example.com/calc", Name: "TestInRange"}
	other := &pb.Test{Package: "example.com/calc/api", Name: "TestServe"}
	f := &pb.File{Path: "calc/calc.go", ImportPath: own.Package, Source: []byte(calc)}
	add := func(mutator, old, replacement string, verdict *pb.Verdict) {
		Mutant(f, "InRange", mutator, old, replacement, verdict)
	}
	add("comparison", "n < lo", "n <= lo", &pb.Verdict{Status: pb.Status_SURVIVED, Tests: []*pb.Test{own}, TestCount: 1, Infection: pb.Infection_NEVER_DIFFERED})
	add("comparison", "n < lo", "n >= lo", &pb.Verdict{Status: pb.Status_KILLED, Killer: own})
	add("boolean", "false", "true", &pb.Verdict{Status: pb.Status_TIMEOUT, Killer: other, Reason: "endless loop"})
	add("arithmetic", "n + 1", "n - 1", &pb.Verdict{Status: pb.Status_IGNORED, Reason: "logging"})
	add("statement", "notify(n,\n\t\thi)", "", &pb.Verdict{Status: pb.Status_SURVIVED, Tests: []*pb.Test{own, other}, TestCount: 14, Infection: pb.Infection_DIFFERED})
	add("comparison", "n <= hi", "n < hi", &pb.Verdict{Status: pb.Status_FLAKY, Tests: []*pb.Test{other}, TestCount: 1})
	add("return", "n <= hi", "false", &pb.Verdict{Status: pb.Status_ERROR, Reason: "the test binary did not start"})
	Mutant(f, "Unused", "increment", "++", "--", &pb.Verdict{Status: pb.Status_NOT_COVERED})
	Mutant(f, "Unused", "arithmetic", "*", "/", &pb.Verdict{Status: pb.Status_NOT_COVERED})
	return &pb.Report{
		FormatVersion: 1, Files: []*pb.File{f}, Narrowed: true,
		Commit:   "0123456789abcdef0123456789abcdef01234567",
		Diff:     &pb.Diff{Ref: "main", MergeBase: "f5ff61d0123456789abcdef0123456789abcdef0", ChangedFiles: 1},
		Problems: []*pb.Problem{{Test: other, Kind: pb.Problem_FLAKY}},
		Settings: &pb.Settings{GoTestFlags: []string{"-tags=a b"}},
	}
}

// Attack is text that each format would obey, if it were not escaped.
const Attack = "</script><img src=x onerror=alert(1)>```|\x1b[2J\n::error::x ##[error] ]]> [a](b)"

// Hostile is a report with Attack wherever a repository has a say, in a file with a byte order mark, CRLF and text
// outside ASCII. Its first mutant replaces the < at line 2, byte 14, UTF-16 unit 11.
func Hostile() *pb.Report {
	test := &pb.Test{Package: "example.com/" + Attack, Name: "Test" + Attack}
	f := &pb.File{Path: "::" + strings.ReplaceAll(Attack, "/", "") + ".go", ImportPath: test.Package}
	f.Source = []byte("\ufeffpackage p\r\n_ = \"é😀\" < `" + Attack + "`\r\n")
	survived := &pb.Verdict{Status: pb.Status_SURVIVED, Tests: []*pb.Test{test}, TestCount: 1}
	Mutant(f, Attack, "comparison", "< `", "<= `", survived)
	Mutant(f, Attack, "string", Attack, Attack+Attack, &pb.Verdict{Status: pb.Status_ERROR, Reason: Attack})
	Mutant(f, Attack, "string", Attack, "", &pb.Verdict{Status: pb.Status_IGNORED, Reason: Attack})
	return &pb.Report{
		FormatVersion: 1, Files: []*pb.File{f}, Notes: []*pb.Note{{Path: f.Path, Text: Attack}},
		Diff:     &pb.Diff{Ref: Attack, Account: []*pb.ChangedLines{{Path: f.Path, Outcome: pb.ChangedLines_NOT_COMPARED, Reason: Attack}}},
		Problems: []*pb.Problem{{Test: test, Kind: pb.Problem_FLAKY}},
	}
}

// Large is a full run's report, of files with 100 mutants and 8 kB of source. Three mutants in ten survive, each
// with ten tests named.
func Large(mutants int) *pb.Report {
	const line = "\ttotal = accumulate(total, entries[index].weight+offset) // weigh the next entry\n"
	report := &pb.Report{FormatVersion: 1}
	source := []byte(strings.Repeat(line, 100))
	for n := 0; n < mutants; n += 100 {
		folder := fmt.Sprintf("internal/service/p%04d", n/1000)
		file := &pb.File{Path: fmt.Sprintf("%s/f%07d.go", folder, n), ImportPath: "example.com/org/repo/" + folder, Source: source}
		var tests []*pb.Test
		for i := range 10 {
			tests = append(tests, &pb.Test{Package: file.ImportPath, Name: fmt.Sprint("TestAccumulatesWeights", i)})
		}
		for i := range 100 {
			verdict := &pb.Verdict{Status: pb.Status_KILLED, Killer: tests[i%10]}
			if i%10 < 3 {
				verdict = &pb.Verdict{Status: pb.Status_SURVIVED, Tests: tests, TestCount: 20}
			}
			column := strings.Index(line, "+")
			start := uint32(i*len(line) + column)
			file.Mutants = append(file.Mutants, &pb.Mutant{
				Id: fmt.Sprintf("%016x", n+i), Mutator: "arithmetic", Function: "Ledger.Accumulate", Start: start, End: start + 1,
				Replacement: "-", Line: uint32(i + 1), Column: uint32(column + 1), Verdict: verdict,
			})
		}
		report.Files = append(report.Files, file)
	}
	return report
}

// Shards deals a report's mutants out in turn.
func Shards(report *pb.Report, count int) []*pb.Report {
	shards := make([]*pb.Report, count)
	for index := range shards {
		shard := merge.WithFiles(report, nil)
		shard.Shard = &pb.Shard{Index: uint32(index), Count: uint32(count)}
		for _, file := range report.Files {
			share := merge.WithMutants(file, nil)
			for i := index; i < len(file.Mutants); i += count {
				share.Mutants = append(share.Mutants, file.Mutants[i])
			}
			shard.Files = append(shard.Files, share)
		}
		shards[index] = shard
	}
	return shards
}
