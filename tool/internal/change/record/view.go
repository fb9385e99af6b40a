package record

import (
	"context"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// View is a recording as it bears on a later snapshot, or an earlier one.
type View struct {
	recording *pb.Recording
	packages  map[string]*pb.RecordedPackage // by folder
	// since is what has changed between the recording and the snapshot. It is nil if that is nothing, or the very change that is planned.
	since *Judge
}

// NewView compares a recording with head, of which g is the graph. Every plan from the view must be for the change from base.
func NewView(ctx context.Context, r *pb.Recording, repo *git.Repo, g *graph.Graph, base, head *snapshot.Snapshot) (*View, error) {
	v := &View{recording: r, packages: map[string]*pb.RecordedPackage{}}
	for _, p := range r.Packages {
		v.packages[p.Dir] = p
	}
	then := snapshotOf(r, repo)
	changes := snapshot.Diff(then, head)
	if len(r.Packages) == 0 || len(changes) == 0 || len(snapshot.Diff(then, base)) == 0 {
		return v, nil
	}
	change, err := g.Since(ctx, then, changes)
	if err != nil {
		return nil, err
	}
	v.since = v.Against(change, NewFiles(then, head, changes))
	return v, nil
}

// Find returns a test's record, or nil.
func (v *View) Find(dir, name string) (*pb.RecordedPackage, *pb.RecordedTest) {
	p := v.packages[dir]
	if i, ok := slices.BinarySearchFunc(p.GetTests(), name, func(t *pb.RecordedTest, name string) int { return strings.Compare(t.Name, name) }); ok {
		return p, p.Tests[i]
	}
	return p, nil
}

// Outdated says why a test's record does not hold for the view's snapshot. It is empty if it does.
func (v *View) Outdated(dir, name string) string {
	p, t := v.Find(dir, name)
	if t == nil {
		return "it has no record"
	}
	for _, variable := range t.Variables {
		if digest(variable.Name) != variable.Digest {
			return "it was recorded with another value of $" + variable.Name
		}
	}
	if v.since != nil && v.since.affects(p, t) {
		return "its record is out of date"
	}
	return ""
}

// A Judge holds one change against the records.
type Judge struct {
	view    *View
	impact  *graph.Impact
	files   Files
	touched map[*pb.RecordedPackage]*touched
}

// touched holds the positions, in a package's lists, of what the change affects.
type touched struct {
	wide, named, edited map[uint32]bool
	read, listed        map[uint32]snapshot.Change
}

// Against prepares to judge a change that ends in the view's snapshot.
func (v *View) Against(change *graph.Change, files Files) *Judge {
	r := v.recording
	impact := change.Impact(graph.Observation{Platform: Platform(r.Build), Reads: r.SawAllReads, LibraryMethods: r.LibraryMethods})
	return &Judge{v, impact, files, map[*pb.RecordedPackage]*touched{}}
}

func (j *Judge) in(p *pb.RecordedPackage) *touched {
	if t := j.touched[p]; t != nil {
		return t
	}
	t := &touched{map[uint32]bool{}, map[uint32]bool{}, map[uint32]bool{}, map[uint32]snapshot.Change{}, map[uint32]snapshot.Change{}}
	for i, hash := range p.Functions {
		f := graph.Function(hash)
		if j.impact.Wide.Functions[f] {
			if t.wide[uint32(i)] = true; j.impact.Edited[f] != nil {
				t.edited[uint32(i)] = true
			}
		}
		if j.impact.Named.Functions[f] {
			t.named[uint32(i)] = true
		}
	}
	for i, name := range p.Paths {
		if c, ok := j.files.behind(name); ok {
			t.read[uint32(i)] = c
		} else if c, ok := j.files.listings[name]; ok {
			t.listed[uint32(i)] = c
		}
	}
	j.touched[p] = t
	return t
}

// first returns the first position in the lists that a set has.
func first[V any](set map[uint32]V, lists ...[]uint32) (uint32, bool) {
	if len(set) == 0 {
		return 0, false
	}
	for _, list := range lists {
		for _, i := range list {
			if _, ok := set[i]; ok {
				return i, true
			}
		}
	}
	return 0, false
}

// readChange returns a changed file that a test looked at.
func (j *Judge) readChange(p *pb.RecordedPackage, t *pb.RecordedTest) (snapshot.Change, bool) {
	in := j.in(p)
	if i, ok := first(in.read, t.Read, t.Listed); ok {
		return in.read[i], true
	}
	i, ok := first(in.listed, t.Listed)
	return in.listed[i], ok
}

// affects reports whether the change can alter the run that a record describes.
func (j *Judge) affects(p *pb.RecordedPackage, t *pb.RecordedTest) bool {
	shows := func(effect graph.Effect, positions map[uint32]bool) bool {
		_, ran := first(positions, p.Start, t.Ran, t.Credited)
		return ran || effect.Binaries[p.Dir] || effect.Programs && t.Builds
	}
	_, read := j.readChange(p, t)
	return read || shows(j.impact.Wide, j.in(p).wide) && (t.Reflects || t.Doubt != "" || shows(j.impact.Named, j.in(p).named))
}

// Revise returns the reason to select a test, or nil if there is none. static is the reason that the code alone gives, or nil.
func (j *Judge) Revise(target graph.Target, static *pb.Reason) *pb.Reason {
	p, t := j.view.Find(target.Package.Dir, target.Name)
	switch {
	case static == nil && t == nil:
		return nil
	case static == nil:
		return j.witness(target, p, t)
	case t != nil && j.affects(p, t):
		return static
	}
	if static.Kept = j.view.Outdated(target.Package.Dir, target.Name); static.Kept == "" {
		static.Kept = t.Doubt
	}
	if static.Kept == "" {
		return nil
	}
	return static
}

// witness returns the changed function that a test ran, or the changed file that it read, though its code shows no way there.
func (j *Judge) witness(target graph.Target, p *pb.RecordedPackage, t *pb.RecordedTest) *pb.Reason {
	if i, ok := first(j.in(p).edited, t.Ran); ok {
		end := j.impact.Edited[graph.Function(p.Functions[i])]
		return &pb.Reason{Rule: end.Rule, Path: append([]string{target.ID()}, end.Path...), File: end.File, Change: end.Change}
	}
	if c, ok := j.readChange(p, t); ok {
		return &pb.Reason{Rule: graph.RuleRecorded, Path: []string{target.ID(), c.Path}, Change: c.Verb()}
	}
	return nil
}
