package execute

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// probeSolos runs each test in a process of its own, since a sync.Once or a cache credits only the first test in a process.
func (s *Suite) probeSolos(ctx context.Context) error {
	if s.solos || s.flags.subtests() {
		return nil
	}
	members, err := s.sift(ctx, s.members())
	if err != nil {
		return err
	}
	err = each(ctx, s.pool, members, func(ctx context.Context, t *test) error {
		o, err := s.probeSolo(ctx, t)
		if err != nil {
			return err
		}
		t.probed = probed{o.seen, o.cost}
		return nil
	})
	if s.solos = err == nil; s.solos && len(members) > 0 {
		s.startUp = slices.MinFunc(members, func(a, b *test) int { return cmp.Compare(a.cost.wall, b.cost.wall) }).cost.wall
	}
	return err
}

func (s *Suite) probeSolo(ctx context.Context, t *test) (*outcome, error) {
	o, err := s.probe(ctx, selection{t})
	if err != nil {
		return nil, err
	}
	return o, s.heed(ctx, selection{t}, o)
}

func (s *Suite) probe(ctx context.Context, tests selection) (*outcome, error) {
	trial := s.trial(tests)
	// They may have to do work that their neighbours share, so only the clock limits them.
	trial.probe, trial.limit = true, clock(s.whole.cost.allowance().wall+time.Minute)
	return s.pool.run(ctx, s, trial)
}

// sift drops the tests of a quick suite that reach no site, which in a diff run are often most. It probes them in groups.
func (s *Suite) sift(ctx context.Context, tests selection) (selection, error) {
	const size = 8
	if !s.quick() || s.pool.Reproducible || len(tests) < 3*size || int(s.cells) > len(tests) || s.failing() {
		return tests, nil
	}
	kept := slices.Clone(tests)
	err := each(ctx, s.pool, slices.Collect(slices.Chunk(kept, size)), func(ctx context.Context, group selection) error {
		o, err := s.probe(ctx, group)
		if err == nil && o.passed && len(o.seen) == 0 {
			clear(group)
		}
		return err
	})
	return slices.DeleteFunc(kept, func(t *test) bool { return t == nil }), err
}
