package execute

import (
	"context"
	"math/bits"
	"slices"
	"strings"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// tryLikeliest gives a process of its own to each of the few tests that are most likely to kill a mutant.
func (s *Suite) tryLikeliest(ctx context.Context, m *mutant, reaching selection) (*pb.Verdict, error) {
	const tries = 2
	if !s.whole.seen.infects(m) {
		return nil, nil // what a test does only when alone, go test never sees
	}
	candidates := s.ranked(m, reaching)
	for _, t := range candidates[:min(len(candidates), tries)] {
		tests, err := s.partsFor(ctx, m, t)
		if err != nil {
			return nil, err
		}
		if len(tests) == 0 {
			if len(candidates) == 1 && s.slowness(t) > 0 && 2*t.cost.wall > s.wall(s.together(reaching)) {
				break // a survivor would pay for it twice
			}
			tests = selection{t}
		}
		for _, t := range tests {
			if verdict, err := s.tryAlone(ctx, m, t); verdict != nil || err != nil {
				return verdict, err
			}
		}
	}
	return nil, nil
}

// ranked returns those of the tests that could kill a mutant alone, the likeliest and cheapest first.
func (s *Suite) ranked(m *mutant, tests selection) selection {
	candidates := slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return !t.seen.infects(m) || !s.usableAlone(t) })
	function := strings.ToLower(m.Function[strings.LastIndexByte(m.Function, '.')+1:])
	rank := func(t *test) []int {
		return []int{
			unless(t.name == m.hint),
			s.slowness(t),
			bits.Len64(t.cost.ticks>>14) / 2, // coarse, since counts vary a little
			unless(strings.Contains(strings.ToLower(t.name), function)),
			len(t.seen),
		}
	}
	slices.SortStableFunc(candidates, func(a, b *test) int { return slices.Compare(rank(a), rank(b)) })
	return candidates
}

func unless(b bool) int {
	if b {
		return 0
	}
	return 1
}

func (s *Suite) slowness(t *test) int {
	if s.pool.Reproducible {
		return 0
	}
	return bits.Len64(uint64(t.cost.wall / (500 * time.Millisecond)))
}
