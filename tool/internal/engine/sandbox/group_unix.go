//go:build unix

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// group is a test process and its descendants.
type group struct {
	pid int
	sampler
}

func startGroup(cmd *exec.Cmd, shared *os.File) (*group, error) {
	const firstExtra = 3
	if shared != nil {
		cmd.ExtraFiles = append(make([]*os.File, hook.BoardDescriptor-firstExtra), shared)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{pid: cmd.Process.Pid}, nil
}

func (g *group) end() {
	_ = syscall.Kill(-g.pid, syscall.SIGKILL) // most often they have all exited
}

// PeakMemory returns that of an exited process, or of the largest descendant that it waited for.
func PeakMemory(state *os.ProcessState) int64 {
	peak := int64(state.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // int32 on some platforms
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

var symlink = os.Symlink

// claim holds a lock in dir for as long as this process lives.
func claim(dir string) error {
	// The lock gets its name only once it is held, and a raw descriptor is never collected.
	name := filepath.Join(dir, "owner")
	fd, err := syscall.Open(name+".new", syscall.O_CREAT|syscall.O_RDWR|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	if syscall.Flock(fd, syscall.LOCK_EX) != nil {
		return syscall.Close(fd) // without locks, the folder never counts as abandoned
	}
	return os.Rename(name+".new", name)
}

func abandoned(dir string) bool {
	lock, err := os.OpenFile(filepath.Join(dir, "owner"), os.O_RDWR, 0)
	if err != nil {
		return false
	}
	defer lock.Close()
	return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}
