package judge

import (
	"context"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// A Round is one batch of mutants before a suite.
type Round struct {
	suite    *Suite
	hearings []*hearing // before the suite's own runner
	plain    []*hearing // those that need a plain build from the start
	backup   *Round     // the plain build's
	checked  bool       // the failing tests have been tried in a plain build
}

// Begin starts no trial. Mutants without a Switch are judged only if the suite has a Plain runner.
func (s *Suite) Begin(mutants []*Mutant) *Round {
	r := &Round{suite: s}
	for _, m := range mutants {
		if h := (&hearing{Mutant: m}); m.Switch != nil || s.plain {
			r.hearings = append(r.hearings, h)
		} else {
			r.plain = append(r.plain, h)
		}
	}
	return r
}

// Judge gives every mutant a verdict. progress, if not nil, hears of each first result, possibly concurrently;
// the final verdict may differ.
func (r *Round) Judge(ctx context.Context, progress func(*Mutant, pb.Status)) error {
	if err := r.checkFailingTests(ctx); err != nil {
		return err
	}
	// Each further turn follows a change in a test's health, and those are finite.
	for open := r.hearings; len(open) > 0; open, progress = r.open(), nil {
		err := r.hearAll(ctx, open, progress)
		if err == nil {
			err = r.Settle(ctx)
		}
		if err != nil {
			return err
		}
	}
	return r.consultPlainBuild(ctx)
}

// hearAll gives each hearing its turn in a shared process, if it can have one, and then in fresh ones.
func (r *Round) hearAll(ctx context.Context, open []*hearing, progress func(*Mutant, pb.Status)) error {
	s := r.suite
	hear := func(ctx context.Context, h *hearing) error {
		if err := s.hear(ctx, h); err != nil {
			return err
		}
		if status := r.provisional(h); progress != nil && status != pb.Status_STATUS_UNSPECIFIED {
			progress(h.Mutant, status)
		}
		return s.auditIfDue(ctx, h)
	}
	groups, rest := s.groupToShare(open)
	var turns []func(context.Context) error
	for _, group := range groups {
		turns = append(turns, func(ctx context.Context) error {
			if err := s.share(ctx, group); err != nil {
				return err
			}
			return each(ctx, s, group, hear)
		})
	}
	for _, h := range rest {
		turns = append(turns, func(ctx context.Context) error { return hear(ctx, h) })
	}
	return each(ctx, s, turns, func(ctx context.Context, turn func(context.Context) error) error { return turn(ctx) })
}

func (r *Round) open() []*hearing {
	return slices.DeleteFunc(slices.Clone(r.hearings), func(h *hearing) bool { return h.verdict != nil })
}

func (r *Round) provisional(h *hearing) pb.Status {
	switch s := r.suite; {
	case h.detection != nil && !h.doubtful:
		return s.verdictOf(h.detection).Status
	case h.missed && !s.plain && s.whole.Seen.reaches(h.Mutant) && !r.needsPlainBuild(h):
		return pb.Status_SURVIVED
	}
	return pb.Status_STATUS_UNSPECIFIED
}

// Settle makes final the verdicts of the mutants that have been run, and starts on no others.
// After an interruption, a moment of it saves the work that is nearly done.
func (r *Round) Settle(ctx context.Context) error {
	r.suite.awaitingAnAudit = nil
	if r.backup != nil {
		return r.backup.Settle(ctx)
	}
	return r.suite.settle(ctx, r.hearings)
}

func (s *Suite) settle(ctx context.Context, hearings []*hearing) error {
	if err := s.audit(ctx, hearings); err != nil {
		return err
	}
	if err := s.describe(ctx, hearings); err != nil {
		return err
	}
	return s.audit(ctx, hearings) // a probe may have shown a killer up
}

// auditIfDue settles hearings while others are still under way.
func (s *Suite) auditIfDue(ctx context.Context, h *hearing) error {
	s.mu.Lock()
	s.awaitingAnAudit = append(s.awaitingAnAudit, h)
	batch := s.awaitingAnAudit
	if s.timeSinceAudit < auditInterval || !s.auditing.TryLock() {
		s.mu.Unlock()
		return nil
	}
	defer s.auditing.Unlock()
	s.awaitingAnAudit = nil
	s.mu.Unlock()
	err := s.settle(ctx, batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeSinceAudit = 0
	return err
}

// Verdicts returns those that are final, by mutant id.
func (r *Round) Verdicts() map[string]*pb.Verdict {
	s, verdicts := r.suite, map[string]*pb.Verdict{}
	var plain map[string]*pb.Verdict
	if r.backup != nil {
		plain = r.backup.Verdicts()
	}
	for _, h := range slices.Concat(r.hearings, r.plain) {
		v := h.verdict
		if h.detection != nil && !s.isProven(h.detection) || !r.checked || s.isWithdrawn(h) {
			v = nil
		}
		if r.needsPlainBuild(h) {
			v = s.overrule(v, plain[h.Id])
		}
		if v != nil {
			verdicts[h.Id] = v
		}
	}
	return verdicts
}

// Stopped returns a mutant whose detection may be the sandbox's doing, and what that refused it.
// What go test would say of such a mutant cannot be found out safely.
func (r *Round) Stopped() (_ *Mutant, refused string) {
	for _, h := range r.hearings {
		if d := h.detection; d != nil && d.outcome.Refused != "" && r.suite.whole.Refused == "" {
			return h.Mutant, d.outcome.Refused
		}
	}
	return nil, ""
}
