package gotool

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/plain"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// finish records a suite's result, after giving a plain build each to the mutants that need one:
// those without a switch, those that race the clock, and those that a test might kill which only passes in a plain build.
func (s *session) finish(ctx context.Context, b *bench, entries []*entry, result *pb.Result, racing map[string]bool) error {
	special, unreliable, err := s.sortFailures(ctx, b, result.Problems)
	if err == nil {
		s.note(result.Problems)
	}
	var g errgroup.Group
	g.SetLimit(s.Parallel)
	for _, e := range entries {
		verdict, target := result.Verdicts[e.mutant.Id], plain.Target{Tester: b.Tester, Skip: unreliable}
		switch {
		case verdict != nil && (merge.Detected(verdict) || err == nil && special == nil && !racing[e.mutant.Id]):
			s.record(b.Tester, e, verdict)
			continue
		case err != nil || ctx.Err() != nil || verdict == nil && e.mutant.Switch != nil:
			continue // the run is ending
		case verdict != nil && !slices.Contains(special, "") && !racing[e.mutant.Id]:
			target.Only = special
		}
		g.Go(func() error {
			second, err := s.judgePlainly(ctx, e, target)
			if err != nil {
				return err
			}
			if verdict == nil || merge.Detected(second) {
				verdict = second
			} else if verdict.Status == pb.Status_FLAKY && special != nil || slices.Contains(special, "") {
				verdict = &pb.Verdict{Status: pb.Status_SURVIVED, Tests: verdict.Tests, TestCount: verdict.TestCount}
			}
			s.record(b.Tester, e, verdict)
			return nil
		})
	}
	if failed := g.Wait(); failed != nil {
		return failed
	}
	return err
}

// sortFailures runs the failing tests in a plain build, and relabels those that pass there: they
// count allocations, say, or write where the sandbox does not let them.
func (s *session) sortFailures(ctx context.Context, b *bench, problems []*pb.Problem) (special, unreliable []string, err error) {
	failing := map[string][]string{} // by what their run printed
	for _, p := range problems {
		name := p.Test.Name
		passes, checked := b.checked[name]
		if p.Kind == pb.Problem_FAILING && !checked {
			baseline, err := s.plain.Baseline(ctx, plain.Target{Tester: b.Tester})
			if err != nil {
				return nil, nil, err
			}
			passes = !slices.Contains(baseline.Failing, name) && !slices.Contains(baseline.Failing, "")
			if b.checked[name] = passes; !passes {
				output := b.suite.Output(name)
				failing[output] = append(failing[output], cmp.Or(name, "The test binary"))
			}
		}
		if passes {
			p.Kind, special = pb.Problem_NEEDS_PLAIN_BUILD, append(special, name)
		} else if p.Kind == pb.Problem_FAILING || p.Kind == pb.Problem_FLAKY {
			unreliable = append(unreliable, name)
		}
	}
	for _, output := range slices.Sorted(maps.Keys(failing)) {
		s.warn(fmt.Sprintf("%s of %s failed without any mutant:\n%s", strings.Join(failing[output], ", "), b.ImportPath, output))
	}
	return special, unreliable, nil
}

// judgePlainly believes a detection only if it happens again with the machine to itself.
func (s *session) judgePlainly(ctx context.Context, e *entry, target plain.Target) (*pb.Verdict, error) {
	v, err := s.plain.Verdict(ctx, e.file, e.mutant, []plain.Target{target}, false)
	if err == nil && merge.Detected(v) {
		v, err = s.plain.Verdict(ctx, e.file, e.mutant, []plain.Target{target}, true)
	}
	if err == nil && v.Status == pb.Status_ERROR && e.mutant.Switch == nil {
		v = &pb.Verdict{Status: pb.Status_IGNORED, Reason: "the compiler rejects the changed constant"}
	}
	return v, err
}
