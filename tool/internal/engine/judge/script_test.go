package judge

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// A script is a Runner whose tests are functions. It starts no process, and takes no time.
type script struct {
	tests   []scripted
	mutants []*Mutant
	crowded bool
	plain   bool
	rng     *rand.Rand
	before  func(Trial) error // sees each trial first
	after   func(Trial, *Outcome)

	credits, refusesToShare bool

	mu     sync.Mutex
	trials []Trial

	sharedRuns      []Trial
	sessions, saves int
}

type scripted struct {
	name string
	run  func(*process) result
	wall time.Duration
}

// beforeTests names a scripted test that stands for init and TestMain. A test whose name ends in Parallel calls t.Parallel.
const beforeTests = "init"

func (t scripted) isParallel() bool { return strings.HasSuffix(t.name, "Parallel") }

func (s *script) inRunningOrder() []scripted {
	rank := func(t scripted) string {
		return fmt.Sprint(strings.HasPrefix(t.name, "Example"), t.isParallel()) // false sorts first
	}
	return slices.SortedStableFunc(slices.Values(s.tests), func(a, b scripted) int { return strings.Compare(rank(a), rank(b)) })
}

type result string

const (
	pass  result = ""
	fail  result = "fail"
	crash result = "crash" // the process ends, and only a verbose run names the test
	skip  result = "skip"
)

// process is what a scripted test can see and do.
type process struct {
	*script
	Trial
	outcome *Outcome
	bits    map[uint32]uint32
	visits  map[uint32]uint32
	state   map[string]bool   // what earlier tests of this process have left
	recent  map[uint32]uint32 // the bits of the test that is running
	last    result
}

// on runs a site whose mutant changes a value, and reports whether that mutant is on.
func (p *process) on(site uint32) bool { return p.visit(site, hook.Differs) }

func (p *process) visit(site, bits uint32) bool {
	p.bits[site] |= bits | hook.Reached
	p.recent[site] |= bits | hook.Reached
	p.visits[site]++
	active := p.Mutant != nil && p.Mutant.Cell == site
	p.outcome.Reached = p.outcome.Reached || active
	return active
}

func failIf(wrong bool) result {
	if wrong {
		return fail
	}
	return pass
}

func checks(sites ...uint32) func(*process) result {
	return func(p *process) result { return failIf(slices.ContainsFunc(sites, p.on)) }
}

func runs(sites ...uint32) func(*process) result {
	return func(p *process) result {
		for _, site := range sites {
			p.on(site)
		}
		return pass
	}
}

func newScript(sites int, tests ...scripted) *script {
	s, file := &script{tests: tests, rng: rand.New(rand.NewPCG(1, 1))}, &pb.File{}
	for site := range uint32(sites) {
		m := &pb.Mutant{Id: fmt.Sprint(site), Function: fmt.Sprint("F", site), Switch: &pb.Switch{Site: site, InfectionBits: hook.Differs}}
		s.mutants = append(s.mutants, &Mutant{Mutant: m, File: file, Cell: site})
	}
	return s
}

