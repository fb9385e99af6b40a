// Package judge decides which tests to run against a mutant, and what their outcomes mean.
// It starts no process and reads no clock: a Runner does that.
//
// A mutant faces all of a package's tests, together and in their own order, as under go test. If they pass, it has
// survived. If they fail, the failure is repeated and the tests are run without the mutant, until chance is ruled out.
package judge

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Config describes one package's tests.
type Config struct {
	Package string // the import path
	Runner  Runner
	// Plain, if not nil, runs the same tests in an ordinary build of each mutant. It is slow, and is used only
	// where the switches cannot tell.
	Plain    Runner
	Sharer   Sharer        // nil gives each trial a process of its own
	Parallel int           // how many trials to have under way
	CPUs     int           // how many of those can compute at once
	Timeout  time.Duration // the binary's -timeout, or 0
	// Only, if not nil, limits the suite to these top-level tests.
	Only []string
	// Values gives each survivor's verdict the numbers that its code compared. They can differ from run to run.
	Values bool
	// OnlyKills says that nobody asks which tests ran a missed mutant, which saves probing them one at a time.
	OnlyKills bool
	// SetAside, if not nil, says which tests the user has named as known failures.
	SetAside func(name string) bool
	// Indivisible says that single tests cannot be picked, as when the user's -run names subtests.
	Indivisible bool
	// SharesPorts says that nothing keeps two trials from wanting one port, so that a test may skip itself for that.
	SharesPorts bool
	// Racing holds the binary's mutants in functions that compare readings of a fine clock.
	Racing []*Mutant

	plain bool // Runner is itself a plain build, which cannot probe
}

// A Suite is a package's tests, after they have been run without a mutant. Its methods must not be called concurrently.
type Suite struct {
	Config
	whole      Outcome           // the usable tests together, without a mutant
	skips      map[string]string // what they skip, with the reasons
	route      *route            // nil unless a shared process can follow them
	second     once[*Outcome]    // another probe of them
	rest, none once[*Outcome]    // see Entangled
	groups     map[*test]*Outcome
	backup     *Suite // the plain one, once it is needed

	diagnosing sync.Mutex // one failure is looked into at a time
	auditing   sync.Mutex

	mu     sync.Mutex // guards the rest, and each test's own fields
	tests  []*test    // in order
	byName map[string]*test
	binary test // stands for failures outside any test
	quiet  bool // the tests fail when they are verbose
	blind  bool // some of the code runs without its switches
	// unshared says that a fresh process has disagreed with a shared one.
	unshared bool
	// namelessFailure says that a run which hung or crashed, and so named no test, passed when it was repeated.
	namelessFailure bool
	// epoch counts the changes to how the tests are run. Passes from before the last one are forgotten.
	epoch           int
	controls        int           // passes of the whole suite without a mutant
	mutantPasses    int           // and with one
	controlsOwed    int           // to name a suspect test
	timeSinceAudit  time.Duration // of all trials
	awaitingAnAudit []*hearing
}

// A test is a top-level Test, Fuzz or Example.
type test struct {
	name string
	health
	changed int      // the epoch that its last change of health began
	passes  int      // alone and without a mutant, in this epoch
	failure *Outcome // that made it unusable
	special bool     // it fails with switches, but passes in a plain build
	alone   once[*Outcome]

	sharedPasses int  // in shared processes, in this epoch
	keepsState   bool // it does not leave a process as it found it
	unshared     bool // it has failed in a shared process, and no mutant was shown to be the cause
}

// once holds a fact that costs a run, and is found out when it first matters. An error is not remembered.
type once[T any] struct {
	mu    sync.Mutex
	known bool
	value T
}

func (o *once[T]) get(find func() (T, error)) (_ T, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.known {
		o.value, err = find()
		o.known = err == nil
	}
	return o.value, err
}

// each calls f for every item, with enough calls under way to keep the runner busy.
func each[T any](ctx context.Context, s *Suite, items []T, f func(context.Context, T) error) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(max(s.Parallel, 1))
	for _, item := range items {
		g.Go(func() error { return f(ctx, item) })
	}
	return g.Wait()
}

