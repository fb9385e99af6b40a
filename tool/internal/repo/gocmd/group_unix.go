//go:build unix

package gocmd

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// runGroup runs cmd in a process group of its own, so that the compilers and linkers that it starts can be ended with it.
func runGroup(cmd *exec.Cmd) error {
	// The group's first process waits for the end of a pipe, which comes only if mutcone is killed, and then kills the group.
	keeper := exec.Command("/bin/sh", "-c", `trap "" INT; read -r _; kill -s KILL 0`)
	keeper.SysProcAttr, cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}, &syscall.SysProcAttr{Setpgid: true}
	dismiss := func() {}
	if _, err := keeper.StdinPipe(); err == nil && keeper.Start() == nil { // an image may have no shell
		cmd.SysProcAttr.Pgid = keeper.Process.Pid
		dismiss = func() { _, _ = keeper.Process.Kill(), keeper.Wait() }
	}
	stopped := 0 // the group, once its context has ended
	cmd.Cancel = func() error {
		if stopped = cmd.SysProcAttr.Pgid; stopped == 0 {
			stopped = cmd.Process.Pid
		}
		return syscall.Kill(-stopped, syscall.SIGINT) // which lets go test remove its temporary files
	}
	err := cmd.Run()
	if stopped == 0 {
		dismiss()
		return err
	}
	_ = syscall.Kill(-stopped, syscall.SIGKILL) // most often they have all exited
	dismiss()
	// The wait is limited because a dead process stays in its group for ever where nothing collects orphans.
	for start := time.Now(); syscall.Kill(-stopped, 0) == nil && time.Since(start) < time.Second; {
		time.Sleep(2 * time.Millisecond)
	}
	return err
}

func hasTerminal() bool {
	terminal, err := os.Open("/dev/tty")
	return err == nil && terminal.Close() == nil
}
