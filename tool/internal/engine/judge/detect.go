package judge

import (
	"context"
	"slices"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// A hearing is one mutant before one suite. With neither a detection nor a miss it is open.
type hearing struct {
	*Mutant
	detection *detection
	missed    bool
	doubtful  bool        // the switches may have decided, so a plain build should
	verdict   *pb.Verdict // once it is final

	wasShared  bool // it has had its turn in a shared process
	fromShared bool // and its detection or its miss comes from there
	slow       bool // it went past the brief limits there
}

// A detection is a failure of the suite with a mutant, and the evidence so far that the mutant is its cause.
type detection struct {
	killer  *test // the binary, if the output names no test
	outcome *Outcome
	epoch   int
	// The failure is repeated with the killer alone where that works, since that is quicker.
	alone         bool
	shownAlone    bool // and it did fail so
	failures      int
	suiteFailures int           // those of failures that were of the whole suite
	repeatTime    time.Duration // what another failure would cost
	racing        bool
	controlled    bool // the tests have passed without the mutant since
	provenShared  bool // a shared process has given it all the repeats and controls that it needs
}

// hear runs the suite against a mutant, unless the probes show that it changes nothing.
func (s *Suite) hear(ctx context.Context, h *hearing) error {
	// A coverage probe asks no more than that. No report shows this verdict.
	if !s.plain && h.Switch.GetOnlyReach() && s.whole.Seen.reaches(h.Mutant) && s.healthOf(&s.binary).usable() {
		h.verdict = &pb.Verdict{Status: pb.Status_KILLED, Killer: s.name(&s.binary)}
		return nil
	}
	if !s.plain && !s.whole.Seen.infects(h.Mutant) {
		steady := !s.whole.Seen.reaches(h.Mutant) || !s.healthOf(&s.binary).usable()
		if !steady {
			var err error
			if steady, err = s.isSteady(ctx); err != nil {
				return err
			}
		}
		if h.missed = steady; steady {
			return nil
		}
	}
	for h.detection == nil && !h.missed && h.verdict == nil {
		if !s.healthOf(&s.binary).usable() {
			h.missed = true
		} else if err := s.challenge(ctx, h); err != nil {
			return err
		}
	}
	if h.detection == nil || h.detection.provenShared {
		return nil
	}
	failures := fewestFailures
	if d := h.detection; d.alone && d.outcome.Hang == "" {
		failures = max(failures, d.failures+1) // a crash has been repeated already, but not by its test alone
	}
	return s.repeat(ctx, h, failures)
}

// challenge runs the whole suite against a mutant. It leaves the hearing open if the suite failed for another reason.
func (s *Suite) challenge(ctx context.Context, h *hearing) error {
	o, epoch, failures, err := s.runSuite(ctx, h)
	switch {
	case err != nil:
		return err
	case o.Rejected != "":
		h.verdict = rejected(h.Mutant, o.Rejected)
	case o.Passed:
		if h.missed = true; failures > 0 {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.namelessFailure = true
		}
	case !o.Reached:
		return s.diagnose(ctx, o, epoch, false)
	default:
		h.detection, err = s.detected(ctx, o, epoch, failures)
		h.doubtful = o.Hang == EndlessComputation && o.Cost.Ticks > manyTicks
	}
	return err
}

// runSuite returns an outcome that is a pass, or names its test if it can, and how many runs failed on the way to it.
func (s *Suite) runSuite(ctx context.Context, h *hearing) (o *Outcome, epoch, failures int, err error) {
	trial := Trial{Mutant: h.Mutant, Verbose: h.slow, Limit: Limit{Brief: !h.slow}}
	for {
		if o, epoch, err = s.run(ctx, trial); err != nil || o.Rejected != "" {
			return o, epoch, 0, err
		}
		switch {
		case o.Passed:
			return o, epoch, failures, nil
		case !trial.Verbose && (o.Hang != "" || len(o.Failed) == 0):
			trial.Verbose, trial.Limit.Brief = true, false
			failures++
		default:
			return o, epoch, failures + 1, nil
		}
	}
}

func rejected(m *Mutant, message string) *pb.Verdict {
	if m.Switch == nil { // only constants have none, and a type checker cannot foresee all their uses
		return &pb.Verdict{Status: pb.Status_IGNORED, Reason: "the compiler rejects the changed constant"}
	}
	return &pb.Verdict{Status: pb.Status_ERROR, Reason: "the mutant does not compile: " + message}
}

func (s *Suite) detected(ctx context.Context, o *Outcome, epoch, failures int) (*detection, error) {
	d := &detection{outcome: o, epoch: epoch, failures: failures, suiteFailures: failures, repeatTime: o.Cost.Wall}
	s.mu.Lock()
	d.killer = append(s.culprits(o), &s.binary)[0]
	s.mu.Unlock()
	seen := s.whole.Seen
	if d.killer != &s.binary && !s.Indivisible && !o.Hang.isCertain() {
		probe, err := s.probeAlone(ctx, d.killer)
		if err != nil {
			return nil, err
		}
		if d.alone = probe.Passed && !s.healthOf(d.killer).failsAlone; d.alone {
			seen = probe.Seen
		}
	}
	d.racing = o.Hang == "" && slices.ContainsFunc(s.Racing, seen.reaches)
	return d, nil
}

// repeat runs the mutant until it has failed so many times. If the whole suite passes once, the mutant has survived.
func (s *Suite) repeat(ctx context.Context, h *hearing, failures int) error {
	for d := h.detection; d.failures < failures && !d.outcome.Hang.isCertain(); {
		trial := Trial{Mutant: h.Mutant}
		if d.alone {
			trial.Only = []string{d.killer.name}
		}
		o, _, err := s.run(ctx, trial)
		if err != nil {
			return err
		}
		if !o.Passed && o.Reached {
			if d.failures, d.repeatTime, d.shownAlone = d.failures+1, o.Cost.Wall, d.alone; !d.alone {
				d.suiteFailures++
			}
			continue
		}
		h.doubtful = h.doubtful || d.racing
		if d.alone { // it may trip over what an earlier test leaves behind
			d.alone, d.shownAlone, d.failures, d.repeatTime = false, false, d.suiteFailures, d.outcome.Cost.Wall
			continue
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.record(d.killer, failedOnce, o)
		s.record(&s.binary, failedOnce, o)
		h.detection, h.missed = nil, o.Passed // after a failure that came before the mutant ran, it is heard afresh
		return nil
	}
	return nil
}

func (s *Suite) verdictOf(d *detection) *pb.Verdict {
	v := &pb.Verdict{Status: pb.Status_KILLED, Killer: s.name(d.killer), KillerSuffices: d.shownAlone && d.outcome.Hang == ""}
	if d.outcome.Hang != "" {
		v.Status, v.Reason = pb.Status_TIMEOUT, string(d.outcome.Hang)
	}
	return v
}
