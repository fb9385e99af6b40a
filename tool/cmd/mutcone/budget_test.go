package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

// slowProject has a hundred survivors, each of which costs a run of a test that sleeps.
func slowProject() gittest.Files {
	code, calls := "package m\n", ""
	for i := range 100 {
		code, calls = code+fmt.Sprintf("\nfunc F%d() bool { return true }\n", i), calls+fmt.Sprintf("F%d(); ", i)
	}
	return gittest.Files{
		"go.mod": "module m\n\ngo 1.22\n", "m.go": code,
		"m_test.go": `package m; import ("testing"; "time"); func TestAll(t *testing.T) { ` + calls + `time.Sleep(700 * time.Millisecond) }`,
	}
}

func TestABudgetReportsAFairStartAndGoesOn(t *testing.T) {
	t.Parallel()
	files := slowProject()
	repo := gittest.New(t, files)
	repo.Write(gittest.Files{"m.go": strings.Replace(files["m.go"], "F7() bool { return true", "F7() bool { return false", 1)})
	run := func(args ...string) (*pb.Report, []*pb.Mutant, int) {
		cmd := exec.CommandContext(t.Context(), "mutcone", append([]string{"run", "--format=json", "-p1", "--mutators=boolean"}, args...)...)
		cmd.Dir = repo.Root
		out, _ := cmd.Output()
		report := &pb.Report{}
		if err := protojson.Unmarshal(out, report); err != nil {
			t.Fatal(args, err)
		}
		return report, append(report.Files, &pb.File{})[0].Mutants, cmd.ProcessState.ExitCode()
	}
	if report, _, exit := run("--budget=1ms"); exit != exitFailure || report.Sample.GetTested() != 0 {
		t.Errorf("with no time: exit %d, %v", exit, report)
	}
	if _, _, exit := run("--budget=1ms", "--threshold-total=0"); exit != exitCheck {
		t.Errorf("with no time and a gate: exit %d", exit)
	}

	_, order, _ := run("--estimate")
	slices.SortFunc(order, func(a, b *pb.Mutant) int {
		first := func(m *pb.Mutant) string { return fmt.Sprint(m.Function != "F7", m.Id) }
		return strings.Compare(first(a), first(b))
	})
	// A busy machine gets less done in a budget, so the runs go on until two have added to the sample.
	tested, grew := 0, 0
	for try := 0; grew < 2 && try < 10; try++ {
		report, mutants, exit := run(fmt.Sprintf("--budget=%ds", 6+2*try), "--threshold-max-survivors=0")
		if n := int(report.Sample.GetTested()); exit != exitCheck || n < tested && n > 0 || n != len(mutants) || n > 0 && report.Sample.Of != 100 {
			t.Fatalf("exit %d with %d mutants and %v, after %d", exit, len(mutants), report.Sample, tested)
		}
		for _, m := range mutants {
			if !slices.ContainsFunc(order[:len(mutants)], func(o *pb.Mutant) bool { return o.Id == m.Id }) {
				t.Fatalf("%s is not among the first %d", m.Function, len(mutants))
			}
		}
		if len(mutants) > tested {
			tested, grew = len(mutants), grew+1
		}
	}
	if grew < 2 {
		t.Error("the second run did not go on from the first")
	}
}
