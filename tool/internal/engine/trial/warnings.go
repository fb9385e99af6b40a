package trial

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
)

// A Warning is for the user. One of each Kind is enough for a run.
type Warning struct{ Kind, Text string }

// Warnings returns what a report cannot hold: what failing tests printed, and where the sandbox was opened or stepped in.
func (t *Tests) Warnings(suite *judge.Suite, round *judge.Round) (all []Warning) {
	if t.seen.Remote != nil {
		all = append(all, Warning{"network", fmt.Sprintf("The tests of %s reach %s without any mutant, so their mutants may use the network on the same ports.",
			t.Package, strings.Join(t.seen.Remote, ", "))})
	}
	if m, refused := round.Stopped(); m != nil {
		all = append(all, Warning{"refused", fmt.Sprintf("A mutant at %s:%d counts as detected, and with that mutant %s.", m.File.Path, m.Line, refused)})
	}
	failing := map[string][]string{} // by what their run printed
	for _, p := range suite.Problems() {
		if p.Kind == pb.Problem_FAILING {
			output := suite.Output(p.Test.Name)
			failing[output] = append(failing[output], cmp.Or(p.Test.Name, "The test binary"))
		}
	}
	for _, output := range slices.Sorted(maps.Keys(failing)) {
		heading := fmt.Sprintf("%s of %s failed without any mutant:", strings.Join(failing[output], ", "), t.Package)
		all = append(all, Warning{heading, heading + "\n" + output})
	}
	return all
}
