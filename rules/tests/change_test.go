package tests

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// testChange holds a build system's account of a change, and its lost kills, against those of mutcone run.
func (w *workspace) testChange(command, program string) {
	reports := []string{"--program", program, "-o", w.TempDir()}
	diff := append(slices.Clone(reports), "--diff=main")
	change := func() {
		w.edit("money/money_test.go", "t.Errorf", "t.Logf")
		w.edit("discount/discount.go", "subtotal >= 10000", "subtotal > 9999")
		w.write("discount/discount.go", w.read("discount/discount.go")+"\nconst limit = 1\n\nfunc unused(s string) {\n\t_ = s\n}\n")
		w.write("cart/cart_plan9.go", "package cart\n\nvar x = 1\n")
	}
	change()
	w.expect(w.run("mutcone", append([]string{command}, diff...)...), 0,
		"shop/money/money_test.go: not compared with the base", "there is no stored report of the merge base")

	w.revert()
	w.report(command, reports...)
	w.must("mutcone", append([]string{"report", "merge"}, reports[2:]...)...)
	change()
	got, want := w.report(command, diff...), w.report("run", "--diff=main", "--no-cache")
	w.sameAsGo(got, "--diff=main")
	if !proto.Equal(&pb.Diff{Account: got.Diff.Account}, &pb.Diff{Account: want.Diff.Account}) {
		w.Errorf("the account is\n%v\nbut with the go command\n%v", got.Diff.Account, want.Diff.Account)
	}
	if text := got.String(); !strings.Contains(text, "base_killer") || !strings.Contains(text, "coverage-probe") {
		w.Errorf("want a lost kill and a probe in %v", verdicts(got))
	}
}
