package action

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// However they are split, the shards judge each open mutant once, and none that an earlier result detected.
func TestShardsShareTheOpenMutants(t *testing.T) {
	earlier := filepath.Join(t.TempDir(), "earlier")
	if err := write(earlier, &pb.Result{Verdicts: map[string]*pb.Verdict{
		"0": {Status: pb.Status_KILLED}, "1": {Status: pb.Status_TIMEOUT}, "2": {Status: pb.Status_SURVIVED}, "3": {Status: pb.Status_FLAKY},
	}}); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ mutants, shards, busy int }{{10, 1, 1}, {10, 4, 1}, {66, 4, 2}, {500, 7, 7}} {
		file := &pb.File{Mutants: []*pb.Mutant{{Id: "ignored"}}}
		for i := range c.mutants {
			file.Mutants = append(file.Mutants, &pb.Mutant{Id: fmt.Sprint(i), Switch: &pb.Switch{}})
		}
		judged, busy := map[string]int{}, 0
		for shard := range c.shards {
			mutants, err := Run{Earlier: []string{earlier}, Shard: shard, Shards: c.shards}.share([]*pb.Catalogue{{Files: []*pb.File{file}}})
			if err != nil {
				t.Fatal(err)
			}
			busy += min(len(mutants), 1)
			for id := range mutants {
				judged[id]++
			}
		}
		for i := 2; i < c.mutants; i++ {
			if n := judged[fmt.Sprint(i)]; n != 1 {
				t.Errorf("%+v: mutant %d is judged %d times", c, i, n)
			}
		}
		if len(judged) != c.mutants-2 || busy != c.busy {
			t.Errorf("%+v: %d shards judge %d mutants", c, busy, len(judged))
		}
	}
}

// Without a sandbox, an action's inputs are links into the checkout.
func TestTreeShieldsTheCheckout(t *testing.T) {
	checkout, root := t.TempDir(), t.TempDir()
	original := filepath.Join(checkout, "golden")
	if err := os.WriteFile(original, []byte("kept"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.Symlink(checkout, "data"); err != nil {
		t.Skip("no symbolic links:", err)
	}
	test := Test{Dir: "main/p", Files: map[string]string{"main/data": "data", "main/file": "data/golden"}}
	if err := test.lay(root); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"main/data/golden", "main/file"} {
		if got, err := os.ReadFile(filepath.Join(root, name)); string(got) != "kept" {
			t.Errorf("%s holds %q: %v", name, got, err)
		}
		if err := os.WriteFile(filepath.Join(root, name), []byte("spoilt"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(original); string(got) != "kept" {
		t.Errorf("the checkout holds %q", got)
	}
}
