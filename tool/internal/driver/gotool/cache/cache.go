// Package cache decides which stored verdicts still hold, and records what new ones rest on.
//
// A test binary's basis is a digest of its build and of what its tests read. A detection holds while the killer's
// basis does. What a binary said of a missed mutant holds while that binary's basis does, and any other
// binary is asked afresh. What is in doubt is tested again.
package cache

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Config describes a run.
type Config struct {
	Root    string
	Reports string // the folder that runs write to, which is no input of theirs
	Env     gocmd.Env
	Flags   []string  // of go test, and any other setting that can change a verdict
	Start   time.Time // before the run first looked at the code
	Earlier []*pb.Report
}

// Cache serves one run. It is safe for concurrent use.
type Cache struct {
	Config
	mu     sync.Mutex
	disk   *disk
	build  *builds
	early  *earlyCode
	commit func() string // the one that is checked out, or ""

	files    map[string][]*pb.File // earlier ones, by import path
	mutants  map[*pb.File]map[string]*pb.Mutant
	bases    map[uint64]*pb.Basis
	evidence map[uint64]*pb.Evidence
	holds    map[uint64]bool
	recalled map[recallKey]*standing

	seen       map[*load.Tester]*sighting
	catalogues map[*load.Package]uint64
}

type recallKey struct {
	subject  *load.Package
	evidence uint64
}

// New indexes the earlier reports, of which the first is the most trusted.
func New(config Config) *Cache {
	c := &Cache{
		Config: config, disk: newDisk(config), early: newEarlyCode(config.Root),
		files: map[string][]*pb.File{}, mutants: map[*pb.File]map[string]*pb.Mutant{},
		bases: map[uint64]*pb.Basis{}, evidence: map[uint64]*pb.Evidence{}, holds: map[uint64]bool{},
		recalled: map[recallKey]*standing{}, seen: map[*load.Tester]*sighting{}, catalogues: map[*load.Package]uint64{},
	}
	c.commit = sync.OnceValue(func() string { return headOf(config.Root) })
	c.build = newBuilds(config, c.disk)
	for _, report := range config.Earlier {
		for _, file := range report.Files {
			c.files[file.ImportPath] = append(c.files[file.ImportPath], file)
		}
		for _, b := range report.GetCache().GetBases() {
			c.bases[b.Id] = b
		}
		for _, e := range report.GetCache().GetEvidence() {
			c.evidence[e.Id] = e
		}
	}
	return c
}

func headOf(root string) (commit string) {
	if repo, err := git.Open(context.Background(), root); err == nil {
		commit, _ = repo.Head(context.Background()) // there may be none yet
	}
	return commit
}

// Memory is what still holds of a mutant's earlier verdict.
type Memory struct {
	Verdict *pb.Verdict            // what those in Heard said together; nil if none of them ran the code
	Heard   map[*load.Tester]bool  // need not be asked again; true for those that ran the code. Not to be changed
	Settled bool                   // nobody need be asked
	Parts   map[string]*pb.Verdict // what each that ran the code said, by its import path, unless it was detected
}

// Recall looks a mutant up.
func (c *Cache) Recall(subject *load.Package, file *pb.File, mutant *pb.Mutant) Memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recall(subject, file, mutant)
}

func (c *Cache) recall(subject *load.Package, file *pb.File, mutant *pb.Mutant) (best Memory) {
	for _, older := range c.files[file.ImportPath] {
		if older.Path != file.Path {
			continue
		}
		old := c.mutantsOf(older)[mutant.Id]
		verdict := old.GetVerdict()
		evidence := c.evidence[verdict.GetEvidence()]
		if evidence == nil || old.Start != mutant.Start || old.End != mutant.End || old.Replacement != mutant.Replacement ||
			!bytes.Equal(older.Source, file.Source) {
			continue
		}
		memory := c.weigh(subject, evidence).memory(verdict)
		memory.Settled = merge.Detected(memory.Verdict) || memory.Settled && len(memory.Heard) == len(subject.Testers)
		if memory.Settled {
			return memory
		}
		if len(memory.Heard) > len(best.Heard) {
			best = memory
		}
	}
	return best
}

