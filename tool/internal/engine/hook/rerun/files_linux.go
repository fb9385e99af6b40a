//go:build go1.21

package rerun

import (
	"bytes"
	"flag"
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

// An openFile is a descriptor that the tests hold, with all that changes when they use it.
type openFile struct {
	descriptor   int
	inode        uint64
	size, offset int64
	modified     syscall.Timespec
	unread       int32
	socket       bool // whose use need not show
}

func readFile(descriptor int) openFile {
	// A call that fails gives the same each time.
	var st syscall.Stat_t
	_ = syscall.Fstat(descriptor, &st)
	f := openFile{descriptor: descriptor, inode: st.Ino, socket: st.Mode&syscall.S_IFMT == syscall.S_IFSOCK}
	if st.Mode&syscall.S_IFMT != syscall.S_IFCHR {
		f.size, f.modified = st.Size, st.Mtim
		f.offset, _ = syscall.Seek(descriptor, 0, 1)
		_, _, _ = syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(descriptor), syscall.TIOCINQ, uintptr(unsafe.Pointer(&f.unread)))
	}
	return f
}

// openFiles leaves out what the process was given, and the log that package testing keeps.
func openFiles() (files []openFile) {
	var log syscall.Stat_t
	_ = syscall.Stat(flag.Lookup("test.testlogfile").Value.String(), &log) // there may be none
	entries, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return []openFile{{socket: true}}
	}
	for _, e := range entries {
		descriptor, _ := strconv.Atoi(e.Name())
		flags, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(descriptor), syscall.F_GETFD, 0)
		if f := readFile(descriptor); errno == 0 && flags&syscall.FD_CLOEXEC != 0 && descriptor != hook.SessionDescriptor && f.inode != log.Ino {
			files = append(files, f)
		}
	}
	return files
}

func anyUsed(files []openFile) bool {
	for _, f := range files {
		if f.socket || readFile(f.descriptor) != f {
			return true
		}
	}
	return false
}

func freeDescriptor() int {
	descriptor, _ := syscall.Dup(hook.SessionDescriptor) // it is -1 if none is free
	_ = syscall.Close(descriptor)
	return descriptor
}

// anyLocked looks at the descriptors from one number up to another.
func anyLocked(from, to int) bool {
	for descriptor := from; descriptor < to; descriptor++ {
		details, _ := os.ReadFile("/proc/self/fdinfo/" + strconv.Itoa(descriptor)) // it may have been closed since
		if bytes.Contains(details, []byte("\nlock:")) {
			return true
		}
	}
	return false
}
