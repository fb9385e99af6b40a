package judge

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// A scripted session watches a process's state, and can restore it, but for two kinds of key.
const (
	lasting = "lasting " // it can see these change, but not restore them
	hidden  = "hidden "  // it cannot see these
)

// shared lets the judge use sessions.
func (s *script) shared(c *Config) { c.Sharer, s.credits = s, true }

type session struct {
	*script
	state, saved map[string]bool
	ended        bool
}

func (s *script) Share(ctx context.Context, _ Trial, _ []*Mutant, use func(Session, Sighting)) error {
	p := &session{script: s, state: map[string]bool{}}
	s.mu.Lock()
	s.sessions++
	refuses := s.sessions > 300 || s.refusesToShare
	s.mu.Unlock()
	if !refuses {
		use(p, p.run(Trial{Probe: true}, func(test scripted) bool { return test.name == beforeTests }).Seen)
	}
	return ctx.Err()
}

func (p *session) Save() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.saves++
	p.saved = maps.Clone(p.state)
	return !p.ended
}

func (p *session) differs(wanted func(key string) bool) bool {
	return p.ended || p.saved == nil || slices.ContainsFunc(slices.Collect(maps.Keys(p.state)), func(key string) bool {
		return p.state[key] != p.saved[key] && !strings.HasPrefix(key, hidden) && wanted(key)
	})
}

func (p *session) Restore() bool {
	if p.differs(func(key string) bool { return strings.HasPrefix(key, lasting) }) {
		return false
	}
	for key := range p.state {
		if !strings.HasPrefix(key, hidden) {
			p.state[key] = p.saved[key]
		}
	}
	return true
}

func (p *session) Run(t Trial) *Outcome {
	return p.run(t, func(test scripted) bool { return slices.Contains(t.Only, test.name) })
}

func (p *session) Finish(limit Limit) *Outcome {
	return p.run(Trial{Probe: true, Limit: limit}, func(test scripted) bool { return strings.HasPrefix(test.name, "Example") })
}

func (p *session) run(t Trial, chosen func(scripted) bool) *Outcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sharedRuns = append(p.sharedRuns, t)
	o := &Outcome{Passed: !p.ended && len(p.sharedRuns) < 50_000, Crowded: p.crowded, Cost: Cost{Wall: time.Microsecond}}
	running := &process{script: p.script, Trial: t, outcome: o, bits: map[uint32]uint32{}, visits: map[uint32]uint32{}, state: p.state}
	for _, test := range p.inRunningOrder() {
		if o.Passed && chosen(test) {
			running.runTest(test)
			p.ended = p.ended || o.Hang != "" || running.last == crash
		}
	}
	o.Failed, o.Seen, o.Changed = nil, running.sighting(), p.differs(func(string) bool { return true })
	return o
}

// credit gives what a test has just seen to the one at a position, as hook.Credits would.
func (p *process) credit(position int) {
	for _, site := range slices.Sorted(maps.Keys(p.recent)) {
		p.outcome.RanBy[site] = append(p.outcome.RanBy[site], hook.Credit{Cell: site, Test: uint32(position), Bits: p.recent[site]})
	}
}
