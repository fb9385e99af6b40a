package recorder

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/record"
)

// slowStart is the cost of starting a test binary above which its tests share one process.
// Linking one takes about a second, so a few slow starts, or any number of quick ones, add little.
const (
	slowStart  = 150 * time.Millisecond
	slowStarts = 4 * slowStart
)

// code is what a suite needs to know about the functions that its tests ran. It is safe for concurrent use.
type code struct {
	mu       sync.Mutex
	profiler *graph.Profiler
	// untracked returns one of the files that exists though git does not know it, or "".
	untracked func(opened []string) string
}

func (c *code) state(ran []graph.Function) graph.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.profiler.State(ran)
}

func (c *code) profile(ran ...[]graph.Function) graph.Profile {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.profiler.Profile(record.Set(ran...))
}

// A suite brings the records of one package up to date.
type suite struct {
	*record.Package                                                                 // to begin with, the records that still hold
	outdated        []graph.Target                                                  // the tests to record
	run             func(ctx context.Context, tests []string) (*observation, error) // with no tests, it lists them
	code            *code
	parallel        int

	mu        sync.Mutex
	variables map[string][]string                        // by test, for those whose record has changed
	writes    map[graph.Function]map[graph.Function]bool // by test, in the process that they shared
}

// update records each outdated test in a process of its own, so that it builds for itself whatever state it needs.
// Those that share state with others then run together with them, as they would under go test.
func (s *suite) update(ctx context.Context) error {
	listing, err := s.run(ctx, nil)
	if err != nil {
		return err
	}
	s.variables, s.writes = map[string][]string{}, map[graph.Function]map[graph.Function]bool{}
	var names []string
	for _, t := range s.outdated {
		if slices.Contains(listing.listed, t.Name) {
			names = append(names, t.Name)
		} else { // an edit of the test makes this record out of date, like any other
			s.Tests[t.Name] = &record.Test{Ran: t.Functions(), Doubt: "it did not run"}
		}
	}
	if listing.cost > slowStart && listing.cost*time.Duration(len(names)) > slowStarts {
		err = s.recordInOneProcess(ctx, names)
	} else {
		err = s.recordAlone(ctx, names)
	}
	if err == nil {
		err = s.creditSharedState(ctx, names)
	}
	for name, variables := range s.variables {
		t := s.Tests[name]
		for _, known := range t.Variables {
			variables = append(variables, known.Name)
		}
		if t.Doubt == "" {
			profile := s.code.profile(s.Start, t.Ran, t.Credited)
			t.Doubt, t.Reflects, variables = profile.Doubt, profile.Reflects, append(variables, profile.Variables...)
		}
		t.Variables = record.Variables(variables)
	}
	return err
}

func (s *suite) recordAlone(ctx context.Context, names []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.parallel)
	for _, name := range names {
		group.Go(func() error {
			o, err := s.run(ctx, []string{name})
			if err == nil {
				s.add(name, o, join(o.stretches[1:]...), stretch{})
			}
			return err
		})
	}
	return group.Wait()
}

// recordInOneProcess credits each test with all that ran before it, since any of that may have built what it uses.
func (s *suite) recordInOneProcess(ctx context.Context, names []string) error {
	o, err := s.run(ctx, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		serial, _ := o.stretchOf(name, false)
		own, earlier := o.stretchOf(name, s.code.state(serial.ran).Parallel)
		s.add(name, o, own, join(earlier...))
	}
	return nil
}

