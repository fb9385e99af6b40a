package gotool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// A Focus limits a run to some tests, to learn cheaply which mutants they detect.
type Focus struct {
	Tests *pb.Plan
	// WithNeighbours also finds the mutants that they detect only together with their package's other tests.
	WithNeighbours bool
	// OnlyIfRead holds, by a package's folder, some data files. Its tests are of interest only if they read one of those.
	OnlyIfRead map[string][]string
}

// maxFocus keeps a -run flag within the shortest command line.
const maxFocus = 16_000

// of returns the chosen tests of the package in a folder, or nil for all of them.
func (f *Focus) of(dir string) []string {
	i := slices.IndexFunc(f.Tests.Packages, func(p *pb.PlannedPackage) bool { return p.Dir == dir })
	if i < 0 || f.Tests.Packages[i].All || len(f.Tests.Packages[i].Tests) == 0 || len(strings.Join(f.Tests.Packages[i].Tests, "|")) > maxFocus {
		return nil
	}
	return f.Tests.Packages[i].Tests
}

// key keeps the verdicts of a focused run apart from all others in the cache.
func (f *Focus) key() string {
	if f == nil {
		return ""
	}
	key := fmt.Sprintf("%t %q", f.WithNeighbours, f.OnlyIfRead)
	for _, p := range f.Tests.Packages {
		key += fmt.Sprintf(" %q %q", p.Dir, f.of(p.Dir))
	}
	return key
}

// passesOver reports whether a package's tests, which have run, were seen to read none of the files that made them of interest.
func (f *Focus) passesOver(t *testPackage) bool {
	files, sighted := f.OnlyIfRead[t.Rel], t.tests.Observed().Sighted
	return files != nil && sighted != nil && !slices.ContainsFunc(files, func(name string) bool { return sighted[name] })
}

// hearInFocus lets the tests in focus hear some mutants. It returns those that all of the package's tests must still hear.
func (s *scheduler) hearInFocus(ctx context.Context, t *testPackage, mutants []*judge.Mutant, entries map[string]*entry) (rest []*judge.Mutant, err error) {
	focus := s.lab.focus
	if focus == nil {
		return mutants, nil
	}
	if t.few == nil {
		config := t.config
		if t.Go.Flags.Run == "" {
			config.Only = focus.of(t.Rel)
		}
		if t.few, err = judge.Open(ctx, config); err != nil {
			return nil, err
		}
	}
	if t.few.Passes() && focus.passesOver(t) {
		s.past.noteInputs(t.Tester, s.lab.inputs(t, t.few))
		verdicts := map[string]*pb.Verdict{}
		for _, m := range mutants {
			verdicts[m.Id] = &pb.Verdict{Status: pb.Status_NOT_COVERED}
		}
		s.record(t, verdicts, entries)
		return nil, nil
	}
	if t.few.Only == nil {
		t.suite = t.few
		return mutants, nil
	}
	if !t.few.Passes() { // They may need the others.
		return mutants, nil
	}
	verdicts, err := s.judge(ctx, t, t.few, mutants, entries)
	if err == nil && focus.WithNeighbours {
		if err := t.open(ctx); err != nil {
			return nil, err
		}
		missed := slices.DeleteFunc(slices.Clone(mutants), func(m *judge.Mutant) bool { return merge.Detected(verdicts[m.Id]) })
		if rest, err = t.suite.Entangled(ctx, t.few, missed); err != nil {
			return nil, err
		}
		s.past.noteInputs(t.Tester, s.lab.inputs(t, t.suite))
	}
	for _, m := range rest {
		delete(verdicts, m.Id)
	}
	if err == nil {
		s.record(t, verdicts, entries)
	}
	return rest, err
}
