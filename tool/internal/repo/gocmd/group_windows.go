package gocmd

import (
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// runGroup runs cmd in a job object, so that the compilers and linkers that it starts end with it, and with mutcone.
func runGroup(cmd *exec.Cmd) error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(job) //nolint:errcheck // the job is over
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	stopped := false
	cmd.Cancel = func() error {
		stopped = true
		return windows.TerminateJobObject(job, 1)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process)) // it may have exited already
	})
	err = cmd.Wait()
	for start := time.Now(); stopped && activeProcesses(job) > 0 && time.Since(start) < time.Second; {
		time.Sleep(2 * time.Millisecond)
	}
	return err
}

func activeProcesses(job windows.Handle) uint32 {
	var accounting struct {
		_      [5]int64
		active uint32
		_      uint32
	}
	// A failed query leaves a zero, which ends the wait.
	_ = windows.QueryInformationJobObject(job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&accounting)), uint32(unsafe.Sizeof(accounting)), nil)
	return accounting.active
}

// A job object does not part its processes from the console.
func hasTerminal() bool { return false }
