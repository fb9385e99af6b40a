//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

// While WAIT is set, package b's test creates that file and waits for as long as it exists.
const resumable = `
-- go.mod --
module example.com/m
-- a/a.go --
package a
func A() bool { return true }
-- a/a_test.go --
package a
import "testing"
func TestA(t *testing.T) { if !A() { t.Fail() } }
-- b/b.go --
package b
func B() bool { return true }
-- b/b_test.go --
package b
import ("os"; "testing"; "time")
func TestB(t *testing.T) {
	for err := os.WriteFile(os.Getenv("WAIT"), nil, 0o600); err == nil; _, err = os.Stat(os.Getenv("WAIT")) {
		time.Sleep(10 * time.Millisecond)
	}
	B()
}
`

func TestResume(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir, temp := t.TempDir(), t.TempDir()
			waiting := filepath.Join(t.TempDir(), "waiting")
			files, err := txtar.FS(txtar.Parse([]byte(resumable)))
			if err := errors.Join(err, os.CopyFS(dir, files)); err != nil {
				t.Fatal(err)
			}
			command := func(wait string, args ...string) *exec.Cmd {
				cmd := exec.CommandContext(t.Context(), "mutcone", args...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off", "TMPDIR="+temp, "WAIT="+wait, "MUTCONE_RUN_WRITABLE="+filepath.Dir(waiting))
				return cmd
			}
			first := command(waiting, "run", "-p", "1")
			if err := first.Start(); err != nil {
				t.Fatal(err)
			}
			for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
				if _, err := os.Stat(waiting); err == nil {
					break
				} else if time.Now().After(deadline) {
					t.Fatal("the test of b never started")
				}
			}
			if err := first.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(first.Wait(), os.Remove(waiting)); first.ProcessState.ExitCode() != code {
				t.Errorf("got %v, want exit %d", err, code)
			}
			for _, step := range [][2]string{
				{"report view --threshold-total 0", "(1 killed, 0 survived; stopped early)\nmutcone: gate failed"},
				{"run", "(1 killed, 1 survived; 1 cached, 1 tested)"},
			} {
				if out, _ := command("", strings.Fields(step[0])...).CombinedOutput(); !strings.Contains(string(out), step[1]) {
					t.Errorf("%s: want %s in\n%s", step[0], step[1], out)
				}
			}
			if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
				t.Error("left in the temp folder:", left, err)
			}
		})
	}
}
