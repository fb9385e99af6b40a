package sandbox

import (
	"maps"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A watch says which uses of a system call go to the monitor, and how it answers them.
type watch struct {
	// unless holds BPF instructions that let harmless uses through by themselves. The monitor gets the rest.
	unless []unix.SockFilter
	answer func(r *request) unix.Errno // 0 lets the call go ahead
}

var architecture = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// loadArgument loads the low half of an argument from struct seccomp_data.
func loadArgument(i int) unix.SockFilter { return load(16 + 8*uint32(i)) }

// jump skips so many instructions if the loaded value passes the test, and so many if not.
func jump(test uint16, value uint32, yes, no int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(yes), Jf: uint8(no)}
}

func end(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// allowIfNone lets a call through if an argument has none of these bits.
func allowIfNone(argument int, bits uint32) []unix.SockFilter {
	return []unix.SockFilter{loadArgument(argument), jump(unix.BPF_JSET, bits, 1, 0), end(unix.SECCOMP_RET_ALLOW)}
}

// allowIfNull lets a call through if a pointer is null.
func allowIfNull(argument int) []unix.SockFilter {
	high := loadArgument(argument)
	high.K += 4
	return append([]unix.SockFilter{high, jump(unix.BPF_JSET, math.MaxUint32, 3, 0)}, allowIfNone(argument, math.MaxUint32)...)
}

// allowIfOneOf lets a call through if an argument has one of these values.
func allowIfOneOf(argument int, values ...uint32) []unix.SockFilter {
	program := []unix.SockFilter{loadArgument(argument)}
	for _, value := range values {
		program = append(program, jump(unix.BPF_JEQ, value, 0, 1), end(unix.SECCOMP_RET_ALLOW))
	}
	return program
}

func compile(watches map[uint32]watch) []unix.SockFilter {
	const number, arch = 0, 4 // offsets in struct seccomp_data
	program := []unix.SockFilter{
		load(arch), jump(unix.BPF_JEQ, architecture, 1, 0), end(unix.SECCOMP_RET_ALLOW),
		// io_uring would do it all out of sight. Programs cope without it, since containers forbid it too.
		load(number), jump(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, 0, 1), end(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)),
	}
	for _, call := range slices.Sorted(maps.Keys(watches)) {
		unless := watches[call].unless
		program = append(program, jump(unix.BPF_JEQ, call, 0, len(unless)+1))
		program = append(append(program, unless...), end(unix.SECCOMP_RET_USER_NOTIF))
	}
	return append(program, end(unix.SECCOMP_RET_ALLOW))
}

// installFilter applies a program to the calling thread, and returns the descriptor on which its calls arrive.
func installFilter(program []unix.SockFilter) (listener int, err error) {
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&filter)))
		return fd, errno
	}
	// Since Linux 5.19, a signal need not interrupt a call that is being answered.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(0)
	}
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

// canMonitor tries a filter that watches nothing, on a thread that is about to end. It fails where this process
// has a monitor already, as under another mutcone.
func canMonitor() bool {
	if architecture == 0 || unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return false
	}
	listener, err := installFilter(compile(nil))
	if err != nil {
		return false
	}
	defer unix.Close(listener)
	// Before Linux 5.5 a call cannot be told to go ahead, and this answer is invalid rather than for an unknown call.
	if ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}) != unix.ENOENT {
		return false
	}
	known := []byte{1}
	own := request{notification: notification{thread: uint32(unix.Getpid())}}
	return own.read(uint64(uintptr(unsafe.Pointer(&known[0]))), make([]byte, 1)) == 1
}
