package execute

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// standing is what is known of a test's reliability.
type standing struct {
	passes     int // runs without a mutant; a failure with one would not have counted against it
	exclusive  bool
	failsAlone bool
	erratic    bool            // a failure of it, with some mutant, did not repeat
	fault      pb.Problem_Kind // FAILING or FLAKY
	output     string          // of its failure
	demotions  int             // kills from before the last one are void
}

func (s standing) unreliable() bool { return s.fault != pb.Problem_KIND_UNSPECIFIED }

// repeats says how many runs of a selection are affordable in a given time, within bounds.
func (s *Suite) repeats(tests selection, least, most int) int {
	const budget = time.Second
	return max(least, min(most, int(budget/max(s.wall(tests), time.Millisecond))))
}

// heed takes note of a run in which no mutant played a part.
func (s *Suite) heed(ctx context.Context, tests selection, o *outcome) error {
	if !o.passed {
		return s.inquire(ctx, tests, o)
	}
	s.notePass(tests)
	return nil
}

func (s *Suite) notePass(tests selection) {
	if len(tests) == 1 {
		s.mu.Lock()
		defer s.mu.Unlock()
		tests[0].passes++
	}
}

// control runs a selection without a mutant, several copies at once so that a shared port or lock shows.
func (s *Suite) control(ctx context.Context, tests selection, runs int) error {
	before := s.demotions(tests)
	return each(ctx, s.pool, make([]struct{}, runs), func(ctx context.Context, _ struct{}) error {
		if s.demotions(tests) != before {
			return nil
		}
		t := s.trial(tests)
		o, err := s.pool.run(ctx, s, t)
		if err != nil || s.demotions(tests) != before {
			return err
		}
		return s.heed(ctx, tests, o)
	})
}

// doubt follows up a failure that did not repeat. Either the mutant fails only now and then, or the test does.
// Controls may miss a rare flake, so the culprit's kills are also judged afresh, by a wider margin.
func (s *Suite) doubt(ctx context.Context, tests selection, culprit *test) error {
	err := s.control(ctx, tests, s.repeats(tests, 2, trustedPasses))
	s.mu.Lock()
	defer s.mu.Unlock()
	if standing := s.standingAt(culprit.top()); !standing.erratic {
		standing.erratic = true
		standing.demotions++
	}
	return err
}

// demotions changes whenever what a selection showed before can no longer be believed.
func (s *Suite) demotions(tests selection) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tests == nil {
		tests = s.tests
	}
	n := s.binary.demotions
	for _, t := range tests {
		if n += t.demotions; t.parent != nil {
			n += t.parent.demotions
		}
	}
	return n
}

// inquire finds out why a selection failed without a mutant, by running it with the machine to
// itself, and demotes a test: to exclusive if that cures it, else to failing alone, flaky or failing.
func (s *Suite) inquire(ctx context.Context, tests selection, failure *outcome) error {
	before := s.demotions(tests)
	s.inquiry.Lock()
	defer s.inquiry.Unlock()
	if s.demotions(tests) != before || len(tests) == 1 && !s.usableAlone(tests[0]) {
		return nil
	}
	t := s.trial(tests)
	crowded := s.pool.Workers > 1 && !failure.alone
	t.alone, t.args = true, append([]string{"-test.v"}, t.args...) // so that a crash has a name
	if tests == nil {
		t.limit = clock(s.flags.timeout)
	}
	failures, runs, failed := map[*standing]int{}, 0, 0
	for most := s.repeats(tests, 2, 6); runs < most && failed < 3; runs++ {
		o, err := s.pool.run(ctx, s, t)
		if err != nil {
			return err
		}
		if !o.passed {
			failed++
			for _, culprit := range s.blame(tests, o) {
				failures[culprit]++
			}
		}
	}
	cured := crowded && failed == 0
	if failed == 0 {
		for _, culprit := range s.blame(tests, failure) {
			failures[culprit] = 0
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for culprit, n := range failures {
		culprit.demotions++
		switch {
		case cured:
			culprit.exclusive = true
		case tests != nil:
			culprit.failsAlone = true
		case n == runs && culprit.passes == 0:
			culprit.fault, culprit.output = pb.Problem_FAILING, failure.output.String()
		default:
			culprit.fault = pb.Problem_FLAKY
		}
	}
	return nil
}

// blame returns whose standing a failed run counts against.
func (s *Suite) blame(tests selection, o *outcome) (blamed []*standing) {
	culprits := s.culprits(o)
	if len(tests) == 1 || tests != nil && culprits == nil {
		culprits = tests
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range culprits {
		if !t.unreliable() {
			blamed = append(blamed, &t.standing)
		}
	}
	if blamed == nil && tests == nil {
		blamed = append(blamed, &s.binary)
	}
	return blamed
}

func (s *Suite) culprits(o *outcome) (found selection) {
	for _, name := range o.output.Culprits() {
		if t := s.byName[name]; t != nil && !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found
}

func (s *Suite) standingOf(t *test) standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *s.standingAt(t)
}

// standingAt takes nil for the binary. The caller holds s.mu.
func (s *Suite) standingAt(t *test) *standing {
	if t == nil {
		return &s.binary
	}
	return &t.standing
}

func (s *Suite) usableAlone(t *test) bool {
	standing := s.standingOf(t)
	return !standing.failsAlone && !standing.unreliable() && (t.parent == nil || s.usableAlone(t.parent))
}

// Problems names the tests that do not reliably pass without a mutant.
func (s *Suite) Problems() (problems []*pb.Problem) {
	for _, t := range append([]*test{{standing: s.binary}}, s.tests...) {
		kind := t.fault
		if t.failsAlone {
			kind = cmp.Or(kind, pb.Problem_FAILS_ALONE)
		}
		if t.exclusive {
			kind = cmp.Or(kind, pb.Problem_EXCLUSIVE)
		}
		if kind != pb.Problem_KIND_UNSPECIFIED {
			problems = append(problems, &pb.Problem{Test: s.name(t), Kind: kind})
		}
	}
	slices.SortFunc(problems, func(a, b *pb.Problem) int { return cmp.Compare(a.Test.Name, b.Test.Name) })
	return problems
}

// Output returns the start of what the run printed in which a FAILING test failed.
func (s *Suite) Output(name string) string { return s.standingOf(s.byName[name]).output }

func (s *Suite) name(t *test) *pb.Test {
	if t == nil {
		return &pb.Test{Package: s.Package}
	}
	return &pb.Test{Package: s.Package, Name: t.top().name}
}
