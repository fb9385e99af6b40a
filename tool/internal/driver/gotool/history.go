package gotool

import (
	"fmt"
	"path"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// checkpointEvery is the least time between checkpoints.
const checkpointEvery = 2 * time.Second

func (r *runner) openCache(start time.Time) {
	if h := r.History; h != nil && !r.Estimate {
		r.cache = cache.New(cache.Config{
			Root: r.Root, Reports: h.Dir, Env: r.env, Flags: r.GoTestFlags, Start: start, Earlier: h.Earlier,
		})
	}
}

// choiceIn spells out all that picks a package's mutants, besides its code.
func (c *checker) choiceIn(p *load.Package) string {
	choice := fmt.Sprintf("%q %q %q %q %t", c.Mutators, c.Mutants, c.IgnoreCalls, c.Function, c.AllVariants)
	for _, name := range slices.Concat(p.GoFiles, p.CgoFiles) {
		if file := path.Join(p.Rel, name); c.mutable(file) {
			choice += fmt.Sprintf(" %q", file)
			for _, lines := range c.lines[file] {
				choice += fmt.Sprint(" ", lines.First, lines.Last)
			}
		}
	}
	return choice
}

// recallCatalogue spares a package the mutate stage, if the cache has all of its mutants and their verdicts.
func (c *checker) recallCatalogue(p *load.Package) bool {
	if c.cache == nil {
		return false
	}
	catalogue := c.cache.Catalogue(p, c.choiceIn(p))
	if catalogue != nil {
		c.subjects[p] = &subject{catalogue: catalogue}
	}
	return catalogue != nil
}

// recall enters what the cache knows, and reports whether that leaves nothing to test.
func (l *ledger) recall() (done bool) {
	if l.cache == nil {
		return false
	}
	recalled, all := 0, 0
	for p, entries := range l.bySubject {
		for _, e := range entries {
			e.memory = l.cache.Recall(p, e.file, e.mutant)
			for t, ran := range e.memory.Heard {
				if e.heard++; ran {
					e.ran = append(e.ran, t)
				}
			}
			if v := e.memory.Verdict; merge.Detected(v) {
				e.detection, e.detector = v, -1
			} else {
				e.rest = v
			}
			if all++; e.memory.Settled {
				e.announced = true
				recalled++
			}
		}
	}
	l.History.Recalled(recalled)
	return recalled == all
}

func (l *ledger) seal(report *pb.Report) {
	if l.cache == nil {
		return
	}
	sealed := l.cache.Seal(report, func(id string) (*load.Package, []*load.Tester) {
		if e := l.entries[id]; e.mutant.Verdict == nil {
			return e.subject, e.ran
		}
		return nil, nil
	})
	merge.Cite(report, sealed.Cache, sealed.Evidence)
	report.Problems = sealed.Problems
}

// checkpoint hands the verdicts so far to the History, but spends no more than a twentieth of the run on that.
func (l *ledger) checkpoint() {
	l.mu.Lock()
	defer l.mu.Unlock()
	began := time.Now()
	if l.cache == nil || began.Before(l.nextSave) {
		return
	}
	if report := l.report(); report.Incomplete {
		l.History.Checkpoint(report)
	}
	l.nextSave = time.Now().Add(max(checkpointEvery, 20*time.Since(began)))
}
