package record

import (
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
)

// Package is a pb.RecordedPackage in the form in which a recorder works on it. Its lists may be in any order, and have repeats.
type Package struct {
	Start []graph.Function
	Tests map[string]*Test
}

// Test is a pb.RecordedTest likewise.
type Test struct {
	Ran, Credited    []graph.Function
	Read, Listed     []string
	Variables        []*pb.RecordedVariable
	Doubt            string
	Builds, Reflects bool
}

// Unpack returns the records of a package that keep accepts. The package may be nil.
func Unpack(p *pb.RecordedPackage, keep func(name string) bool) *Package {
	functions := func(positions []uint32) (found []graph.Function) {
		for _, i := range positions {
			found = append(found, graph.Function(p.Functions[i]))
		}
		return found
	}
	paths := func(positions []uint32) (found []string) {
		for _, i := range positions {
			found = append(found, p.Paths[i])
		}
		return found
	}
	unpacked := &Package{Tests: map[string]*Test{}}
	for _, t := range p.GetTests() {
		if keep(t.Name) {
			unpacked.Tests[t.Name] = &Test{functions(t.Ran), functions(t.Credited), paths(t.Read), paths(t.Listed), t.Variables, t.Doubt, t.Builds, t.Reflects}
		}
	}
	if len(unpacked.Tests) > 0 { // a change to what runs on start leaves no record standing
		unpacked.Start = functions(p.Start)
	}
	return unpacked
}

// Pack is the reverse of Unpack.
func (p *Package) Pack(dir string) *pb.RecordedPackage {
	functions, paths := slices.Clone(p.Start), []string(nil)
	for _, t := range p.Tests {
		functions, paths = append(append(functions, t.Ran...), t.Credited...), append(append(paths, t.Read...), t.Listed...)
	}
	functions, paths = Set(functions), Set(paths)
	packed := &pb.RecordedPackage{Dir: dir, Paths: paths, Start: positions(functions, p.Start)}
	for _, f := range functions {
		packed.Functions = append(packed.Functions, uint64(f))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tests)) {
		t := p.Tests[name]
		packed.Tests = append(packed.Tests, &pb.RecordedTest{
			Name: name, Ran: positions(functions, t.Ran), Credited: positions(functions, t.Credited), Read: positions(paths, t.Read), Listed: positions(paths, t.Listed),
			Variables: t.Variables, Doubt: t.Doubt, Builds: t.Builds, Reflects: t.Reflects,
		})
	}
	return packed
}

// Set returns the items of some lists, sorted and without repeats.
func Set[T graph.Function | string](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func positions[T graph.Function | string](table, items []T) (found []uint32) {
	for _, item := range Set(items) {
		i, _ := slices.BinarySearch(table, item)
		found = append(found, uint32(i))
	}
	return found
}
