package plan

import (
	"context"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/record"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// UseRecording has the plans from now on consult a recording. It may still be being read: offer is called when a plan needs it.
func (p *Planner) UseRecording(offer func() record.Offer) { p.offer = offer }

// A selector makes plans for changes that end in one snapshot.
type selector struct {
	*targets
	base, head string
	always     map[graph.Target]bool
	use        *pb.RecordingUse // nil without a recording
	records    *record.View     // nil unless it can be used
}

func (p *Planner) newSelector(ctx context.Context, base, head *snapshot.Snapshot) (*selector, error) {
	g, err := p.load(ctx, head)
	if err != nil {
		return nil, err
	}
	s := &selector{targets: p.discover(g), base: base.Name, head: head.Name}
	if s.always, err = p.declare(ctx, g, s.targets, base, head); err != nil {
		return nil, err
	}
	if p.options.NoGuesses {
		s.always = nil
	}
	if p.offer == nil {
		return s, nil
	}
	offer := p.offer()
	if offer.Recording == nil && offer.Unused == "" {
		return s, nil
	}
	s.use = &pb.RecordingUse{Commit: offer.Recording.GetCommit(), Unused: offer.Unused}
	if offer.Unused == "" {
		g.OnlyFor(record.Platform(offer.Recording.GetBuild()))
		if s.records, err = record.NewView(ctx, offer.Recording, p.repo, g, base, head); err != nil {
			g.OnlyFor(nil)
			s.use.Unused = "the code that it was made from cannot be read: " + err.Error()
		}
	}
	return s, ctx.Err()
}

func (s *selector) choose(change *graph.Change, files record.Files) *pb.Plan {
	var use *pb.RecordingUse
	if s.use != nil {
		use = &pb.RecordingUse{Commit: s.use.Commit, Unused: s.use.Unused}
	}
	var revise func(graph.Target, *pb.Reason) *pb.Reason
	if s.records != nil {
		judge := s.records.Against(change, files)
		revise = func(t graph.Target, static *pb.Reason) *pb.Reason {
			reason := judge.Revise(t, static)
			if reason == nil && static != nil {
				use.Dropped++
			} else if reason != nil && static == nil {
				use.Added++
			}
			return reason
		}
	}
	plan := s.targets.choose(change.Cone(), s.always, revise)
	plan.Base, plan.Head, plan.Recording = s.base, s.head, use
	return plan
}

// Graph returns the code of a snapshot as one build sees it, with the edges that its configuration declares.
// With libraries, it can follow code into third-party packages.
func (p *Planner) Graph(ctx context.Context, s *snapshot.Snapshot, b *pb.RecordedBuild, libraries func(importPath string) []string) (*graph.Graph, error) {
	one := p.forRuns()
	one.options.Libraries = libraries
	if b != nil {
		one.options.Platform = record.Platform(b)
	}
	g, err := one.load(ctx, s)
	if err != nil || libraries != nil {
		return g, err
	}
	// An edge may name code that this build lacks, so it is looked up as for any plan.
	_, current, err := one.configurations(ctx, s, s)
	if err != nil {
		return nil, err
	}
	for _, edge := range current.Edges {
		_ = connect(g, edge)
	}
	return g, nil
}
