package execute

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// split holds the subtests of a slow test that pass alone. They are only a short cut to a kill:
// subtests often share state, so a survivor still faces the whole test.
type split struct {
	wanted atomic.Int32 // by how many mutants
	tried  memo
	parts  selection
}

// partsFor returns the subtests to try in place of t, or nil. Finding them costs a few runs of t, so it waits until t is in demand.
func (s *Suite) partsFor(ctx context.Context, m *mutant, t *test) (selection, error) {
	const slow, demand = 100 * time.Millisecond, 3
	if s.pool.Reproducible || t.cost.wall < slow || t.split.wanted.Add(1) < demand {
		return nil, nil
	}
	if _, err := t.split.tried.get(func() (bool, error) { return true, s.findParts(ctx, t) }); err != nil {
		return nil, err
	}
	parts, spent := s.ranked(m, t.split.parts), time.Duration(0)
	for i, part := range parts {
		if spent += part.cost.wall; i > 0 && spent > t.cost.wall/4 {
			return parts[:i], nil
		}
	}
	return parts, nil
}

func (s *Suite) findParts(ctx context.Context, t *test) error {
	listing := s.trial(selection{t})
	listing.args = append([]string{"-test.v"}, listing.args...)
	o, err := s.pool.run(ctx, s, listing)
	if err != nil || !o.passed || len(o.output.Subtests) < 2 {
		return err
	}
	var parts selection
	for _, name := range o.output.Subtests {
		parts = append(parts, &test{name: t.name + "/" + name, parent: t})
	}
	var spent atomic.Int64 // each part repeats what the test does around them, which may be most of it
	err = each(ctx, s.pool, parts, func(ctx context.Context, part *test) error {
		if time.Duration(spent.Load()) > 4*t.cost.wall {
			return nil
		}
		o, err := s.probe(ctx, selection{part})
		if err != nil {
			return err
		}
		if spent.Add(int64(o.cost.wall)); o.passed && o.cost.wall < t.cost.wall/2 {
			part.probed, part.passes = probed{o.seen, o.cost}, 1
		}
		return nil
	})
	t.split.parts = slices.DeleteFunc(parts, func(part *test) bool { return part.seen == nil })
	return err
}
