package gotool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
)

// A Focus limits a run to some tests, to learn cheaply which mutants they detect.
type Focus struct {
	Tests *pb.Plan
	// WithNeighbours also finds the mutants that they detect only together with their package's other tests.
	WithNeighbours bool
}

// maxFocus keeps a -run flag within the shortest command line.
const maxFocus = 16_000

// of returns the chosen tests of the package in a folder, or nil for all of them.
func (f *Focus) of(dir string) []string {
	if f == nil {
		return nil
	}
	i := slices.IndexFunc(f.Tests.Packages, func(p *pb.PlannedPackage) bool { return p.Dir == dir })
	if i < 0 || f.Tests.Packages[i].All || len(strings.Join(f.Tests.Packages[i].Tests, "|")) > maxFocus {
		return nil
	}
	return f.Tests.Packages[i].Tests
}

// key keeps the verdicts of a focused run apart from all others in the cache.
func (f *Focus) key() string {
	if f == nil {
		return ""
	}
	key := fmt.Sprint(f.WithNeighbours)
	for _, p := range f.Tests.Packages {
		key += fmt.Sprintf(" %q %q", p.Dir, f.of(p.Dir))
	}
	return key
}

// A docket is some mutants, and the tests that are to hear them.
type docket struct {
	suite   *judge.Suite
	mutants []*judge.Mutant
}

// assign opens the suites that a package's mutants need.
func (l *lab) assign(ctx context.Context, t *testPackage, mutants []*judge.Mutant) (_ []docket, err error) {
	if only := l.focus.of(t.Rel); len(only) > 0 && t.Go.Flags.Run == "" && t.few == nil {
		config := t.config
		config.Only = only
		if t.few, err = judge.Open(ctx, config); err != nil {
			return nil, err
		}
	}
	few := t.few
	if few != nil && few.Passes() && !l.focus.WithNeighbours {
		return []docket{{few, mutants}}, nil
	}
	if t.suite == nil {
		if t.suite, err = judge.Open(ctx, t.config); err != nil {
			return nil, err
		}
	}
	if few == nil {
		return []docket{{t.suite, mutants}}, nil
	}
	apart, together, err := t.suite.Divide(ctx, few, mutants)
	return []docket{{few, apart}, {t.suite, together}}, err
}