func (c *Cache) mutantsOf(file *pb.File) map[string]*pb.Mutant {
	if c.mutants[file] == nil {
		c.mutants[file] = make(map[string]*pb.Mutant, len(file.Mutants))
		for _, m := range file.Mutants {
			c.mutants[file][m.Id] = m
		}
	}
	return c.mutants[file]
}

// standing says whose part in some evidence holds.
type standing struct {
	heard  map[*load.Tester]bool // those that hold; true for those that ran the code
	ran    []*load.Tester        // the latter
	intact bool                  // all that ran the code hold
}

// memory returns what is left of a verdict. Its Settled says only that all of the verdict is.
func (s *standing) memory(verdict *pb.Verdict) Memory {
	m := Memory{Heard: s.heard, Parts: verdict.Parts, Settled: s.intact}
	if s.intact {
		if m.Verdict = verdict; len(s.ran) == 1 && !merge.Detected(verdict) {
			m.Parts = map[string]*pb.Verdict{s.ran[0].ImportPath: merge.WithEvidence(verdict, 0)}
		}
		return m
	}
	// After a test is added to one package, the word of the others still stands.
	m.Heard, m.Parts = maps.Clone(s.heard), map[string]*pb.Verdict{}
	for _, t := range s.ran {
		if part := verdict.Parts[t.ImportPath]; part != nil {
			m.Verdict, m.Parts[t.ImportPath] = merge.Verdicts(m.Verdict, part), part
		} else {
			delete(m.Heard, t)
		}
	}
	return m
}

func (c *Cache) weigh(subject *load.Package, evidence *pb.Evidence) *standing {
	key := recallKey{subject, evidence.Id}
	if c.recalled[key] != nil {
		return c.recalled[key]
	}
	testers := map[string]*load.Tester{}
	for _, t := range subject.Testers {
		testers[t.ImportPath] = t
	}
	holding := func(ids []uint64) (found []*load.Tester) {
		for _, id := range ids {
			if basis := c.bases[id]; basis != nil && testers[basis.Package] != nil && c.stillHolds(testers[basis.Package], basis) {
				found = append(found, testers[basis.Package])
			}
		}
		return found
	}
	s := &standing{heard: map[*load.Tester]bool{}, ran: holding(evidence.Ran)}
	s.intact = len(s.ran) == len(evidence.Ran)
	for _, t := range holding(evidence.Idle) {
		s.heard[t] = false
	}
	for _, t := range s.ran {
		s.heard[t] = true
	}
	c.recalled[key] = s
	return s
}

// stillHolds also carries what the tests read then over to this run, whose verdicts may now rest on it.
func (c *Cache) stillHolds(t *load.Tester, basis *pb.Basis) bool {
	holds, known := c.holds[basis.Id]
	if !known {
		if holds = basis.Cone == 0 && c.digest(t, basis) == basis.Id; holds {
			c.sightingOf(t).inherit(basis)
		}
		c.holds[basis.Id] = holds
	}
	return holds
}

// digest is the id that a basis would have now.
func (c *Cache) digest(t *load.Tester, basis *pb.Basis) uint64 {
	d := newDigest(c.build.ofTester(t), basis.Package, basis.Reach)
	for _, name := range basis.Files {
		d.add("file", name, c.disk.file(c.disk.abs(name)))
	}
	for _, name := range basis.Folders {
		d.add("folder", name, c.disk.folder(c.disk.abs(name)))
	}
	d.add("tree", c.disk.reach(t.Dir, basis.Reach))
	if basis.Reach == pb.Basis_EVERYTHING { // a child process may be git
		d.add("commit", c.commit())
	}
	d.add(variables(basis)...)
	for _, problem := range basis.Problems {
		d.add("problem", problem.GetTest().GetName(), problem.Kind)
	}
	return d.sum()
}
