//go:build unix

package gocmd

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// stubborn starts a child that ignores interrupts and holds its standard output for a minute.
const stubborn = `(trap "" INT; echo started; exec sleep 60) & wait`

// checkEnds calls end once the child has started, and checks that the child then lets go of the pipe.
func checkEnds(t *testing.T, start func(stdout *os.File), end func()) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	start(w)
	if _, err := bufio.NewReader(r).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	end()
	_, _ = w.Close(), r.SetReadDeadline(time.Now().Add(30*time.Second))
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("the child lives on: %v", err)
	}
}

func TestChildrenEndWithTheContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cmd, done := exec.CommandContext(ctx, "sh", "-c", stubborn), make(chan error)
	checkEnds(t, func(stdout *os.File) {
		cmd.Stdout = stdout
		go func() { done <- Run(cmd) }()
	}, func() { cancel(); <-done })
}

func TestChildrenEndWhenMutconeIsKilled(t *testing.T) {
	if os.Getenv("BE_MUTCONE") != "" {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", stubborn)
		cmd.Stdout = os.Stdout
		t.Fatal(Run(cmd))
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	checkEnds(t, func(stdout *os.File) {
		parent.Env, parent.Stdout = append(os.Environ(), "BE_MUTCONE=1"), stdout
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
	}, func() { _, _ = parent.Process.Kill(), parent.Wait() })
}
