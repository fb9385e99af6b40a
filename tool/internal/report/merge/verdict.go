// Package merge folds what test binaries, shards and runs found into one report.
//
// Its results share messages with its arguments, which it never changes.
package merge

import (
	"cmp"
	"math"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// MaxTests is how many of the tests that ran a mutant its verdict names.
const MaxTests = 10

// MaxPairs is how many of the pairs that a survivor's code compared its verdict holds.
const MaxPairs = 4

// Detected reports whether the tests noticed a mutant. The verdict may be nil.
func Detected(v *pb.Verdict) bool {
	return v.GetStatus() == pb.Status_KILLED || v.GetStatus() == pb.Status_TIMEOUT
}

// Verdicts folds two test binaries' verdicts of one mutant. Either may be nil. Of two detections it keeps a.
func Verdicts(a, b *pb.Verdict) *pb.Verdict {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if weight(b.Status) > weight(a.Status) {
		a, b = b, a
	}
	// Only a test that ran the code and passed has anything to add, and only to another.
	if a.Status != pb.Status_SURVIVED && a.Status != pb.Status_FLAKY || weight(b.Status) < weight(pb.Status_SURVIVED) {
		return a
	}
	tests := slices.Concat(a.Tests, b.Tests)
	slices.SortFunc(tests, CompareTests)
	tests = slices.CompactFunc(tests, func(x, y *pb.Test) bool { return CompareTests(x, y) == 0 })
	folded := &pb.Verdict{
		Status:    a.Status,
		Tests:     tests[:min(len(tests), MaxTests)],
		TestCount: a.TestCount + b.TestCount,
		Reason:    cmp.Or(a.Reason, b.Reason),
	}
	if a.Status == pb.Status_SURVIVED {
		folded.Infection, folded.Compared = infection(a.Infection, b.Infection), compared(a.Compared, b.Compared)
	}
	return folded
}

func weight(status pb.Status) int {
	switch status {
	case pb.Status_IGNORED:
		return 6
	case pb.Status_KILLED, pb.Status_TIMEOUT:
		return 5
	case pb.Status_ERROR:
		return 4
	case pb.Status_FLAKY:
		return 3
	case pb.Status_SURVIVED:
		return 2
	case pb.Status_NOT_COVERED:
		return 1
	default:
		return 0
	}
}

func infection(a, b pb.Infection) pb.Infection {
	switch {
	case a == b:
		return a
	case a == pb.Infection_DIFFERED || b == pb.Infection_DIFFERED:
		return pb.Infection_DIFFERED
	default:
		return pb.Infection_INFECTION_UNSPECIFIED
	}
}

// compared is nil unless both are known, since "never equal" must hold for all the tests.
func compared(a, b *pb.Compared) *pb.Compared {
	if a == nil || b == nil {
		return nil
	}
	pairs := slices.Concat(a.Pairs, b.Pairs)
	order := func(x, y *pb.Pair) int {
		return cmp.Or(cmp.Compare(math.Abs(x.Left-x.Right), math.Abs(y.Left-y.Right)), cmp.Compare(x.Left, y.Left), cmp.Compare(x.Right, y.Right))
	}
	slices.SortFunc(pairs, order)
	pairs = slices.CompactFunc(pairs, func(x, y *pb.Pair) bool { return order(x, y) == 0 })
	return &pb.Compared{
		Less: a.Less || b.Less, Equal: a.Equal || b.Equal, Greater: a.Greater || b.Greater, Lengths: a.Lengths || b.Lengths,
		Pairs: pairs[:min(len(pairs), MaxPairs)], More: a.More || b.More || len(pairs) > MaxPairs,
	}
}

// CompareTests orders tests by package, then name.
func CompareTests(a, b *pb.Test) int {
	return cmp.Or(cmp.Compare(a.GetPackage(), b.GetPackage()), cmp.Compare(a.GetName(), b.GetName()))
}
