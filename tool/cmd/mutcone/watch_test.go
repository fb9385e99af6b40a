package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

func TestWatchRunsAgainAfterASave(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"go.mod": "module m\n\ngo 1.22\n", "m.go": "package m\n"})
	cmd := exec.CommandContext(t.Context(), "mutcone", "run", "--watch")
	output, err := cmd.StdoutPipe()
	if cmd.Dir, cmd.Stderr = repo.Root, cmd.Stdout; err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	expect := func(want string) {
		t.Helper()
		var seen string
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Watching") {
			seen += lines.Text() + "\n"
		}
		if !strings.Contains(seen, want) {
			t.Fatalf("no %q in\n%s", want, seen)
		}
	}
	save := func(code string) {
		t.Helper()
		if err := errors.Join(os.WriteFile(repo.Root+"/.git/next", []byte(code), 0o600), os.Rename(repo.Root+"/.git/next", repo.Root+"/m.go")); err != nil {
			t.Fatal(err)
		}
	}
	expect("no mutations; changed lines since HEAD")
	save("package m\n\nfunc F() bool { return undefined }\n")
	expect("does not build")
	save("package m\n\nfunc F() bool { return true }\n")
	expect("not covered: 1 mutant in F")
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Skip("this system cannot send an interrupt")
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Error(cmd.ProcessState)
	}
}
