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

// startGroup hands the process a locked descriptor of the shared file. The lock lasts while any descendant has it.
func startGroup(cmd *exec.Cmd, sharedPath string, session *os.File) (*group, error) {
	shared, err := os.OpenFile(sharedPath, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	_ = syscall.Flock(int(shared.Fd()), syscall.LOCK_SH) // without locks, strays are ended when the run is
	const firstExtra = 3
	cmd.ExtraFiles = append(make([]*os.File, hook.BoardDescriptor-firstExtra), shared)
	cmd.ExtraFiles[hook.SessionDescriptor-firstExtra] = session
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

// isShared reports whether a process holds a lock on a file.
func isShared(path string) bool {
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer syscall.Close(fd)
	defer syscall.Flock(fd, syscall.LOCK_UN) //nolint:errcheck // a process that is starting may have a copy of the descriptor
	return syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK
}

// lockFolder holds a lock in dir until unlock is called or this process dies.
func lockFolder(dir string) (unlock func(), err error) {
	name := filepath.Join(dir, "owner")
	lock, err := os.Create(name + ".new") // it gets its name only once it is held
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) == nil { // without locks, the folder never counts as abandoned
		err = os.Rename(name+".new", name)
	}
	return func() { _ = lock.Close() }, err
}

// abandoned takes only this user's folders, since a folder lists other paths to remove.
func abandoned(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && !isShared(filepath.Join(dir, "owner"))
}
