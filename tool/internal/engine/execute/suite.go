package execute

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// Binary is an instrumented test binary.
type Binary struct {
	Package string   // the import path of the package under test
	Path    string   // absolute
	Dir     string   // where it runs: slash-separated and relative to Root, "." for Root itself
	Args    []string // for the binary, so -test.short rather than -short
	// Env returns the whole environment, given a worker's private view of Root and its temp folder.
	Env        func(root, temp string) ([]string, error)
	Catalogues []*pb.Catalogue // of the instrumented packages linked into it
	// Tests, if not nil, are the only top-level tests that can be affected. The others run only in a
	// quick suite, where they may trip over what a mutant leaves behind, or if these fail without them.
	Tests []string
}

// Suite is a test binary whose tests have been run without a mutant. Its methods must not be called concurrently.
type Suite struct {
	Binary
	pool   *Pool
	flags  flags
	bases  map[hook.Key]uint32 // each package's first cell
	cells  uint32
	copied []string // folders that the tests need real copies of
	inputs inputs

	tests   []*test // in the order in which they run
	byName  map[string]*test
	whole   probed          // all reliable tests together
	narrow  bool            // whole is limited to Binary.Tests
	startUp time.Duration   // what the quickest test takes alone
	solos   bool            // every test has been probed alone
	racers  map[string]bool // the tests that run code which races the clock

	mu     sync.Mutex // guards the standing of every test, and of the binary
	binary standing   // for failures outside any test
	// inquiry lets one failure be looked into at a time.
	inquiry sync.Mutex
}

// probed is a run without a mutant.
type probed struct {
	seen sighting
	cost cost
}

// A test is a top-level Test, Fuzz or Example, or a part of one: a subtest that is run alone.
type test struct {
	name   string
	parent *test // of a part
	probed
	standing
	varies  memo // whether its path differs from run to run
	repeats memo // whether it passes twice in one process
	split   split
}

// top returns the top-level test. Nil, which stands for the binary, stays nil.
func (t *test) top() *test {
	if t == nil || t.parent == nil {
		return t
	}
	return t.parent
}

// A memo is a fact that costs a run, and is found out when it first matters.
type memo struct {
	mu           sync.Mutex
	known, value bool
}

func (m *memo) get(find func() (bool, error)) (_ bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.known {
		m.value, err = find()
		m.known = err == nil
	}
	return m.value, err
}

// Open runs the binary's tests once without a mutant, and sets aside those that fail.
func (p *Pool) Open(ctx context.Context, b Binary) (*Suite, error) {
	s := &Suite{Binary: b, pool: p, flags: parseFlags(b.Args), byName: map[string]*test{}}
	if err := s.number(); err != nil {
		return nil, err
	}
	var first *outcome
	g, early := errgroup.WithContext(ctx)
	g.Go(func() (err error) { first, err = s.firstProbe(early); return err })
	var listing *outcome
	g.Go(func() (err error) {
		listing, err = p.run(early, s, trial{args: s.flags.list(), limit: clock(s.flags.timeout)})
		return err
	})
	if err := g.Wait(); err != nil {
		return nil, err
	}
	for _, name := range listing.output.Listed {
		if s.byName[name] == nil {
			s.byName[name] = &test{name: name}
			s.tests = append(s.tests, s.byName[name])
		}
	}
	return s, s.settle(ctx, first)
}

// number gives each site a cell on the board.
func (s *Suite) number() error {
	s.bases = map[hook.Key]uint32{}
	for _, c := range s.Catalogues {
		key := hook.PackageKey(c.ImportPath)
		if _, taken := s.bases[key]; taken || len(s.bases) == hook.MaxPackages || s.cells+c.Sites > hook.MaxSites {
			return fmt.Errorf("the tests of %s link more than %d mutated packages or %d sites, or %s twice; mutate fewer packages at once",
				s.Package, hook.MaxPackages, hook.MaxSites, c.ImportPath)
		}
		s.bases[key] = s.cells
		s.cells += c.Sites
	}
	return nil
}

// firstProbe narrows the suite to Binary.Tests if it turns out not to be quick.
func (s *Suite) firstProbe(ctx context.Context) (*outcome, error) {
	if s.Tests != nil {
		const quick = 4 * bystanderTime
		if o, err := s.probeWhole(ctx, limit{cost: cost{cpu: quick, wall: quick}}); err != nil || o.hang == "" {
			return o, err
		}
		s.narrow = true
	}
	return s.probeWhole(ctx, clock(s.flags.timeout))
}

func (s *Suite) probeWhole(ctx context.Context, limit limit) (*outcome, error) {
	t := s.trial(nil)
	t.probe, t.observe, t.limit = true, true, limit
	return s.pool.run(ctx, s, t)
}

// settle changes the set-up until the tests that are left pass together.
func (s *Suite) settle(ctx context.Context, o *outcome) (err error) {
	for {
		s.whole = probed{o.seen, o.cost}
		switch more := union(s.copied, o.reads.Walked); {
		case len(more) > len(s.copied):
			s.copied = more
		case o.passed:
			s.binary.passes++
			for _, t := range s.tests {
				t.passes++
			}
			return nil
		case len(o.reads.Entered) > 0:
			s.copied = union(s.copied, o.reads.Entered)
		case s.narrow:
			s.narrow = false
		default:
			if err := s.inquire(ctx, nil, o); err != nil || s.binary.unreliable() {
				return err
			}
		}
		if o, err = s.probeWhole(ctx, clock(s.flags.timeout)); err != nil {
			return err
		}
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// members returns the tests that can be affected, reliable or not.
func (s *Suite) members() []*test {
	if s.Tests == nil {
		return s.tests
	}
	wanted := slices.Sorted(slices.Values(s.Tests))
	return slices.DeleteFunc(slices.Clone(s.tests), func(t *test) bool {
		_, ok := slices.BinarySearch(wanted, t.name)
		return !ok
	})
}

// A selection is the tests of one process, in order. Nil is the whole suite.
type selection []*test

// trial returns how to run a selection without a mutant.
func (s *Suite) trial(tests selection) trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	var run, skip []string
	t, usual := trial{alone: s.binary.exclusive}, cost{}
	for _, member := range tests {
		run, usual, t.alone = append(run, member.name), usual.plus(member.cost), t.alone || member.exclusive || member.top().exclusive
	}
	if tests == nil {
		if usual = s.whole.cost; s.narrow {
			run = s.Tests
		}
		for _, member := range s.tests {
			if t.alone = t.alone || member.exclusive && !member.unreliable(); member.unreliable() {
				skip = append(skip, member.name)
			}
		}
	} else if slices.ContainsFunc(tests, func(t *test) bool { return t.failsAlone }) {
		usual = usual.plus(s.whole.cost) // what it cost alone is not the whole of it
	}
	t.args, t.usual, t.limit = s.flags.args(run, skip), usual, usual.allowance()
	return t
}

func (sel selection) String() string {
	names := make([]string, len(sel))
	for i, t := range sel {
		names[i] = t.name
	}
	return strings.Join(names, " ")
}

// wall returns how long the selection usually takes.
func (s *Suite) wall(tests selection) (total time.Duration) {
	for _, t := range tests {
		total += t.cost.wall
	}
	return cmp.Or(min(total, s.whole.cost.wall), s.whole.cost.wall)
}
