package execute

import (
	"context"
	"slices"
	"sync"
	"time"
)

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

const auditInterval = 20 * time.Second

// earlyAudit audits kills while other mutants still run, since an interruption loses those that have had no audit.
type earlyAudit struct {
	mu      sync.Mutex
	pending []*mutant
	due     time.Time // zero while an audit runs
}

func (a *earlyAudit) add(ctx context.Context, s *Suite, judged *mutant) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending = append(a.pending, judged)
	if s.pool.Reproducible || a.due.IsZero() || time.Now().Before(a.due) {
		return nil
	}
	batch, start := a.pending, time.Now()
	a.pending, a.due = nil, time.Time{}
	a.mu.Unlock()
	err := s.audit(ctx, batch)
	a.mu.Lock()
	a.due = time.Now().Add(max(auditInterval, 10*time.Since(start)))
	return err
}
