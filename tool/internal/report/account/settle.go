package account

import (
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Run is what a driver knows of the changed files once it has tested them. Its functions take a path from the repository root.
type Run struct {
	Files    []*pb.File               // of the report
	LeftOut  func(path string) string // how the user left a file out, or ""
	Unbuilt  func(path string) string // why the run could not build a file, or ""
	Accepted func(path string) bool   // the user allows the file to go unbuilt
	Narrowed string                   // how the user chose among a file's mutants, or ""
}

// Settle completes the account of a scope with what a run found.
func Settle(account []*pb.ChangedLines, run Run) []*pb.ChangedLines {
	b := Open(account)
	for _, file := range run.Files {
		b.enterMutants(file)
	}
	absences := map[string]Fate{}
	b.Revise(func(path string, fate Fate) Fate {
		// A declaration has no mutant in any build.
		if fate.Outcome != pb.ChangedLines_NO_MUTANT || fate.Reason == Declaration {
			return fate
		}
		absence, known := absences[path]
		if !known {
			absence = run.absence(path)
			absences[path] = absence
		}
		switch {
		case absence != Fate{}:
			return absence
		case run.Narrowed != "":
			return Fate{pb.ChangedLines_LEFT_OUT, "no mutant that " + run.Narrowed + " keeps"}
		}
		return fate
	})
	return b.Close()
}

// absence says why a file took no part in the run. It is zero if the file did.
func (r Run) absence(path string) Fate {
	if how := r.LeftOut(path); how != "" {
		return Fate{pb.ChangedLines_LEFT_OUT, how}
	}
	switch why := r.Unbuilt(path); {
	case why == "":
		return Fate{}
	case r.Accepted(path):
		return Fate{pb.ChangedLines_LEFT_OUT, why + ", which run.allow_unbuilt accepts"}
	default:
		return Fate{pb.ChangedLines_NOT_BUILT, why}
	}
}

// enterMutants marks the lines that have a mutant. One that spans lines, such as a call removed, speaks for the code on
// all of them, but not for the strings and constants that merely lie within it.
func (b Book) enterMutants(file *pb.File) {
	lineAt := LineFinder(file.Source)
	found := map[line]Fate{}
	for _, m := range file.Mutants {
		fate := Fate{Outcome: pb.ChangedLines_MEASURED}
		if m.GetVerdict().GetStatus() == pb.Status_IGNORED {
			fate = Fate{pb.ChangedLines_IGNORED, m.Verdict.Reason}
		}
		first := lineAt(m.Start)
		for n := first; n <= max(lineAt(m.End), m.Line); n++ {
			at := line{path: file.Path, number: n}
			was, changed := b[at]
			// A mutant that counts against the score is always on a measured line.
			direct := n == first || n == m.Line && !detected(m)
			open := changed && (was.Outcome == pb.ChangedLines_NO_MUTANT || was.Outcome == pb.ChangedLines_NO_CODE && n == m.Line)
			if open && (direct || was.Reason == Other) && weight(fate.Outcome) > weight(found[at].Outcome) {
				found[at] = fate
			}
		}
	}
	for at, fate := range found {
		b[at] = fate
	}
}

// LineFinder returns a function that gives the line, from 1, of an offset in source.
func LineFinder(source []byte) func(offset uint32) uint32 {
	var ends []uint32
	for i, c := range source {
		if c == '\n' {
			ends = append(ends, uint32(i))
		}
	}
	return func(offset uint32) uint32 {
		before, _ := slices.BinarySearch(ends, offset)
		return uint32(before) + 1
	}
}

func detected(m *pb.Mutant) bool {
	status := m.GetVerdict().GetStatus()
	return status == pb.Status_KILLED || status == pb.Status_TIMEOUT
}

// Unbuilt returns the entries that fail any gate.
func Unbuilt(account []*pb.ChangedLines) []*pb.ChangedLines {
	return slices.DeleteFunc(slices.Clone(account), func(entry *pb.ChangedLines) bool { return entry.Outcome != pb.ChangedLines_NOT_BUILT })
}

// HasCode reports whether a change touches more than comments.
func HasCode(account []*pb.ChangedLines) bool {
	return slices.ContainsFunc(account, func(entry *pb.ChangedLines) bool { return entry.Outcome != pb.ChangedLines_NO_CODE })
}
