package finding

import (
	"bytes"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// isIn reports whether all the changed lines of a mutant are old code. Adapted lines count only if no test runs them:
// a survivor there shows that the tests run the new call or argument, and do not check it.
func (s *site) isIn(old *pb.OldCode, changed []*pb.LineRange) bool {
	if old == nil {
		return false
	}
	isOld := func(line uint32) bool {
		return holds(old.Moved, line) || s.status() == pb.Status_NOT_COVERED && holds(old.Adapted, line)
	}
	last := uint32(1 + bytes.Count(s.source[:s.End], []byte("\n"))) //nolint:gosec // line numbers fit
	for line := s.Line + 1; line <= last; line++ {
		if holds(changed, line) && !isOld(line) {
			return false
		}
	}
	return isOld(s.Line)
}

func holds(ranges []*pb.LineRange, line uint32) bool {
	return slices.ContainsFunc(ranges, func(r *pb.LineRange) bool { return r.First <= line && line <= r.Last })
}

// rank returns the lead and the kind of a gap. Old code leads only if nothing that matters in the gap is new.
func rank(gap []*site) (*site, Kind) {
	for _, s := range gap {
		if s.kind == MissingCase && s.isBesideShortCut(gap) {
			s.kind = ShortCut
		}
	}
	lead := leadOf(gap)
	if !lead.old || lead.kind <= LostKill || lead.kind.IsMinor() {
		return lead, lead.kind
	}
	added := slices.DeleteFunc(slices.Clone(gap), func(s *site) bool { return s.old || s.kind.IsMinor() })
	if len(added) == 0 {
		return lead, OldCode
	}
	lead = leadOf(added)
	return lead, lead.kind
}
