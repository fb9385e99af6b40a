// Package gocompare runs the two sides of a comparison with the go command: the working tree, and a copy of the merge base.
package gocompare

import (
	"context"
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/compare"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// Side is a compare.Side that tests the code in Options.Root.
type Side struct {
	// Options says how to mutate and test, and its Reach is of the Tree. The side chooses the scope and the cone, and sets its own History.
	Options gotool.Options
	Tree    *snapshot.Snapshot // what the root holds
	Planner *plan.Planner
	Earlier []*pb.Report // where verdicts may come from
	Reports string       // the folder of the stored reports
	// WithNeighbours makes Try find the kills that take other tests too. The base needs that, since a kill that is not found there is not compared.
	WithNeighbours bool
	OnlyIfRead     map[string][]string // see compare.Tests

	Runs     []*pb.Report  // every run so far, the newest first
	Problems []*pb.Problem // of the last run
	Tested   bool          // some verdict did not come from the cache

	known compare.Mutants
}

// Try runs only the given tests, as far as they can do without the others.
func (s *Side) Try(ctx context.Context, tests *pb.Plan, places []compare.Place) (compare.Mutants, error) {
	lines := compare.LinesOf(places)
	if places == nil {
		code, err := compare.CodeOf(ctx, s.Planner, s.Tree, tests)
		if err != nil {
			return nil, err
		}
		lines = code.Linked
	}
	o, err := s.over(lines)
	if err != nil {
		return nil, err
	}
	o.Focus = &gotool.Focus{Tests: tests, WithNeighbours: s.WithNeighbours, OnlyIfRead: s.OnlyIfRead}
	return s.run(ctx, o)
}

// Judge runs every test that can reach the mutants.
func (s *Side) Judge(ctx context.Context, places []compare.Place) (compare.Mutants, error) {
	o, err := s.over(compare.LinesOf(places))
	if err != nil {
		return nil, err
	}
	if len(s.known.Among(places)) < len(places) {
		ids := o
		ids.Estimate, ids.Mutants = true, nil
		if _, err := s.run(ctx, ids); err != nil {
			return nil, err
		}
	}
	o.Mutants = nil
	for _, m := range s.known.Among(places) {
		if len(s.Options.Mutants) == 0 || slices.Contains(s.Options.Mutants, m.Id) {
			o.Mutants = append(o.Mutants, m.Id)
		}
	}
	if slices.Sort(o.Mutants); len(o.Mutants) == 0 {
		return nil, nil
	}
	if o.Cone, err = o.Reach(ctx, o.Scope); err != nil {
		return nil, err
	}
	return s.run(ctx, o)
}

// over returns the options of a run over some lines.
func (s *Side) over(lines scope.Lines) (o gotool.Options, err error) {
	o = s.Options
	o.Scope = &pb.Scope{}
	o.Scope.Packages, err = lines.Where(o.Keep).Packages(o.Root)
	return o, err
}

func (s *Side) run(ctx context.Context, o gotool.Options) (compare.Mutants, error) {
	recalled := 0
	if o.History = nil; !o.Estimate {
		o.History = &gotool.History{
			Earlier: slices.Concat(s.Runs, s.Earlier), Dir: s.Reports, Checkpoint: func(*pb.Report) {},
			Recalled: func(n int) { recalled = n },
		}
	}
	report, err := gotool.Run(ctx, o)
	if report != nil && !o.Estimate {
		s.Runs, s.Problems = slices.Insert(s.Runs, 0, report), report.Problems
		s.Tested = s.Tested || recalled < gate.Count(report.Files...).Scored()
	}
	if err != nil {
		return nil, err
	}
	mutants := compare.MutantsOf(report)
	if s.known == nil {
		s.known = compare.Mutants{}
	}
	maps.Copy(s.known, mutants)
	return mutants, nil
}
