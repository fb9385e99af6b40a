package sandbox

import (
	"bytes"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The monitor guards against accidents, not attacks: a program could change an argument after it has been read.

// notification is struct seccomp_notif.
type notification struct {
	id        uint64
	thread, _ uint32
	call, _   uint32
	_         uint64
	args      [6]uint64
}

// response is struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// A request is a system call that waits for an answer.
type request struct {
	notification
	*policy
	leader int // the process that the box started
}

func ioctl[T any](fd int, operation uintptr, argument *T) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), operation, uintptr(unsafe.Pointer(argument))); errno != unix.EINTR {
			return errno
		}
	}
}

// startMonitor filters the calling thread's system calls, and answers them from another.
// It must never watch fork or exec: the Go runtime cannot collect garbage while a thread waits in those.
func startMonitor(b *Box) (stop func(), err error) {
	var wake [2]int
	if err := unix.Pipe2(wake[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	listener, err := installFilter(compile(b.watches()))
	if err != nil {
		_, _ = unix.Close(wake[0]), unix.Close(wake[1])
		return nil, err
	}
	// It halves the delay of an answer, since Linux 6.6.
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	starter := uint32(unix.Gettid())
	go func() {
		defer unix.Close(wake[0])
		defer unix.Close(listener) // every watched call of a stray fails from then on
		for {
			ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(wake[0]), Events: unix.POLLIN}}
			if _, err := unix.Poll(ready, -1); err == unix.EINTR {
				continue
			} else if err != nil || ready[1].Revents != 0 || ready[0].Revents&unix.POLLHUP != 0 {
				return
			}
			var n notification
			if ready[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &n) != 0 {
				continue // the caller was interrupted or killed
			}
			answer := response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
			if n.thread != starter {
				if errno := b.answer(n); errno != 0 {
					answer.errno, answer.flags = -int32(errno), 0
				}
			}
			ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer)
		}
	}()
	return func() { _ = unix.Close(wake[1]) }, nil
}

func (b *Box) answer(n notification) unix.Errno {
	p := b.current.Load()
	if p == nil {
		return unix.EPERM // a stray
	}
	p.policy.mu.Lock()
	defer p.policy.mu.Unlock()
	if b.current.Load() != p {
		return unix.EPERM
	}
	return b.watches()[n.call].answer(&request{n, p.policy, p.group.pid})
}

func (r *request) proc(name string) string {
	return "/proc/" + strconv.Itoa(int(r.thread)) + "/" + name
}

// read copies from the caller's memory, and returns how many bytes it got.
func (r *request) read(address uint64, into []byte) int {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	// The kernel copies whole pieces or nothing, and a string may end just before a page that is not mapped.
	const page = 4096
	first := min(len(into), page-int(address%page))
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: first}, {Base: uintptr(address) + uintptr(first), Len: len(into) - first}}
	n, _ := unix.ProcessVMReadv(int(r.thread), []unix.Iovec{local}, remote, 0)
	return max(n, 0)
}

func (r *request) text(address uint64) (_ string, ok bool) {
	var buffer [unix.PathMax]byte
	text, _, ok := bytes.Cut(buffer[:r.read(address, buffer[:])], []byte{0})
	return string(text), ok
}
