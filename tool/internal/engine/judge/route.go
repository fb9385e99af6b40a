package judge

import (
	"slices"
	"strings"
)

// A route is the order in which a shared process runs the tests: first the sequential ones, as go test does, and then those that
// call t.Parallel, one at a time. go test may happen to run them so too. Examples and fuzz tests are left to the process's end.
type route struct {
	tests      []string
	sequential int // how many of them are
	probe      *Outcome
	places     [][]int // for each of the probe's tests, the places on the route whose doings it is credited with
}

// routeOf returns nil unless a probe has told the tests apart.
func routeOf(probe *Outcome) *route {
	if probe.RanBy == nil || len(slices.Compact(slices.Sorted(slices.Values(probe.Tests)))) < len(probe.Tests) {
		return nil
	}
	r, paused, last := &route{probe: probe, places: make([][]int, len(probe.Tests))}, map[string]bool{}, 0
	for _, name := range probe.Paused {
		paused[name] = true
	}
	for _, parallel := range []bool{false, true} {
		r.sequential = len(r.tests)
		for i, name := range probe.Tests {
			if strings.HasPrefix(name, "Test") && paused[name] == parallel {
				r.places[i], r.tests, last = []int{len(r.tests)}, append(r.tests, name), max(last, i)
			}
		}
	}
	for place := r.sequential; place < len(r.tests); place++ {
		r.places[last] = append(r.places[last], place)
	}
	return r
}

// where returns, in order, the places at which the probe may have seen wanted bits at a mutant's site. It gives -1 for the time before the tests.
func (r *route) where(m *Mutant, wanted func(bits uint32) bool) (places []int) {
	for _, credit := range r.probe.RanBy[m.Cell] {
		if !wanted(credit.Bits) {
			continue
		}
		if credit.Test == 0 {
			return []int{-1}
		}
		places = append(places, r.places[credit.Test-1]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// stopsOf returns the places at which a mutant may change a value.
func (r *route) stopsOf(m *Mutant) []int {
	panicked := r.probe.Seen.of(m).Bits == ^uint32(0) // no test's own bits show that
	return r.where(m, func(bits uint32) bool { return panicked || m.isInfectedBy(bits) })
}
