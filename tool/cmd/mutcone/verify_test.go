package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// One mutant each is killed by its own package, by a dependant, by a test that builds it, and by nothing; and one is not covered.
const verifiable = `
-- go.mod --
module example.com/m
-- a/a.go --
package a
func Own() bool { return true }
func Imported() bool { return true }
func Built() bool { return true }
func Loose() bool { return true }
func Unused() bool { return true }
-- a/a_test.go --
package a
import "testing"
func TestA(t *testing.T) { if Loose(); !Own() { t.Fail() } }
-- b/b_test.go --
package b
import ("testing"; "example.com/m/a")
func TestB(t *testing.T) { if !a.Imported() { t.Fail() } }
-- cmd/main.go --
package main
import "example.com/m/a"
func main() { print(a.Built()) }
-- c/c_test.go --
package c
import ("os/exec"; "testing")
func TestC(t *testing.T) { if out, _ := exec.Command("go", "run", "../cmd").CombinedOutput(); string(out) != "true" { t.Fail() } }
`

func TestVerifyFindsPlantedVerdicts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(verifiable)))
	if err := errors.Join(err, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	expect := func(args string, code int, want string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "mutcone", strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), want) {
			t.Fatalf("%s: want exit %d and %q, got %v:\n%s", args, code, want, cmd.ProcessState, out)
		}
	}
	expect("run ./a", 0, "(3 killed, 1 survived, 1 not covered;")
	expect("verify", 0, "0 disagree, 0 go either way")

	reports := store.Dir(filepath.Join(dir, ".mutcone", "reports"))
	report, err := reports.Latest()
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range report.Files[0].Mutants {
		wrong := &pb.Verdict{Status: pb.Status_KILLED, Killer: &pb.Test{Package: "example.com/m/a", Name: "TestA"}}
		if merge.Detected(m.Verdict) {
			wrong = &pb.Verdict{Status: pb.Status_NOT_COVERED}
		}
		m.Verdict = wrong
	}
	if err := store.WriteFile(reports.Path(), report); err != nil {
		t.Fatal(err)
	}
	expect("verify", 3, "5 disagree, 0 go either way")
}
