// Package choice says which mutants a run takes, and how shards share them, for every driver.
package choice

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
)

// A Choice picks mutants. An empty field picks all, or for Mutators the defaults.
type Choice struct {
	Mutators []string
	Function string   // a regular expression for the enclosing function
	Mutants  []string // ids
}

// Options returns the choice for a driver that plants only the chosen mutants.
func (c Choice) Options() (o mutate.Options, err error) {
	if o.Function, err = regexp.Compile(c.Function); err != nil {
		return o, fmt.Errorf("--run: %w", err)
	}
	ids := slices.Sorted(slices.Values(c.Mutants))
	o.Keep = func(id string) bool {
		_, found := slices.BinarySearch(ids, id)
		return found || len(ids) == 0
	}
	o.Probes = len(ids) > 0
	o.Mutators, err = mutate.Chosen(c.Mutators)
	return o, err
}

// Filter returns the choice for a driver that has planted them all.
func (c Choice) Filter() (func(*pb.Mutant) bool, error) {
	o, err := c.Options()
	return func(m *pb.Mutant) bool {
		// An error stands for all the mutants of code that could not be read.
		chosen := m.Verdict.GetStatus() == pb.Status_ERROR || slices.Contains(o.Mutators, m.Mutator)
		return chosen && o.Keep(m.Id) && o.Function.MatchString(m.Function)
	}, err
}

// Line returns the ids of the files' open mutants, package by package and within one by id. A shard takes one stretch of
// the line, so it builds few packages; and ids, being hashes, spread a package's slow code over the shards that share it.
func Line(files []*pb.File, open func(*pb.Mutant) bool) []string {
	type place struct{ importPath, id string }
	var places []place
	for _, file := range files {
		for _, m := range file.Mutants {
			if open(m) {
				places = append(places, place{file.ImportPath, m.Id})
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.importPath, b.importPath), cmp.Compare(a.id, b.id)) })
	ids := make([]string, len(places))
	for i, p := range places {
		ids[i] = p.id
	}
	return ids
}

// Share returns one of count equal stretches of a line, counting from 0.
func Share(line []string, index, count int) map[string]bool {
	mine := map[string]bool{}
	for i, id := range line {
		if i*count/len(line) == index {
			mine[id] = true
		}
	}
	return mine
}
