package judge

import (
	"slices"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

func TestWhereAMutantStops(t *testing.T) {
	const changes, same = hook.Reached | hook.Differs, hook.Reached
	for name, tc := range map[string]struct {
		credits []hook.Credit
		seen    uint32
		want    []int
	}{
		"only where it changes a value": {[]hook.Credit{{Test: 1, Bits: same}, {Test: 2, Bits: changes}}, changes, []int{1}},
		"in order, and once each":       {[]hook.Credit{{Test: 3, Bits: changes}, {Test: 1, Bits: changes}, {Test: 3, Bits: changes}}, changes, []int{0, 2}},
		"before the tests":              {[]hook.Credit{{Test: 0, Bits: changes}, {Test: 1, Bits: changes}}, changes, []int{-1}},
		"anywhere after a panic":        {[]hook.Credit{{Test: 1, Bits: same}, {Test: 2, Bits: same}}, ^uint32(0), []int{0, 1}},
	} {
		probe := &Outcome{Tests: []string{"TestA", "TestB", "TestC"}, RanBy: map[uint32][]hook.Credit{0: tc.credits}, Seen: Sighting{{0, tc.seen, 1}}}
		if got := routeOf(probe).stopsOf(newScript(1).mutants[0]); !slices.Equal(got, tc.want) {
			t.Errorf("%s: got %v, want %v", name, got, tc.want)
		}
	}
}
