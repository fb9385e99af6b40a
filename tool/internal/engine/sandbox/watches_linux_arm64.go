package sandbox

import "golang.org/x/sys/unix"

func init() {
	watches[unix.SYS_RENAMEAT] = watches[unix.SYS_RENAMEAT2]
	looks[unix.SYS_FSTATAT] = look{0, 1, false}
}
