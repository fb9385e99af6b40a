package accept

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

const allVariants = "/all"

// seldomUsed are the mutators that a full run has only if it shows one of their mutants.
var seldomUsed = []string{account.ProbeMutator, "string", "constant"}

// Add enters a mutant of a report. An entry that is there already takes the new reason.
func (l List) Add(report *pb.Report, file *pb.File, m *pb.Mutant, reason string) {
	mutator := m.Mutator
	if report.Settings.GetAllVariants() {
		mutator += allVariants
	}
	l[m.Id] = Entry{ID: m.Id, Path: file.Path, Function: m.Function, Mutator: mutator, Reason: reason, Comments: l[m.Id].Comments}
}

// Apply copies a report for printing and gating. In the copy, the missed mutants of the list are ACCEPTED, and a note
// points out its stale entries. name is what to call the list's file. The checkout may be nil.
func (l List) Apply(report *pb.Report, name string, checkout fs.FS) *pb.Report {
	if len(l) == 0 {
		return report
	}
	applied := merge.WithFiles(report, slices.Clone(report.Files))
	for i, file := range applied.Files {
		mutants := slices.Clone(file.Mutants)
		for j, m := range mutants {
			if entry, listed := l[m.Id]; listed && gate.IsMissed(m.Verdict.GetStatus()) {
				mutants[j] = merge.WithVerdict(m, &pb.Verdict{Status: pb.Status_ACCEPTED, Reason: entry.Reason})
			}
		}
		applied.Files[i] = merge.WithMutants(file, mutants)
	}
	if stale := l.Stale(report, checkout); len(stale) > 0 {
		text := fmt.Sprintf("this file has %s, such as %s (%s); 'mutcone accept --prune' removes stale lines",
			gate.Plural(len(stale), "stale line"), stale[0].ID, stale[0].Why)
		applied.Notes = account.Notes(append(applied.Notes, &pb.Note{Path: name, Line: uint32(stale[0].Line), Text: text}))
	}
	return applied
}

// Prune removes the stale entries, and counts them.
func (l List) Prune(report *pb.Report, checkout fs.FS) int {
	stale := l.Stale(report, checkout)
	for _, entry := range stale {
		delete(l, entry.ID)
	}
	return len(stale)
}

// Stale is an entry that accepts nothing.
type Stale struct {
	Entry
	Why string
}

// Stale returns the entries that a report and the checkout, which may be nil, show to be stale. It keeps those of which they say nothing.
func (l List) Stale(report *pb.Report, checkout fs.FS) (stale []Stale) {
	statuses, used := map[string]pb.Status{}, map[string]bool{}
	// An id outlasts a move to another file of its package, so only a run of the whole folder shows that its code is gone.
	files, partial := map[string]bool{}, map[string]bool{}
	for _, file := range report.Files {
		dir := path.Dir(file.Path)
		files[file.Path], partial[dir] = true, partial[dir] || file.Partial || report.Narrowed || report.Incomplete || report.Shard.GetCount() > 1
		for _, m := range file.Mutants {
			if used[m.Mutator] = true; l[m.Id].ID != "" {
				statuses[m.Id] = m.Verdict.GetStatus()
			}
		}
	}
	for _, e := range l.Entries() {
		mutator, wide := strings.CutSuffix(e.Mutator, allVariants)
		sought := (used[mutator] || !slices.Contains(seldomUsed, mutator)) && (!wide || report.Settings.GetAllVariants())
		isPartial, ran := partial[path.Dir(e.Path)]
		switch status, found := statuses[e.ID]; {
		case status == pb.Status_KILLED || status == pb.Status_TIMEOUT:
			stale = append(stale, Stale{e, "the tests now detect it"})
		case status == pb.Status_IGNORED:
			stale = append(stale, Stale{e, "it is now ignored"})
		case found:
		case ran && !isPartial && (files[e.Path] && sought || isGone(checkout, e.Path)), !report.Narrowed && isGone(checkout, path.Dir(e.Path)):
			stale = append(stale, Stale{e, "its code is gone"})
		}
	}
	return stale
}

func isGone(checkout fs.FS, name string) bool {
	if checkout == nil {
		return false
	}
	_, err := fs.Stat(checkout, name)
	return errors.Is(err, fs.ErrNotExist)
}
