//go:build go1.21

package hook

import (
	"syscall"
	"unsafe"
)

func attach() *Board {
	path, ok := syscall.Getenv(BoardVariable)
	if !ok {
		return nil
	}
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	b, _, err := Map(uintptr(fd))
	if err != nil {
		// Running on without the mutant would make it a false survivor.
		panic("mutcone: cannot map the board: " + err.Error())
	}
	return b
}

// Map maps an open file of BoardSize bytes.
func Map(fd uintptr) (b *Board, unmap func() error, err error) {
	mapping, err := syscall.CreateFileMapping(syscall.Handle(fd), nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = syscall.CloseHandle(mapping) }()
	addr, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, 0, 0, uintptr(BoardSize))
	if err != nil {
		return nil, nil, err
	}
	return *(**Board)(unsafe.Pointer(&addr)), func() error { return syscall.UnmapViewOfFile(addr) }, nil
}
