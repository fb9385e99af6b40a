package gotool

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// ledger keeps what each package's tests have said of each mutant.
type ledger struct {
	subjects   []*subject
	shard      *pb.Shard
	entries    map[string]*entry
	bySubject  map[*load.Package][]*entry // those that await a verdict
	missed     func(id string)            // called when a mutant is missed for good
	admitted   map[*entry]bool            // if not nil, the only ones that are open
	failedFast bool

	mu       sync.Mutex
	observer Observer
	problems map[string][]*pb.Problem // by the package of their tests
	skips    map[string][]judge.Skip  // likewise
}

// entry is one mutant. Its subject's Testers have their say in order, though they may finish in any.
type entry struct {
	subject   *load.Package
	file      *pb.File
	mutant    *pb.Mutant
	detection *pb.Verdict            // by the earliest tester that is known to detect it
	detector  int                    // that tester's index
	rest      *pb.Verdict            // what the others said
	parts     map[string]*pb.Verdict // of rest, by the testers in ran
	heard     int
	excused   map[*load.Tester]bool // counted in heard, though they were not asked
	tested    bool                  // in this run
	planned   bool                  // the observer expects its verdict
	announced bool
	memory    cache.Memory
	ran       []*load.Tester // those whose word is in detection, or else in rest
}

