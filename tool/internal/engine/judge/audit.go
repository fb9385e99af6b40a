package judge

import (
	"context"
	"slices"
	"time"
)

// audit gathers the evidence that the hearings' detections still lack. It reopens those that turn out to be void,
// and gives the others their verdicts.
func (s *Suite) audit(ctx context.Context, hearings []*hearing) error {
	for {
		plan, epoch := s.planAudit(hearings)
		if len(plan.steps) == 0 {
			return nil
		}
		if err := each(ctx, s, plan.steps, func(ctx context.Context, step func(context.Context) error) error {
			if s.hasChangedSince(epoch) {
				return nil // the plan is out of date
			}
			return step(ctx)
		}); err != nil {
			return err
		}
		if !s.hasChangedSince(epoch) {
			for _, d := range plan.controlled {
				d.controlled = true
			}
		}
	}
}

type auditPlan struct {
	steps      []func(context.Context) error
	controlled []*detection // once the steps are done
}

func (s *Suite) planAudit(hearings []*hearing) (plan auditPlan, epoch int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	groups := map[*test][]*hearing{}
	for _, h := range hearings {
		switch d := h.detection; {
		case s.isWithdrawn(h):
			h.detection, h.verdict, h.missed, h.fromShared = nil, nil, false, false
		case d == nil:
		case s.isVoid(d):
			h.detection, h.verdict, h.fromShared = nil, nil, false
		case s.isProven(d):
			h.verdict = s.verdictOf(d)
		default:
			h.verdict = nil
			groups[s.witness(d)] = append(groups[s.witness(d)], h)
		}
	}
	lacking := map[*test]int{&s.binary: s.controlsOwed}
	s.controlsOwed = 0
	for _, witness := range append([]*test{&s.binary}, s.tests...) {
		if group := groups[witness]; group != nil {
			passTime := min(s.timeAlone(witness), s.whole.Cost.Wall/time.Duration(len(groups)))
			lacking[witness] = max(lacking[witness], s.planRepeats(&plan, group, s.passesOf(witness), passTime))
		}
	}
	s.planControls(&plan, lacking)
	return plan, s.epoch
}

// planRepeats adds the failures that one witness's detections lack, and returns how many passes they lack.
func (s *Suite) planRepeats(plan *auditPlan, group []*hearing, passes int, passTime time.Duration) (lacking int) {
	detections := make([]*detection, len(group))
	for i, h := range group {
		detections[i] = h.detection
	}
	goal := cheapestPasses(detections, passes, passTime)
	for _, h := range group {
		if failures := h.detection.failures + h.detection.needs(goal); failures > h.detection.failures {
			plan.steps = append(plan.steps, func(ctx context.Context) error { return s.repeat(ctx, h, failures) })
		}
	}
	plan.controlled = append(plan.controlled, detections...)
	// However often they passed before, the tests may have begun to fail for good, as when a service goes down.
	if slices.ContainsFunc(detections, func(d *detection) bool { return !d.controlled }) {
		return max(goal-passes, 1)
	}
	return goal - passes
}

// planControls adds runs without a mutant. A pass of the whole suite counts for every test, so it is used for as long
// as it is quicker than running each test that lacks one.
func (s *Suite) planControls(plan *auditPlan, lacking map[*test]int) {
	for round := 1; ; round++ {
		var tests []*test
		var apart time.Duration
		for _, t := range s.tests {
			if lacking[t] >= round {
				tests, apart = append(tests, t), apart+s.timeAlone(t)
			}
		}
		if lacking[&s.binary] >= round || tests != nil && apart >= s.whole.Cost.Wall {
			tests = []*test{nil}
		}
		if tests == nil || !s.binary.usable() {
			return
		}
		for _, t := range tests {
			plan.steps = append(plan.steps, func(ctx context.Context) error { return s.control(ctx, t) })
		}
	}
}

// timeAlone is for a witness, which has been probed. The caller holds s.mu.
func (s *Suite) timeAlone(witness *test) time.Duration {
	if witness == &s.binary {
		return s.whole.Cost.Wall
	}
	return witness.alone.value.Cost.Wall
}
