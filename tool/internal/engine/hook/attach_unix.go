//go:build go1.21 && unix

package hook

import (
	"syscall"
	"unsafe"
)

func attach() *Board {
	fd := BoardDescriptor
	if path, ok := syscall.Getenv(BoardVariable); ok {
		if opened, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0); err == nil {
			defer func() { _ = syscall.Close(opened) }()
			fd = opened
			_ = syscall.Flock(fd, syscall.LOCK_SH) // it lasts as long as the mapping, and tells mutcone that this process lives
		}
	}
	var st syscall.Stat_t
	if syscall.Fstat(fd, &st) != nil || st.Size != int64(BoardSize) {
		return nil
	}
	b, _, err := Map(uintptr(fd))
	if err != nil {
		// Running on without the mutant would make it a false survivor.
		panic("mutcone: cannot map the board: " + err.Error())
	}
	return b
}

// Map maps an open file of BoardSize bytes.
func Map(fd uintptr) (b *Board, unmap func() error, err error) {
	mem, err := syscall.Mmap(int(fd), 0, BoardSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	return (*Board)(unsafe.Pointer(&mem[0])), func() error { return syscall.Munmap(mem) }, nil
}