func newLedger(subjects []*subject, shard *pb.Shard, observer Observer) *ledger {
	l := &ledger{
		subjects: subjects, shard: shard, observer: observer, missed: func(string) {},
		entries: map[string]*entry{}, bySubject: map[*load.Package][]*entry{},
		problems: map[string][]*pb.Problem{}, skips: map[string][]judge.Skip{},
	}
	for _, s := range subjects {
		p := s.Package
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

// remember enters what a cache knows. It returns how many mutants that settles, of those that need a test.
func (l *ledger) remember(recall func(*load.Package, *pb.File, *pb.Mutant) cache.Memory) (settled, all int) {
	for p, entries := range l.bySubject {
		for _, e := range entries {
			e.memory = recall(p, e.file, e.mutant)
			for t, ran := range e.memory.Heard {
				if e.heard++; ran {
					e.ran = append(e.ran, t)
				}
			}
			if v := e.memory.Verdict; merge.Detected(v) {
				e.detection, e.detector = v, -1
			} else {
				e.rest, e.parts = v, maps.Clone(e.memory.Parts)
			}
			if all++; e.memory.Settled {
				settled++
			}
		}
	}
	return settled, all
}

// origin returns a mutant's package and the testers behind its verdict, or nil if it needed no test.
func (l *ledger) origin(id string) (*load.Package, []*load.Tester) {
	if e := l.entries[id]; e.mutant.Verdict == nil {
		return e.subject, e.ran
	}
	return nil, nil
}

// frozen calls f while no test can add to the ledger.
func (l *ledger) frozen(f func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f()
}

// start announces the plan, and the mutants that no test could run.
func (l *ledger) start() {
	l.plan(maps.Values(l.entries), (*entry).needsTests)
	for _, s := range l.subjects {
		for _, e := range l.bySubject[s.Package] {
			l.conclude(e)
		}
	}
}

// plan tells the observer of the mutants that are due and new to it. Probes are not counted, since a report drops most of them.
func (l *ledger) plan(entries iter.Seq[*entry], due func(*entry) bool) {
	n := 0
	for e := range entries {
		if !e.planned && e.mutant.Mutator != account.ProbeMutator && due(e) {
			e.planned = true
			n++
		}
	}
	l.observer.Planned(n)
}

// admit keeps the work to some mutants.
func (l *ledger) admit(entries []*entry) {
	l.admitted = map[*entry]bool{}
	for _, e := range entries {
		l.admitted[e] = true
	}
}

// open returns the mutants of some subjects that no earlier tester has detected, by id.
func (l *ledger) open(t *load.Tester, subjects []*load.Package) map[string]*entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	open := map[string]*entry{}
	for _, p := range subjects {
		turn := slices.Index(p.Testers, t)
		for _, e := range l.bySubject[p] {
			if _, heard := e.memory.Heard[t]; !heard && !e.excused[t] && (l.admitted == nil || l.admitted[e]) && (e.detection == nil || e.detector > turn) {
				open[e.mutant.Id] = e
			}
		}
	}
	l.plan(maps.Values(open), func(*entry) bool { return true })
	return open
}

// awaitingDependants returns, in their files, the mutants that are open and that their own package's tests have not detected.
func (l *ledger) awaitingDependants() (files []*pb.File) {
	for _, s := range l.subjects {
		for _, e := range l.bySubject[s.Package] {
			if e.finished() || l.admitted != nil && !l.admitted[e] {
				continue
			}
			if n := len(files); n == 0 || files[n-1].Path != e.file.Path {
				files = append(files, merge.WithMutants(e.file, nil))
			}
			files[len(files)-1].Mutants = append(files[len(files)-1].Mutants, merge.WithVerdict(e.mutant, e.verdict()))
		}
	}
	return files
}

// announceDependants shows what is known so far, since the dependants' tests may take far longer than the rest.
func (l *ledger) announceDependants() {
	if files := l.awaitingDependants(); files != nil && l.admitted == nil {
		l.observer.Provisional(files)
	}
}

// excuse takes it that some of a mutant's dependants do not run its code.
func (l *ledger) excuse(id string, cannotReach func(*load.Tester) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.entries[id]
	e.excused = map[*load.Tester]bool{}
	for _, t := range e.subject.Testers {
		if _, heard := e.memory.Heard[t]; !heard && t.Package != e.subject && cannotReach(t) {
			e.excused[t] = true
			e.heard++
		}
	}
	l.conclude(e)
}

// recalled counts the verdicts that the cache has given.
func (l *ledger) recalled() (n int) {
	for _, e := range l.entries {
		if e.memory.Settled || len(e.memory.Heard) > 0 && !e.tested && e.finished() {
			n++
		}
	}
	return n
}

// reportProvisional shows progress ahead of record: a verdict that its suite may yet take back.
func (l *ledger) reportProvisional(e *entry, status pb.Status) {
	v := &pb.Verdict{Status: status}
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
	if e.tested = true; !merge.Detected(v) {
		if e.rest = merge.Verdicts(e.rest, v); e.detection == nil && v.Status != pb.Status_NOT_COVERED {
			if e.ran = append(e.ran, t); e.parts == nil {
				e.parts = map[string]*pb.Verdict{}
			}
			e.parts[t.ImportPath] = v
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
	if l.announce(e, v); gate.IsMissed(v.Status) {
		l.missed(e.mutant.Id)
	}
}

func (l *ledger) announce(e *entry, v *pb.Verdict) {
	if e.planned && !e.announced {
		e.announced = true
		l.observer.Judged(e.file, e.mutant, v)
	}
}

// note replaces what was known of a package's tests.
func (l *ledger) note(pkg string, problems []*pb.Problem, skips []judge.Skip) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.problems[pkg], l.skips[pkg] = problems, skips
}

func (l *ledger) allSkips() (all []judge.Skip) {
	for _, pkg := range slices.Sorted(maps.Keys(l.skips)) {
		all = append(all, l.skips[pkg]...)
	}
	return all
}

func (l *ledger) warn(message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.observer.Warn(message)
}

// needsTests reports whether the cache is sure not to give the verdict. It still may if only dependants are left to ask, as they can be excused.
func (e *entry) needsTests() bool {
	awaitsOwn := slices.ContainsFunc(e.subject.Testers, func(t *load.Tester) bool {
		_, heard := e.memory.Heard[t]
		return !heard && t.Package == e.subject
	})
	return e.mutant.Verdict == nil && !e.memory.Settled && (awaitsOwn || len(e.memory.Heard) == 0)
}

func (e *entry) finished() bool {
	return e.mutant.Verdict != nil || e.detection != nil || e.heard == len(e.subject.Testers)
}

func (e *entry) verdict() *pb.Verdict {
	return cmp.Or(e.mutant.Verdict, e.detection, e.rest, &pb.Verdict{Status: pb.Status_NOT_COVERED})
}

func (e *entry) verdictWithParts() *pb.Verdict {
	v := e.verdict()
	if v.Status != pb.Status_SURVIVED || len(e.parts) < 2 {
		return v
	}
	v = merge.WithEvidence(v, v.Evidence)
	v.Parts = e.parts
	return v
}

// report leaves out the mutants that are not finished.
func (l *ledger) report() *pb.Report {
	result := &pb.Result{Verdicts: map[string]*pb.Verdict{}, Problems: slices.Concat(slices.Collect(maps.Values(l.problems))...)}
	for id, e := range l.entries {
		if e.finished() {
			result.Verdicts[id] = e.verdictWithParts()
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
	report.Shard = l.shard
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
	report.Shard = l.shard
	return report
}

func (l *ledger) catalogues() (catalogues []*pb.Catalogue) {
	for _, s := range l.subjects {
		catalogues = append(catalogues, s.catalogue)
	}
	return catalogues
}
