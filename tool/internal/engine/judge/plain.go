package judge

import (
	"context"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// A plain build is judged by the same rules as the switches, as a second Suite.

func (s *Suite) openBackup(ctx context.Context) (err error) {
	if s.backup == nil {
		c := s.Config
		c.Runner, c.Plain, c.Sharer, c.Racing, c.plain = s.Plain, nil, nil, nil, true
		s.backup, err = Open(ctx, c)
	}
	return err
}

// checkFailingTests finds those that fail only with switches, as when they count allocations.
func (r *Round) checkFailingTests(ctx context.Context) error {
	s := r.suite
	broken := s.members(func(t *test) bool { return t.state == failing })
	if s.binary.state == failing {
		broken = append(broken, &s.binary)
	}
	if s.Plain != nil && s.backup == nil && len(broken) > 0 {
		// Most often they simply fail, and one run shows it.
		trial := Trial{Only: s.Only, Verbose: !s.quiet, Exclusive: true, Limit: Limit{Timeout: s.Timeout}}
		for _, t := range s.members(func(t *test) bool { return t.state == setAside }) {
			trial.Skip = append(trial.Skip, t.name)
		}
		o, err := s.Plain.Run(ctx, trial)
		if err == nil && slices.ContainsFunc(broken, func(t *test) bool { return !slices.Contains(o.Failed, t.name) }) {
			err = s.openBackup(ctx)
		}
		if err != nil {
			return err
		}
	}
	if s.backup != nil && s.backup.binary.usable() {
		for _, t := range broken {
			twin := s.backup.byName[t.name]
			t.special = t == &s.binary || twin != nil && twin.usable()
		}
	}
	r.checked = true
	return nil
}

// isBlind reports whether some test can notice a mutant only in a plain build.
func (s *Suite) isBlind() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.blind || s.binary.special || s.backup != nil && slices.ContainsFunc(s.tests, func(t *test) bool { return t.special })
}

func (r *Round) needsPlainBuild(h *hearing) bool {
	s := r.suite
	switch {
	case s.Plain == nil:
		return false
	case h.Switch == nil || h.doubtful:
		return true
	case h.detection != nil:
		return false
	}
	// Switches slow each call, so a function that compares clock readings may take paths in a plain build that it does not here.
	return s.isBlind() || h.Switch.RacesClock && slices.ContainsFunc(s.Racing, func(m *Mutant) bool {
		return m.File == h.File && m.Function == h.Function && s.whole.Seen.reaches(m)
	})
}

func (r *Round) consultPlainBuild(ctx context.Context) error {
	var mutants []*Mutant
	for _, h := range slices.Concat(r.hearings, r.plain) {
		if r.needsPlainBuild(h) {
			mutants = append(mutants, h.Mutant)
		}
	}
	if mutants == nil {
		return nil
	}
	if err := r.suite.openBackup(ctx); err != nil {
		return err
	}
	r.backup = r.suite.backup.Begin(mutants)
	return r.backup.Judge(ctx, nil)
}

// overrule joins what the switches and a plain build made of one mutant. Only the switches know which tests ran it.
func (s *Suite) overrule(switched, plain *pb.Verdict) *pb.Verdict {
	if plain.GetStatus() != pb.Status_SURVIVED || switched == nil {
		return plain
	}
	if switched.Status == pb.Status_SURVIVED || switched.Status == pb.Status_NOT_COVERED && !s.blind && !s.binary.special {
		return switched
	}
	return &pb.Verdict{Status: pb.Status_SURVIVED, Tests: switched.Tests, TestCount: switched.TestCount}
}
