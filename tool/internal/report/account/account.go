// Package account says what became of each line that a change touches: it was measured, ignored, or not measured and why.
//
// A scope starts the account with what git and the syntax tell. Settle then enters what a run found.
package account

import (
	"cmp"
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// ProbeMutator makes the mutants that only find out whether a test runs a changed statement. A report shows one only
// if no test does.
const ProbeMutator = "coverage-probe"

// Why a line may have no mutant.
const (
	Declaration = "a declaration"
	Constant    = "a constant"
	String      = "a string"
	Other       = "no mutator fits"
)

// Fate is what became of a line.
type Fate struct {
	Outcome pb.ChangedLines_Outcome
	Reason  string
}

// WholeFile stands for a file of which no line can be named.
const WholeFile = 0

type line struct {
	path    string
	number  uint32
	deleted bool // the number is that of the merge base
}

// Book is an account that is being written.
type Book map[line]Fate

// Open reads an account.
func Open(account []*pb.ChangedLines) Book {
	b := Book{}
	for _, entry := range account {
		fate := Fate{entry.Outcome, entry.Reason}
		if len(entry.Lines) == 0 {
			b.Set(entry.Path, WholeFile, fate)
		}
		for _, r := range entry.Lines {
			for n := r.First; n <= r.Last; n++ {
				b.Set(entry.Path, n, fate)
			}
		}
	}
	return b
}

// Set enters a line.
func (b Book) Set(path string, number uint32, fate Fate) {
	b[line{path, number, fate.Outcome == pb.ChangedLines_DELETED}] = fate
}

// Revise gives every line the fate that revise returns for it.
func (b Book) Revise(revise func(path string, fate Fate) Fate) {
	for at, fate := range b {
		b[at] = revise(at.path, fate)
	}
}

// Close returns the account.
func (b Book) Close() (account []*pb.ChangedLines) {
	lines := slices.SortedFunc(maps.Keys(b), func(x, y line) int {
		return cmp.Or(cmp.Compare(x.path, y.path), cmp.Compare(b[x].Outcome, b[y].Outcome), cmp.Compare(b[x].Reason, b[y].Reason), cmp.Compare(x.number, y.number))
	})
	for i, at := range lines {
		if i == 0 || lines[i-1].path != at.path || b[lines[i-1]] != b[at] {
			account = append(account, &pb.ChangedLines{Path: at.path, Outcome: b[at].Outcome, Reason: b[at].Reason})
		}
		switch entry := account[len(account)-1]; {
		case at.number == WholeFile:
		case len(entry.Lines) > 0 && entry.Lines[len(entry.Lines)-1].Last == at.number-1:
			entry.Lines[len(entry.Lines)-1].Last++
		default:
			entry.Lines = append(entry.Lines, &pb.LineRange{First: at.number, Last: at.number})
		}
	}
	return account
}

// Join makes one account of those of a run's shards. A line counts as measured if any shard measured it.
func Join(accounts ...[]*pb.ChangedLines) []*pb.ChangedLines {
	joined := Book{}
	for _, account := range accounts {
		for at, fate := range Open(account) {
			if known, ok := joined[at]; !ok || weight(fate.Outcome) > weight(known.Outcome) {
				joined[at] = fate
			}
		}
	}
	return joined.Close()
}

// weight says which of two outcomes of one line stands.
func weight(outcome pb.ChangedLines_Outcome) int {
	switch outcome {
	case pb.ChangedLines_MEASURED, pb.ChangedLines_TESTS:
		return 2
	case pb.ChangedLines_IGNORED:
		return 1
	default:
		return 0
	}
}

// Count returns how many lines an entry has.
func Count(entry *pb.ChangedLines) (lines int) {
	for _, r := range entry.Lines {
		lines += int(r.Last-r.First) + 1
	}
	return lines
}

// Notes sorts notes in place, and drops those that repeat.
func Notes(notes []*pb.Note) []*pb.Note {
	compare := func(a, b *pb.Note) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Text, b.Text))
	}
	slices.SortFunc(notes, compare)
	return slices.CompactFunc(notes, func(a, b *pb.Note) bool { return compare(a, b) == 0 })
}

// DiffOf starts the part of a report that describes a scope.
func DiffOf(scope *pb.Scope) *pb.Diff {
	return &pb.Diff{Ref: scope.Ref, MergeBase: scope.MergeBase, ChangedFiles: scope.ChangedFiles, Account: scope.Account, OldCode: scope.OldCode}
}
