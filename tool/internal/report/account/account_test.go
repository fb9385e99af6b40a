package account

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// changed is the account of a file whose lines are all new, and whose third holds a string.
func changed(lines uint32) []*pb.ChangedLines {
	b := Book{}
	for n := range lines {
		b.Set("a.go", n+1, Fate{pb.ChangedLines_NO_MUTANT, Other})
	}
	b.Set("a.go", 3, Fate{pb.ChangedLines_NO_MUTANT, String})
	return b.Close()
}

// mutant spans some lines of the file that built makes.
func mutant(first, last uint32, status pb.Status) *pb.Mutant {
	return &pb.Mutant{Start: 2 * (first - 1), End: 2*last - 1, Line: first, Verdict: &pb.Verdict{Status: status, Reason: "noise"}}
}

func built(mutants ...*pb.Mutant) Run {
	none := func(string) string { return "" }
	return Run{
		Files:   []*pb.File{{Path: "a.go", Source: []byte(strings.Repeat("x\n", 20)), Mutants: mutants}},
		LeftOut: none, Unbuilt: none, Accepted: func(string) bool { return false },
	}
}

func outcomes(account []*pb.ChangedLines) string {
	b := Open(account)
	var all []string
	for n := range uint32(len(b)) {
		all = append(all, b[line{path: "a.go", number: n + 1}].Outcome.String())
	}
	return strings.Join(all, " ")
}

func TestSettle(t *testing.T) {
	unbuilt := built()
	unbuilt.Unbuilt = func(string) string { return "another platform" }
	accepted, excluded, narrowed := unbuilt, unbuilt, built(mutant(1, 1, pb.Status_KILLED))
	accepted.Accepted = func(string) bool { return true }
	excluded.LeftOut = func(string) string { return "a pattern" }
	narrowed.Narrowed = "--run"
	for name, c := range map[string]struct {
		run  Run
		want string
	}{
		"a span passes over a string": {built(mutant(2, 4, pb.Status_KILLED)), "NO_MUTANT MEASURED NO_MUTANT MEASURED"},
		"a mutant beside a string":    {built(mutant(3, 3, pb.Status_SURVIVED)), "NO_MUTANT NO_MUTANT MEASURED NO_MUTANT"},
		"ignored only if all are": {
			built(mutant(1, 1, pb.Status_IGNORED), mutant(2, 2, pb.Status_NOT_COVERED), mutant(2, 2, pb.Status_IGNORED)),
			"IGNORED MEASURED NO_MUTANT NO_MUTANT",
		},
		"not built": {unbuilt, "NOT_BUILT NOT_BUILT NOT_BUILT NOT_BUILT"},
		"accepted":  {accepted, "LEFT_OUT LEFT_OUT LEFT_OUT LEFT_OUT"},
		"left out":  {excluded, "LEFT_OUT LEFT_OUT LEFT_OUT LEFT_OUT"},
		"narrowed":  {narrowed, "MEASURED LEFT_OUT LEFT_OUT LEFT_OUT"},
	} {
		if got := outcomes(Settle(changed(4), c.run)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestShardsJoinToTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	statuses := []pb.Status{pb.Status_KILLED, pb.Status_SURVIVED, pb.Status_IGNORED}
	for round := range 100 {
		var shares [3][]*pb.Mutant
		for range 8 {
			first, shard := 1+random.Uint32N(16), random.IntN(len(shares))
			shares[shard] = append(shares[shard], mutant(first, first+random.Uint32N(3), statuses[random.IntN(len(statuses))]))
		}
		var accounts [][]*pb.ChangedLines
		for _, share := range shares {
			accounts = append(accounts, Settle(changed(20), built(share...)))
		}
		got, want := Join(accounts...), Settle(changed(20), built(slices.Concat(shares[:]...)...))
		if !proto.Equal(&pb.Diff{Account: got}, &pb.Diff{Account: want}) {
			t.Fatalf("round %d: got %v, want %v", round, got, want)
		}
	}
}
