package gotool

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

// scheduler decides which package's tests hear of which mutants, and when.
type scheduler struct {
	parallel int
	builder  *builder
	lab      *lab
	book     *ledger
	past     *history
}

var errMissed = errors.New("a mutant was missed")

// testAll runs each package's own tests first. Those of its dependants are built only for what is then still alive.
func testAll(ctx context.Context, o Options, loaded *packages, subjects []*subject, scratch *sandbox.Scratch, book *ledger, past *history) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if o.FailFast {
		book.missed = func(id string) {
			if o.Accepted == nil || !o.Accepted(id) {
				book.failedFast = true
				cancel(errMissed)
			}
		}
	}
	book.start()
	s := &scheduler{parallel: o.Parallel, book: book, past: past}
	if s.builder, err = newBuilder(o.Root, scratch.Dir, loaded.env, subjects); err != nil {
		return err
	}
	if s.lab, err = newLab(ctx, o, loaded, scratch, s.builder, book.warn); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.lab.close()) }()

	own := func(t *testPackage) []*load.Package {
		return slices.DeleteFunc(slices.Clone(t.Subjects), func(p *load.Package) bool { return p != t.Package })
	}
	others := func(t *testPackage) []*load.Package {
		return slices.DeleteFunc(slices.Clone(t.Subjects), func(p *load.Package) bool { return p == t.Package })
	}
	const maxKept = 100 // binaries on disk; the rest are linked again
	all, kept := make([]*testPackage, len(loaded.Testers)), 0
	for i, tester := range loaded.Testers {
		t := &testPackage{Tester: tester}
		if all[i], t.keep = t, kept < maxKept && (o.Budget != nil || len(own(t)) > 0 && len(others(t)) > 0); t.keep {
			kept++
		}
	}
	waves := func() error {
		if err := s.wave(ctx, all, own); err != nil {
			return err
		}
		if err := s.excuseDependants(ctx, o); err != nil {
			return err
		}
		book.announceDependants()
		return s.wave(ctx, all, others)
	}
	if o.Budget == nil {
		err = waves()
	} else {
		err = o.Budget.spend(ctx, book, o.Parallel, waves)
	}
	if errors.Is(context.Cause(ctx), errMissed) {
		return nil
	}
	return err
}

// wave builds the next few binaries while the last few run.
func (s *scheduler) wave(ctx context.Context, all []*testPackage, subjects func(*testPackage) []*load.Package) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(s.parallel)
	for size := s.parallel; len(all) > 0 && ctx.Err() == nil; size = min(2*size, 8*s.parallel) {
		var batch []*testPackage
		for ; len(all) > 0 && len(batch) < size; all = all[1:] {
			if t := all[0]; len(s.book.open(t.Tester, subjects(t))) > 0 {
				batch = append(batch, t)
			}
		}
		if err := s.builder.build(ctx, batch); err != nil {
			g.Go(func() error { return err })
			break
		}
		for _, t := range batch {
			g.Go(func() error { return s.hear(ctx, t, s.book.open(t.Tester, subjects(t))) })
		}
	}
	return g.Wait()
}

// hear records what one package's tests make of some mutants.
func (s *scheduler) hear(ctx context.Context, t *testPackage, entries map[string]*entry) error {
	if t.broken != nil {
		s.book.warn("The instrumented code does not compile. This is a bug in mutcone; please report it.\n" + t.broken.Error())
		for _, e := range entries {
			s.book.record(t.Tester, e, &pb.Verdict{Status: pb.Status_ERROR, Reason: "the instrumented tests of " + t.ImportPath + " do not compile"})
		}
		return nil
	}
	if len(entries) == 0 {
		return nil
	}
	if err := s.lab.prepare(t); err != nil {
		return err
	}
	mutants, err := s.hearInFocus(ctx, t, t.switched.Mutants(func(m *pb.Mutant) bool { return entries[m.Id] != nil }), entries)
	if err == nil && len(mutants) > 0 {
		if err = t.open(ctx); err == nil {
			var verdicts map[string]*pb.Verdict
			verdicts, err = s.judge(ctx, t, t.suite, mutants, entries)
			s.record(t, verdicts, entries)
		}
	}
	if !t.keep {
		err = errors.Join(err, os.Remove(t.binary))
		*t = testPackage{Tester: t.Tester}
	}
	return err
}

// judge returns the verdicts that are final, even with an error.
func (s *scheduler) judge(ctx context.Context, t *testPackage, suite *judge.Suite, mutants []*judge.Mutant, entries map[string]*entry) (map[string]*pb.Verdict, error) {
	round := suite.Begin(mutants)
	err := round.Judge(ctx, func(m *judge.Mutant, status pb.Status) { s.book.reportProvisional(entries[m.Id], status) })
	if ctx.Err() != nil {
		// A moment's grace saves the verdicts that are nearly final. What it does not finish is left out.
		moment, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace(ctx))
		defer cancel()
		_ = round.Settle(moment)
	}
	s.past.noteInputs(t.Tester, s.lab.inputs(t, suite))
	for _, w := range t.tests.Warnings(suite, round) {
		s.lab.warnOnce(w.Kind, w.Text)
	}
	s.book.note(t.ImportPath, suite.Problems(), suite.Skips())
	return round.Verdicts(), err
}

func (s *scheduler) record(t *testPackage, verdicts map[string]*pb.Verdict, entries map[string]*entry) {
	for id, verdict := range verdicts {
		s.book.record(t.Tester, entries[id], verdict)
	}
	s.past.checkpoint(s.book)
}