func (s *suite) add(name string, o *observation, own, credited stretch) {
	t := &record.Test{Ran: record.Set(own.ran), Credited: record.Set(credited.ran), Read: o.read, Listed: o.folders, Builds: o.builds}
	t.Doubt = cmp.Or(o.outcome(name), o.doubt, o.stretches[0].doubt, own.doubt, credited.doubt)
	if file := s.code.untracked(o.opened); file != "" {
		t.Doubt = cmp.Or(t.Doubt, "it reads "+file+", which git does not track")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Tests[name], s.variables[name], s.Start = t, o.variables, record.Set(s.Start, o.stretches[0].ran)
}

// creditSharedState runs in one process the tests that have a package-level variable in common with one of the named, if any test writes it.
// There a test may take another path than alone, as when it finds a cache full. It is credited with that path, and with what filled the cache.
func (s *suite) creditSharedState(ctx context.Context, names []string) error {
	states := map[string]graph.State{}
	for name, t := range s.Tests {
		states[name] = s.code.state(slices.Concat(t.Ran, t.Credited))
	}
	sharers := sharingState(states, names)
	for _, name := range slices.Concat(names, sharers) {
		if _, shares := slices.BinarySearch(sharers, name); states[name].Parallel && (shares || len(states[name].Writes) > 0) {
			s.Tests[name].Doubt = cmp.Or(s.Tests[name].Doubt, "it is parallel, and shares a package-level variable")
		}
	}
	if !slices.ContainsFunc(sharers, func(name string) bool { return s.Tests[name].Doubt == "" }) {
		return nil
	}
	o, err := s.run(ctx, sharers)
	if err != nil {
		return err
	}
	// The kernel does not say which test read a file. One that none read alone could have been read by any.
	var readAlone []string
	doubt := o.doubt
	for _, name := range sharers {
		if readAlone = append(readAlone, s.Tests[name].Read...); s.Tests[name].Doubt != "" {
			doubt = ""
		}
	}
	readAlone = record.Set(readAlone)
	onlyTogether := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { _, known := slices.BinarySearch(readAlone, path); return known })
	}
	read, folders := onlyTogether(o.read), onlyTogether(o.folders)
	for _, name := range sharers {
		t := s.Tests[name]
		credit, earlier := o.stretchOf(name, states[name].Parallel)
		if !slices.Equal(record.Set(credit.ran), record.Set(t.Ran)) {
			credit = join(credit, s.builders(states[name].Uses, earlier))
		}
		t.Credited = slices.DeleteFunc(record.Set(t.Credited, credit.ran), func(f graph.Function) bool { return slices.Contains(t.Ran, f) })
		t.Read, t.Listed = slices.Concat(t.Read, read), slices.Concat(t.Listed, folders)
		if outcome := o.outcome(name); outcome != "" {
			t.Doubt = cmp.Or(t.Doubt, outcome+" when it ran with other tests")
		}
		t.Doubt, s.variables[name] = cmp.Or(t.Doubt, doubt, credit.doubt), slices.Clip(s.variables[name])
	}
	return nil
}

// sharingState returns, sorted, the tests that use a variable which one of the named tests uses, another uses too, and any writes.
func sharingState(states map[string]graph.State, named []string) []string {
	users, written := map[graph.Function][]string{}, map[graph.Function]bool{}
	for name, state := range states {
		for _, variable := range record.Set(state.Uses) {
			users[variable] = append(users[variable], name)
		}
		for _, variable := range state.Writes {
			written[variable] = true
		}
	}
	sharers := map[string]bool{}
	for _, name := range named {
		for _, variable := range states[name].Uses {
			if written[variable] && len(users[variable]) > 1 {
				for _, user := range users[variable] {
					sharers[user] = true
				}
				written[variable] = false // done
			}
		}
	}
	return slices.Sorted(maps.Keys(sharers))
}

// builders returns what the tests did that were the first to write each of some variables.
func (s *suite) builders(variables []graph.Function, earlier []stretch) (built stretch) {
	waiting := record.Set(variables)
	for i := 0; i < len(earlier) && len(waiting) > 0; i++ {
		writes, before := s.writesOf(earlier[i]), len(waiting)
		if waiting = slices.DeleteFunc(waiting, func(v graph.Function) bool { return writes[v] }); len(waiting) < before {
			built = join(built, earlier[i])
		}
	}
	return built
}

func (s *suite) writesOf(of stretch) map[graph.Function]bool {
	if s.writes[of.test] == nil {
		s.writes[of.test] = map[graph.Function]bool{}
		for _, variable := range s.code.state(of.ran).Writes {
			s.writes[of.test][variable] = true
		}
	}
	return s.writes[of.test]
}