func (s *script) Run(ctx context.Context, t Trial) (*Outcome, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.trials = append(s.trials, t); len(s.trials) > 3000 {
		return nil, fmt.Errorf("the judge goes round in circles: %+v", t)
	}
	if s.before != nil {
		if err := s.before(t); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	o := &Outcome{Passed: true, Reached: s.plain, Crowded: s.crowded && !t.Exclusive, Cost: Cost{Wall: time.Millisecond}}
	p := &process{script: s, Trial: t, outcome: o, bits: map[uint32]uint32{}, visits: map[uint32]uint32{}, state: map[string]bool{}}
	chosen := func(test scripted) bool {
		return test.name != beforeTests && (t.Only == nil || slices.Contains(t.Only, test.name)) && !slices.Contains(t.Skip, test.name)
	}
	lastTest := 0
	for _, test := range s.tests {
		if chosen(test) && (t.Verbose || t.List) {
			if o.Tests = append(o.Tests, test.name); strings.HasPrefix(test.name, "Test") {
				lastTest = len(o.Tests)
			}
			if test.isParallel() {
				o.Paused = append(o.Paused, test.name)
			}
		}
	}
	if t.Sample && s.credits {
		o.RanBy = map[uint32][]hook.Credit{}
	}
	for _, test := range s.inRunningOrder() {
		if t.List || !chosen(test) && test.name != beforeTests {
			continue
		}
		goesOn, position := p.runTest(test), slices.Index(o.Tests, test.name)+1
		if o.RanBy != nil && test.isParallel() {
			p.credit(lastTest)
		} else if o.RanBy != nil {
			p.credit(position)
		}
		if !goesOn {
			o.Tests = o.Tests[:position]
			break
		}
	}
	o.Seen = p.sighting()
	if s.after != nil {
		s.after(t, o)
	}
	return o, nil
}

func (p *process) sighting() (seen Sighting) {
	for site := range uint32(len(p.mutants)) {
		if p.Probe && p.bits[site] != 0 {
			seen = append(seen, SeenCell{site, p.bits[site], p.visits[site]})
		}
	}
	return seen
}

// runTest reports whether the process goes on. Any result without a name of its own is a hang of that kind.
func (p *process) runTest(test scripted) bool {
	o := p.outcome
	o.Cost.Wall += test.wall
	p.recent = map[uint32]uint32{}
	r := test.run(p)
	switch p.last = r; r {
	case pass:
		return true
	case skip:
		if p.Verbose {
			o.Skips = map[string]string{test.name: "no database"}
		}
		return true
	case fail, crash:
	default:
		if o.Hang = Hang(r); p.Limit.Brief {
			o.Hang = overBriefLimit
		}
	}
	if o.Passed, o.Output = false, "output of "+test.name; r == fail || p.Verbose && o.Failed == nil {
		o.Failed = append(o.Failed, test.name)
	}
	return r == fail && p.Mutant == nil
}

// count returns how many trials meet a condition.
func (s *script) count(wanted func(Trial) bool) (n int) {
	for _, t := range s.trials {
		if wanted(t) {
			n++
		}
	}
	return n
}

func withMutant(id string) func(Trial) bool {
	return func(t Trial) bool { return t.Mutant != nil && t.Mutant.Id == id }
}

func (s *script) open(t *testing.T, adjust ...func(*Config)) *Suite {
	t.Helper()
	c := Config{Package: "p", Runner: s, Parallel: 1}
	for _, f := range adjust {
		f(&c)
	}
	suite, err := Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

// impatient ends a judge that goes round in circles without running a trial, since each turn derives a context.
type impatient struct {
	context.Context
	turns atomic.Int32
}

func (c *impatient) Done() <-chan struct{} {
	if c.turns.Add(1) > 1000 {
		panic("the judge goes round in circles")
	}
	return c.Context.Done()
}

func (s *script) judge(t *testing.T, adjust ...func(*Config)) (*Suite, *Round) {
	t.Helper()
	suite := s.open(t, adjust...)
	round := suite.Begin(s.mutants)
	if err := round.Judge(&impatient{Context: t.Context()}, nil); err != nil {
		t.Fatal(err)
	}
	return suite, round
}

// summary is, for one, "KILLED by TestA; SURVIVED TestA TestB | TestC FLAKY".
func (s *script) summary(suite *Suite, round *Round) string {
	var parts []string
	verdicts := round.Verdicts()
	for _, m := range s.mutants {
		v := verdicts[m.Id]
		text := v.GetStatus().String()
		if v.GetKiller() != nil {
			text += " by " + v.Killer.Name
		}
		for _, test := range v.GetTests() {
			text += " " + test.Name
		}
		if v.GetReason() != "" {
			text += " (" + v.Reason + ")"
		}
		parts = append(parts, text)
	}
	text := strings.Join(parts, "; ")
	for _, p := range suite.Problems() {
		text += strings.TrimRight(fmt.Sprint(" | ", p.Test.Name, " ", p.Kind, " ", p.Detail), " ")
	}
	return text
}

func (s *script) expect(t *testing.T, want string, adjust ...func(*Config)) (*Suite, *Round) {
	t.Helper()
	suite, round := s.judge(t, adjust...)
	if got := s.summary(suite, round); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	return suite, round
}

func (s *script) expectTrials(t *testing.T, want int, what string, wanted func(Trial) bool) {
	t.Helper()
	if got := s.count(wanted); got != want {
		t.Errorf("%d %s, want %d", got, what, want)
	}
}

func named(name string, run func(*process) result) scripted { return scripted{name: name, run: run} }

// nth returns a function that counts its calls from 1.
func nth() func() int {
	n := 0
	return func() int { n++; return n }
}
