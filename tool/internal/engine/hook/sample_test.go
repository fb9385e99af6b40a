package hook

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestASampleHoldsTheClosestPairsInAnyOrder(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sample Sample
		var all []Pair
		for range random.IntN(12) {
			p := Pair{float64(random.IntN(5) - 2), float64(random.IntN(3))}
			sample.add(Signed, p)
			all = append(all, p)
		}
		slices.SortFunc(all, func(a, b Pair) int {
			return cmp.Or(cmp.Compare(math.Abs(a.Left-a.Right), math.Abs(b.Left-b.Right)), cmp.Compare(a.Left, b.Left), cmp.Compare(a.Right, b.Right))
		})
		all = slices.Compact(all)
		if !slices.Equal(sample.Pairs[:sample.Count], all[:min(len(all), SamplePairs)]) || (sample.More != 0) != (len(all) > SamplePairs) {
			t.Fatalf("seed %d: %v of %v", seed, sample, all)
		}
	}
}

func TestNumbersThatCannotBeShownExactlyAreLeftOut(t *testing.T) {
	var sample Sample
	for _, v := range []float64{math.NaN(), math.Inf(-1), asNumber(Unsigned, uint64(math.MaxUint64))} {
		sample.add(Float, Pair{v, 0})
	}
	if sample.Count != 0 || sample.More == 0 {
		t.Error(sample)
	}
}

func TestOperandsAreReadByTheirKind(t *testing.T) {
	got := []float64{
		asNumber(Signed|Less, int8(-3)), asNumber(Signed, int64(-4)), asNumber(Unsigned, uint16(65535)), asNumber(Signed, int32(-5)),
		asNumber(Float, float32(0.5)), asNumber(Float, 1.25), asNumber(Text, "four"),
	}
	if want := []float64{-3, -4, 65535, -5, 0.5, 1.25, 4}; !slices.Equal(got, want) {
		t.Error(got)
	}
}
