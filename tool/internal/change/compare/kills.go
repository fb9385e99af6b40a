package compare

import (
	"context"
	"maps"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// Result is what a comparison adds to the report of the changed lines.
type Result struct {
	// Files holds the lost kills, and for a change of tests alone also the mutants of their code that are detected.
	Files []*pb.File
	// NewlyKilled counts those of the latter that the base missed.
	NewlyKilled int
}

func detected(_ Place, m Mutant) bool { return merge.Detected(m.Verdict) }

// Kills compares the two sides. Running a few tests is cheap and running them all is not, so it first narrows the
// mutants with the changed tests, and then lets all tests decide on the rest.
func (t *Tests) Kills(ctx context.Context, base, head Side) (*Result, error) {
	toHead, toBase := t.change.LineMaps()
	atRisk, err := t.killsAtRisk(ctx, base)
	if err != nil {
		return nil, err
	}
	open, err := t.stillOpen(ctx, head, atRisk)
	if err != nil {
		return nil, err
	}
	now, err := judge(ctx, head, open)
	if err != nil {
		return nil, err
	}
	changed := scope.LinesOf(t.change.Scope)
	now = now.Where(func(at Place, m Mutant) bool { return !changed.Overlap(at.Path, at.Line, m.lastLine) })

	byChangedTest := killedBy(t.Changed)
	doubtful := now.Where(func(at Place, m Mutant) bool {
		if _, killedBefore := atRisk[at]; killedBefore {
			return gate.IsMissed(m.Verdict.GetStatus())
		}
		return byChangedTest(at, m)
	})
	before, err := judge(ctx, base, doubtful.follow(toBase))
	if err != nil {
		return nil, err
	}
	before = before.follow(toHead)

	result := &Result{}
	for at, m := range now {
		was, asked := before[at]
		shown := merge.WithVerdict(m.Mutant, m.Verdict)
		switch status := m.Verdict.GetStatus(); {
		case detected(at, m) && t.Alone():
			if asked && gate.IsMissed(was.Verdict.GetStatus()) {
				result.NewlyKilled++
			}
		case gate.IsMissed(status) && asked && detected(at, was):
			shown.BaseKiller = &pb.Test{Package: was.Verdict.Killer.GetPackage(), Name: was.Verdict.Killer.GetName()}
		case status != pb.Status_ERROR:
			continue
		}
		file := m.inFile(shown)
		file.Partial = true
		result.Files = append(result.Files, file)
	}
	result.Files = merge.JoinFiles(result.Files)
	return result, nil
}

// killsAtRisk returns the mutants that the tests at risk detect at the base, at their places in the working tree.
func (t *Tests) killsAtRisk(ctx context.Context, base Side) (Mutants, error) {
	if len(t.AtRisk.Packages) == 0 {
		return Mutants{}, nil
	}
	toHead, _ := t.change.LineMaps()
	tried, err := base.Try(ctx, t.AtRisk, nil)
	return tried.Where(detected).follow(toHead), err
}

// stillOpen returns the mutants on which all the tests of the working tree have to be heard.
func (t *Tests) stillOpen(ctx context.Context, head Side, atRisk Mutants) (Mutants, error) {
	switch {
	case t.Alone():
		return t.codeOfTests(ctx, head, atRisk)
	case len(t.Changed.Packages) == 0 || len(atRisk) == 0:
		return atRisk, nil
	}
	tried, err := head.Try(ctx, t.Changed, atRisk.places())
	return atRisk.Where(func(at Place, _ Mutant) bool {
		m, ok := tried[at]
		return ok && !detected(at, m)
	}), err
}

// codeOfTests returns what a change of tests alone is scored on: the mutants of the functions that those tests call, and any
// other that they detect, before or after the change. Of the rest that they merely pass through, each would cost a run of
// every test, and could only raise the score.
func (t *Tests) codeOfTests(ctx context.Context, head Side, atRisk Mutants) (Mutants, error) {
	if len(t.Changed.Packages) == 0 {
		return atRisk, nil
	}
	called, err := t.change.Referred(ctx)
	if err != nil {
		return nil, err
	}
	tried, err := head.Try(ctx, t.Changed, nil)
	byChangedTest, open := killedBy(t.Changed), maps.Clone(atRisk)
	maps.Copy(open, tried.Where(func(at Place, m Mutant) bool {
		return byChangedTest(at, m) || called.Overlap(at.Path, at.Line, at.Line) && m.Verdict.GetStatus() != pb.Status_IGNORED
	}))
	return open, err
}

func judge(ctx context.Context, side Side, mutants Mutants) (Mutants, error) {
	if len(mutants) == 0 {
		return nil, nil
	}
	return side.Judge(ctx, mutants.places())
}

// LinesAtRisk returns the lines of the working tree that hold the kills at risk, for a driver that must know them before it starts.
func (t *Tests) LinesAtRisk(ctx context.Context, base Side) (scope.Lines, error) {
	atRisk, err := t.killsAtRisk(ctx, base)
	return LinesOf(atRisk.places()), err
}