// complete fills in a trial from what is known of the tests, and returns the epoch for which that holds.
func (s *Suite) complete(t *Trial) (epoch int) {
	t.Skip = slices.Clip(t.Skip)
	t.Verbose = t.Verbose || s.SharesPorts && !t.Exclusive && !t.List // only then are skips printed
	s.mu.Lock()
	defer s.mu.Unlock()
	t.Limit.Timeout = s.Timeout
	t.Probe, t.Verbose, t.Exclusive = t.Probe && !s.plain, t.Verbose && !s.quiet, t.Exclusive || s.binary.exclusive
	for _, name := range t.Only {
		t.Exclusive = t.Exclusive || s.byName[name].exclusive
	}
	if t.Only == nil {
		for _, member := range s.tests {
			if t.Exclusive = t.Exclusive || member.exclusive && member.usable(); !member.usable() {
				t.Skip = append(t.Skip, member.name)
			}
		}
		t.Only = s.Only
	}
	if s.whole.Passed {
		t.Limit.Usual = &s.whole.Cost
	}
	return s.epoch
}

// run completes a trial and runs it. It also returns the epoch in which it began.
func (s *Suite) run(ctx context.Context, t Trial) (_ *Outcome, epoch int, err error) {
	asked := t
	epoch = s.complete(&t)
	o, err := s.Runner.Run(ctx, t)
	if err != nil {
		return nil, 0, err
	}
	if s.SharesPorts && o.Passed && o.Crowded && s.skipsMore(o) {
		asked.Exclusive = true // a test that skips because another worker holds its port has not passed
		return s.run(ctx, asked)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeSinceAudit, s.blind = s.timeSinceAudit+o.Cost.Wall, s.blind || o.Blind && t.Mutant == nil
	for _, name := range slices.Concat(o.Tests, o.Failed) {
		if s.byName[name] == nil && t.Mutant == nil {
			s.byName[name] = &test{name: name}
			s.tests = append(s.tests, s.byName[name])
		}
	}
	switch {
	case !o.Passed || epoch != s.epoch || t.List || asked.Skip != nil:
	case asked.Only == nil && t.Mutant == nil:
		s.controls++
	case asked.Only == nil:
		s.mutantPasses++
	case len(t.Only) == 1 && t.Mutant == nil:
		s.byName[t.Only[0]].passes++
	}
	return o, epoch, nil
}

// record moves a test's health on. The caller holds s.mu.
func (s *Suite) record(t *test, e event, o *Outcome) {
	before := t.health
	if t.health = before.after(e); t.health == before || e == passed {
		return
	}
	if e == failedOnce {
		s.controlsOwed = suspectControls
		return
	}
	if e == failedAlone {
		s.epoch++ // the others' passes stand
	} else {
		s.beginEpoch()
	}
	t.changed, t.failure = s.epoch, o
}

// beginEpoch forgets every pass. The caller holds s.mu.
func (s *Suite) beginEpoch() {
	s.epoch++
	s.controls, s.mutantPasses = 0, 0
	for _, t := range s.tests {
		t.passes, t.sharedPasses = 0, 0
	}
}

func (s *Suite) healthOf(t *test) health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return t.health
}

// members returns the tests that meet a condition, in order.
func (s *Suite) members(wanted func(*test) bool) []*test {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.tests), func(t *test) bool { return !wanted(t) })
}

// culprits returns the usable tests that an outcome blames, in order. Parallel tests fail in any. The caller holds s.mu.
func (s *Suite) culprits(o *Outcome) (found []*test) {
	for _, t := range s.tests {
		if t.usable() && slices.Contains(o.Failed, t.name) {
			found = append(found, t)
		}
	}
	return found
}

func (s *Suite) name(t *test) *pb.Test { return &pb.Test{Package: s.Package, Name: t.name} }

// Problems names the tests that could not judge mutants in the usual way.
func (s *Suite) Problems() (problems []*pb.Problem) {
	for _, t := range append([]*test{&s.binary}, s.tests...) {
		p := &pb.Problem{Test: s.name(t), Kind: t.problem()}
		if t.special {
			p.Kind = pb.Problem_NEEDS_PLAIN_BUILD
		} else if p.Kind == pb.Problem_FAILING {
			p.Detail = t.failure.Refused
		}
		if p.Kind != pb.Problem_KIND_UNSPECIFIED {
			problems = append(problems, p)
		}
	}
	slices.SortFunc(problems, func(a, b *pb.Problem) int { return cmp.Compare(a.Test.Name, b.Test.Name) })
	return problems
}

// Output returns the start of what the run printed in which a FAILING test failed. The name "" is the binary's.
func (s *Suite) Output(name string) string { return cmp.Or(s.byName[name], &s.binary).failure.Output }
