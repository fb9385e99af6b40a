package gotool

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// ledger keeps what each package's tests have said of each mutant.
type ledger struct {
	*runner
	entries   map[string]*entry
	bySubject map[*load.Package][]*entry // those that await a verdict
	missed    func()                     // called when a mutant is missed for good

	mu       sync.Mutex
	problems []*pb.Problem
	nextSave time.Time // of a checkpoint
}

// entry is one mutant. Its subject's Testers have their say in order, though they may finish in any.
type entry struct {
	subject   *load.Package
	file      *pb.File
	mutant    *pb.Mutant
	detection *pb.Verdict // by the earliest tester that is known to detect it
	detector  int         // that tester's index
	rest      *pb.Verdict // what the others said
	heard     int
	announced bool
	memory    cache.Memory
	ran       []*load.Tester // those whose word is in detection, or else in rest
}

func newLedger(r *runner) *ledger {
	l := &ledger{runner: r, entries: map[string]*entry{}, bySubject: map[*load.Package][]*entry{}}
	for p, s := range r.subjects {
		for _, file := range s.catalogue.Files {
			for _, m := range file.Mutants {
				e := &entry{subject: p, file: file, mutant: m}
				if l.entries[m.Id] = e; m.Verdict == nil {
					l.bySubject[p] = append(l.bySubject[p], e)
				}
			}
		}
	}
	return l
}

// start announces the plan, and the mutants that no test could run.
func (l *ledger) start() {
	planned := 0
	for _, entries := range l.bySubject {
		for _, e := range entries {
			if !e.memory.Settled {
				planned++
			}
		}
	}
	l.Observer.Planned(planned)
	for _, p := range l.graph.Subjects {
		for _, e := range l.bySubject[p] {
			l.conclude(e)
		}
	}
}

// open returns the mutants of some subjects that no earlier tester has detected.
func (l *ledger) open(t *load.Tester, subjects []*load.Package) (open []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range subjects {
		turn := slices.Index(p.Testers, t)
		for _, e := range l.bySubject[p] {
			if _, heard := e.memory.Heard[t]; !heard && (e.detection == nil || e.detector > turn) {
				open = append(open, e)
			}
		}
	}
	return open
}

// glimpse shows progress ahead of record: a verdict that its suite may yet take back.
func (l *ledger) glimpse(e *entry, v *pb.Verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if merge.Detected(v) || e.heard == len(e.subject.Testers)-1 && v.Status == pb.Status_SURVIVED {
		l.announce(e, merge.Verdicts(e.verdict(), v))
	}
}

// record takes a tester's last word on a mutant.
func (l *ledger) record(t *load.Tester, e *entry, v *pb.Verdict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !merge.Detected(v) {
		if e.rest = merge.Verdicts(e.rest, v); e.detection == nil && v.Status != pb.Status_NOT_COVERED {
			e.ran = append(e.ran, t)
		}
	} else if turn := slices.Index(e.subject.Testers, t); e.detection == nil || turn < e.detector {
		e.detection, e.detector, e.ran = v, turn, []*load.Tester{t}
	}
	e.heard++
	l.conclude(e)
}

func (l *ledger) conclude(e *entry) {
	if !e.finished() {
		return
	}
	v := e.verdict()
	if l.announce(e, v); !merge.Detected(v) && v.Status != pb.Status_IGNORED {
		l.missed()
	}
}

func (l *ledger) announce(e *entry, v *pb.Verdict) {
	if !e.announced {
		e.announced = true
		l.Observer.Judged(e.file, e.mutant, v)
	}
}

func (l *ledger) note(problems []*pb.Problem) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.problems = append(l.problems, problems...)
}

func (l *ledger) warn(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Observer.Warn(message)
}

func (e *entry) finished() bool {
	return e.mutant.Verdict != nil || e.detection != nil || e.heard == len(e.subject.Testers)
}

func (e *entry) verdict() *pb.Verdict {
	return cmp.Or(e.mutant.Verdict, e.detection, e.rest, &pb.Verdict{Status: pb.Status_NOT_COVERED})
}

// report leaves out the mutants that are not finished.
func (l *ledger) report() *pb.Report {
	result := &pb.Result{Verdicts: map[string]*pb.Verdict{}, Problems: l.problems}
	for id, e := range l.entries {
		if e.finished() {
			result.Verdicts[id] = e.verdict()
		}
	}
	report := merge.Report(l.catalogues(), []*pb.Result{result})
	for _, file := range report.Files {
		all := len(file.Mutants)
		file.Mutants = slices.DeleteFunc(file.Mutants, func(m *pb.Mutant) bool { return result.Verdicts[m.Id] == nil })
		if len(file.Mutants) < all {
			file.Partial, report.Incomplete = true, true
		}
	}
	report.Files = slices.DeleteFunc(report.Files, func(f *pb.File) bool { return len(f.Mutants) == 0 })
	report.Shard = l.Shard
	l.seal(report)
	return report
}

// estimate has verdicts only for the mutants that need no test.
func (l *ledger) estimate() *pb.Report {
	report := merge.Report(l.catalogues(), nil)
	for _, file := range report.Files {
		for _, m := range file.Mutants {
			m.Verdict = l.entries[m.Id].mutant.Verdict
		}
	}
	report.Shard = l.Shard
	return report
}

func (r *runner) catalogues() (catalogues []*pb.Catalogue) {
	for s := range maps.Values(r.subjects) {
		catalogues = append(catalogues, s.catalogue)
	}
	return catalogues
}
