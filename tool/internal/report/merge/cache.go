package merge

import (
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// WithEvidence copies a verdict, with other evidence.
func WithEvidence(v *pb.Verdict, evidence uint64) *pb.Verdict {
	return &pb.Verdict{
		Status: v.Status, Killer: v.Killer, Tests: v.Tests, TestCount: v.TestCount, Reason: v.Reason, Infection: v.Infection,
		KillerSuffices: v.KillerSuffices, Compared: v.Compared, Parts: v.Parts, Evidence: evidence,
	}
}

// Cite gives a report its cache, and each verdict the evidence that its mutant's id has there, or none.
// Unlike the other functions here it changes its argument, but not the verdicts, which reports share.
func Cite(report *pb.Report, cache *pb.Cache, evidence map[string]uint64) {
	for _, file := range report.Files {
		for _, m := range file.Mutants {
			if id := evidence[m.Id]; id != m.Verdict.GetEvidence() {
				m.Verdict = WithEvidence(m.Verdict, id)
			}
		}
	}
	report.Cache = Caches(report.Files, cache)
}

// JoinCaches joins the caches of reports, the oldest first, as far as the files' verdicts rest on them.
func JoinCaches(files []*pb.File, reports ...*pb.Report) *pb.Cache {
	var caches []*pb.Cache
	for _, report := range reports {
		if cache := report.GetCache(); cache != nil {
			caches = append(caches, cache)
		}
	}
	if caches == nil {
		return nil
	}
	return Caches(files, caches...)
}

// Caches joins caches, the oldest first, and keeps only what the files' verdicts rest on.
func Caches(files []*pb.File, caches ...*pb.Cache) *pb.Cache {
	joined := &pb.Cache{Catalogues: map[string]uint64{}}
	bases, evidence := map[uint64]*pb.Basis{}, map[uint64]*pb.Evidence{}
	for _, cache := range caches {
		maps.Copy(joined.Catalogues, cache.Catalogues)
		for _, b := range cache.Bases {
			bases[b.Id] = b
		}
		for _, e := range cache.Evidence {
			evidence[e.Id] = e
		}
	}
	cited := map[uint64]bool{}
	for _, file := range files {
		for _, mutant := range file.Mutants {
			cited[mutant.GetVerdict().GetEvidence()] = true
		}
	}
	joined.Evidence = pick(evidence, cited)
	clear(cited)
	for _, e := range joined.Evidence {
		for _, id := range slices.Concat(e.Ran, e.Idle) {
			cited[id] = true
		}
	}
	joined.Bases = pick(bases, cited)
	return joined
}

func pick[T any](all map[uint64]*T, ids map[uint64]bool) (picked []*T) {
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if all[id] != nil {
			picked = append(picked, all[id])
		}
	}
	return picked
}
