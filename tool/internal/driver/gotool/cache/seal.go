package cache

import (
	"maps"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// maxPaths is how many paths a basis may name. Tests that make up more are not cached.
const maxPaths = sandbox.MaxReads

// sighting is what one tester's verdicts rest on, so far.
type sighting struct {
	paths     map[string]bool // true if it was opened, which for a folder means listed
	variables map[string]bool
	reach     pb.Basis_Reach
	problems  []*pb.Problem
	unseen    bool // it used something whose state no digest covers
	analysed  bool // its early code has been looked at
}

func (c *Cache) sightingOf(t *load.Tester) *sighting {
	if c.seen[t] == nil {
		c.seen[t] = &sighting{paths: map[string]bool{}, variables: map[string]bool{}}
	}
	return c.seen[t]
}

func (s *sighting) add(paths, opened, variables []string, reach pb.Basis_Reach) {
	for _, path := range paths {
		if !s.paths[path] {
			s.paths[path] = false
		}
	}
	for _, path := range opened {
		s.paths[path] = true
	}
	for _, name := range variables {
		s.variables[name] = true
	}
	s.reach = max(s.reach, reach)
}

func (s *sighting) inherit(basis *pb.Basis) {
	s.add(basis.Files, basis.Folders, basis.Variables, basis.Reach)
	s.problems = append(s.problems, basis.Problems...)
}

// Inputs is what a tester's tests were seen to use.
type Inputs struct {
	Files  []string // present or not: slash-separated and relative in the repository, else absolute
	Opened []string // those of Files that were opened, not just looked at
	Env    []string // the names of variables
	Child  bool     // another program may have run, which keeps no log
	Unseen bool     // they used, or tried to use, a service or the network
}

// Ran notes what a tester's tests have read. It must come before the Seal of any verdict that they gave.
func (c *Cache) Ran(t *load.Tester, inputs Inputs) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.sightingOf(t)
	if !s.analysed {
		s.analysed = true
		early := c.early.of(t)
		s.add(early.files, early.folders, early.variables, early.reach)
	}
	reach := pb.Basis_REACH_UNSPECIFIED
	if inputs.Child {
		reach = pb.Basis_EVERYTHING
	}
	s.unseen = s.unseen || inputs.Unseen
	s.add(inputs.Files, inputs.Opened, inputs.Env, reach)
}

// Sealed is what a report needs to serve as a cache.
type Sealed struct {
	Cache    *pb.Cache         // may hold more than the verdicts cite
	Evidence map[string]uint64 // by mutant id; absent where a verdict must not be used again
	Problems []*pb.Problem     // the report's, and those of the tests that did not have to run
}

// Seal works out what a report's verdicts rest on. origin returns a mutant's package and the testers that ran its
// code, or for a detection the one that made it; a nil package keeps the verdict out of the cache.
func (c *Cache) Seal(report *pb.Report, origin func(id string) (*load.Package, []*load.Tester)) Sealed {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.disk.lookAgain()
	cache := &pb.Cache{Catalogues: map[string]uint64{}}
	ids := map[*load.Tester]uint64{}
	problems := slices.Clone(report.Problems)
	for _, s := range c.seen {
		problems = append(problems, s.problems...)
	}
	problems = merge.Problems(problems)
	for t, s := range c.seen {
		if basis := c.basisOf(t, s, problems); basis != nil {
			ids[t], cache.Bases = basis.Id, append(cache.Bases, basis)
		}
	}
	for subject, digest := range c.catalogues {
		if !c.build.disturbed(subject) {
			cache.Catalogues[subject.ImportPath] = digest
		}
	}
	made, cited := map[uint64]bool{}, map[string]uint64{}
	for _, file := range report.Files {
		for _, mutant := range file.Mutants {
			subject, ran := origin(mutant.Id)
			evidence := evidenceOf(mutant.Verdict, subject, ran, ids)
			if evidence == nil {
				continue
			}
			if cited[mutant.Id] = evidence.Id; !made[evidence.Id] {
				made[evidence.Id], cache.Evidence = true, append(cache.Evidence, evidence)
			}
		}
	}
	return Sealed{cache, cited, problems}
}

// basisOf returns nil if the tester's results must not be used again.
func (c *Cache) basisOf(t *load.Tester, s *sighting, problems []*pb.Problem) *pb.Basis {
	basis := &pb.Basis{Package: t.ImportPath, Reach: s.reach, Variables: slices.Sorted(maps.Keys(s.variables))}
	for _, problem := range problems {
		if problem.GetTest().GetPackage() != t.ImportPath {
			continue
		}
		switch basis.Problems = append(basis.Problems, problem); problem.Kind {
		case pb.Problem_FAILING: // Its cause, such as a database that is down, may be gone next time.
			return nil
		case pb.Problem_NEEDS_PLAIN_BUILD: // Those runs keep no log.
			basis.Reach = pb.Basis_EVERYTHING
		default: // A test that was skipped or set aside, or that fails far from every mutant, gave no verdict.
		}
	}
	if s.unseen || len(s.paths) > maxPaths || c.build.disturbed(t.Main) || c.disk.reachDisturbed(t.Dir, basis.Reach) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.paths)) {
		path := c.disk.abs(name)
		if filepath.IsAbs(name) && c.build.pinned(path) {
			continue
		}
		listed := s.paths[name] && c.disk.file(path) == isFolder
		if c.disk.disturbed(path, listed) {
			return nil
		}
		if listed {
			basis.Folders = append(basis.Folders, name)
		} else {
			basis.Files = append(basis.Files, name)
		}
	}
	basis.Id = c.digest(t, basis)
	return basis
}

func evidenceOf(verdict *pb.Verdict, subject *load.Package, ran []*load.Tester, ids map[*load.Tester]uint64) *pb.Evidence {
	testers := ran
	switch {
	case subject == nil:
		return nil
	case verdict.Status == pb.Status_SURVIVED, verdict.Status == pb.Status_NOT_COVERED:
		testers = subject.Testers
	case !merge.Detected(verdict):
		return nil
	}
	evidence, d := &pb.Evidence{}, newDigest()
	for _, t := range testers {
		switch id, didRun := ids[t], slices.Contains(ran, t); {
		case didRun && id == 0:
			return nil
		case didRun:
			evidence.Ran = append(evidence.Ran, id)
			d.add("ran", id)
		case id != 0:
			evidence.Idle = append(evidence.Idle, id)
			d.add("idle", id)
		}
	}
	evidence.Id = d.sum()
	return evidence
}
