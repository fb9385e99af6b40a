package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object, which holds a test process and its descendants.
type group struct{ job windows.Handle }

func startGroup(cmd *exec.Cmd, _ string, _ *os.File) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		g.end()
		return nil, err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process)) // it may have exited already
	})
	return g, nil
}

func (g *group) end() { _ = windows.CloseHandle(g.job) }

func (g *group) sample() Sample {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	var times struct {
		user, kernel int64 // in units of 100 ns
		_            [20]byte
		processes    uint32 // that it has ever held
		_            [8]byte
	}
	// A failed query leaves zeros, which exceed no limit.
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)), nil)
	_ = windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&times)), uint32(unsafe.Sizeof(times)), nil)
	return Sample{CPU: time.Duration(times.user+times.kernel) * 100, Memory: int64(limits.PeakProcessMemoryUsed), Builds: times.processes > 1}
}

// PeakMemory is left to the samples.
func PeakMemory(*os.ProcessState) int64 { return 0 }

// SocketPair is needed only with the monitor.
func SocketPair() (ours, theirs *os.File, err error) { return nil, nil, errors.ErrUnsupported }

// isShared has nothing to find: no process leaves its job object.
func isShared(string) bool { return false }

// Abandoned folders are left to the system's own clean-up.
func lockFolder(string) (unlock func(), err error) { return func() {}, nil }
func abandoned(string) bool                        { return false }
