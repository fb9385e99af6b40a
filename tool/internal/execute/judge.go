package execute

import (
	"context"
	"errors"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/hook"
)

// mutant is a catalogue's mutant while one suite judges it.
type mutant struct {
	*pb.Mutant
	key      hook.Key
	cell     uint32
	hint     string // the test to try first
	reported bool   // to Request.Progress
	racing   bool   // its verdict may hang on speed
	verdict  *pb.Verdict
	witness  *witness // for a detection
}

// A witness is the run that detected a mutant.
type witness struct {
	tests     selection
	demotions int
	shaky     bool // it did not fail every time
	audited   bool
}

// Request names the mutants to judge.
type Request struct {
	Mutants []*pb.Mutant      // from the binary's catalogues, each with a Switch
	First   map[string]string // by mutant id, a test to try before the others
	// Progress hears of each first verdict, possibly concurrently. If a test then proves
	// unreliable, the Result has a different one.
	Progress func(*pb.Mutant, *pb.Verdict)
	// Racing, if not nil, hears of each missed mutant that only a plain build can judge, since speed may decide.
	Racing func(*pb.Mutant)
}

// Judge gives each mutant a verdict. If ctx ends first, it returns the finished ones with the error.
func (s *Suite) Judge(ctx context.Context, r Request) (*pb.Result, error) {
	wanted := make(map[*pb.Mutant]bool, len(r.Mutants))
	for _, m := range r.Mutants {
		wanted[m] = true
	}
	mutants := s.locate(func(m *pb.Mutant) bool { return wanted[m] })
	for _, m := range mutants {
		m.hint = r.First[m.Id]
	}
	err := s.judgeAll(ctx, mutants, r)
	if ctx.Err() != nil {
		// A moment's grace saves the kills that only await their audit.
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if failed := s.audit(grace, mutants); grace.Err() == nil {
			err = errors.Join(err, failed)
		}
	}
	result := &pb.Result{Package: s.Package, Verdicts: map[string]*pb.Verdict{}, Problems: s.Problems()}
	for _, m := range mutants {
		if m.verdict != nil && (m.witness == nil || m.witness.audited) {
			result.Verdicts[m.Id] = m.verdict
		}
		if m.racing && m.witness == nil {
			r.Racing(m.Mutant)
		}
	}
	return result, err
}

func (s *Suite) locate(wanted func(*pb.Mutant) bool) (mutants []*mutant) {
	for _, c := range s.Catalogues {
		key := hook.PackageKey(c.ImportPath)
		for _, file := range c.Files {
			for _, m := range file.Mutants {
				if wanted(m) {
					mutants = append(mutants, &mutant{Mutant: m, key: key + hook.Key(m.Switch.Site), cell: s.bases[key] + m.Switch.Site})
				}
			}
		}
	}
	return mutants
}

// judgeAll goes round until every kill has passed its audit. Each further round follows a pause or a demotion, and those are finite.
func (s *Suite) judgeAll(ctx context.Context, mutants []*mutant, r Request) error {
	if !s.binary.unreliable() && (s.failing() || slices.ContainsFunc(mutants, s.whole.seen.reaches)) {
		if err := s.probeSolos(ctx); err != nil {
			return err
		}
	}
	if r.Racing != nil {
		s.markRacing(mutants)
	}
	for open, span := mutants, shortestRound; len(open) > 0; {
		due, err := s.round(ctx, open, span, r.Progress)
		if err != nil {
			return err
		}
		if err := s.audit(ctx, mutants); err != nil {
			return err
		}
		span = max(shortestRound, 20*time.Since(due)) // so that pausing costs a twentieth at most
		open = slices.DeleteFunc(slices.Clone(mutants), func(m *mutant) bool { return m.verdict != nil })
	}
	return nil
}

// shortestRound bounds what an interruption loses, since a kill counts only after its audit.
const shortestRound = 20 * time.Second

// round judges mutants, but starts none after span. It returns when that was.
func (s *Suite) round(ctx context.Context, open []*mutant, span time.Duration, progress func(*pb.Mutant, *pb.Verdict)) (time.Time, error) {
	due := time.Now().Add(span)
	return due, each(ctx, s.pool, open, func(ctx context.Context, m *mutant) error {
		if !s.pool.Reproducible && time.Now().After(due) {
			return nil
		}
		verdict, err := s.judge(ctx, m)
		if err != nil {
			return err
		}
		if m.verdict = verdict; progress != nil && !m.reported {
			m.reported = true
			progress(m.Mutant, verdict)
		}
		return nil
	})
}

// failing reports whether some test was left out when the suite was probed.
func (s *Suite) failing() bool {
	return slices.ContainsFunc(s.tests, func(t *test) bool { return t.unreliable() })
}

// audit shows that each witness still passes without a mutant, and takes back the kills of those that do not.
func (s *Suite) audit(ctx context.Context, mutants []*mutant) error {
	byTests := map[string][]*witness{}
	var groups []string
	for _, m := range mutants {
		if w := m.witness; m.verdict != nil && w != nil && !w.audited {
			key := w.tests.String()
			if byTests[key] == nil {
				groups = append(groups, key)
			}
			byTests[key] = append(byTests[key], w)
		}
	}
	err := each(ctx, s.pool, groups, func(ctx context.Context, key string) error {
		witnesses := byTests[key]
		tests, wanted := witnesses[0].tests, trustedPasses
		if slices.ContainsFunc(witnesses, func(w *witness) bool { return w.shaky }) {
			wanted *= 4
		}
		runs := s.repeats(tests, 1, wanted)
		if len(tests) == 1 {
			runs = max(runs-s.standingOf(tests[0]).passes, 1)
		}
		if err := s.control(ctx, tests, runs); err != nil {
			return err
		}
		for _, w := range witnesses {
			w.audited = true
		}
		return nil
	})
	for _, m := range mutants {
		if m.witness != nil && m.witness.demotions != s.demotions(m.witness.tests) {
			m.verdict, m.witness = nil, nil
		}
	}
	return err
}

// trustedPasses is how often a quick test must have passed for its failures to count.
// One that fails half the time gets that far once in a thousand.
const trustedPasses = 10
