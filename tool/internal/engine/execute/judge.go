package execute

import (
	"context"
	"errors"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// mutant is a catalogue's mutant while one suite judges it.
type mutant struct {
	*pb.Mutant
	key     hook.Key
	cell    uint32
	hint    string // the test to try first
	racing  bool   // its verdict may hang on speed
	verdict *pb.Verdict
	witness *witness // for a detection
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

// judgeAll goes round until every kill has passed its audit. Each further round follows a demotion, and those are finite.
func (s *Suite) judgeAll(ctx context.Context, mutants []*mutant, r Request) error {
	if !s.binary.unreliable() && (s.failing() || slices.ContainsFunc(mutants, s.whole.seen.reaches)) {
		if err := s.probeSolos(ctx); err != nil {
			return err
		}
	}
	if r.Racing != nil {
		s.markRacing(mutants)
	}
	for open, progress := mutants, r.Progress; len(open) > 0; progress = nil {
		early := &earlyAudit{due: time.Now().Add(auditInterval)}
		err := each(ctx, s.pool, open, func(ctx context.Context, m *mutant) error {
			verdict, err := s.judge(ctx, m)
			if err != nil {
				return err
			}
			if m.verdict = verdict; progress != nil {
				progress(m.Mutant, verdict)
			}
			return early.add(ctx, s, m)
		})
		if err != nil {
			return err
		}
		if err := s.audit(ctx, mutants); err != nil {
			return err
		}
		open = slices.DeleteFunc(slices.Clone(mutants), func(m *mutant) bool { return m.verdict != nil })
	}
	return nil
}

// failing reports whether some test was left out when the suite was probed.
func (s *Suite) failing() bool {
	return slices.ContainsFunc(s.tests, func(t *test) bool { return t.unreliable() })
}
