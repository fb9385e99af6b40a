package sandbox

import (
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// confine keeps the calling thread, and the processes that it starts, from writing under root,
// except under keep. It does nothing on a kernel without Landlock.
//
// The go-landlock library restricts a whole process, and mutcone must still write its reports.
// Landlock can only allow, so this allows all that lies beside the way from / down to root.
func confine(root, keep string) error {
	if !Confines() {
		return nil
	}
	files := uint64(unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if landlockVersion() >= 3 {
		files |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	folders := files | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// The first field of landlock_ruleset_attr is all that is needed.
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&folders)), unsafe.Sizeof(folders), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))

	// What cannot be opened or given a rule stays unwritable.
	allow := func(path string, access uint64) {
		if fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
			rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
			_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
			_ = unix.Close(fd)
		}
	}
	allow(keep, folders)
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		entries, _ := os.ReadDir(filepath.Dir(dir))
		for _, e := range entries {
			if beside := filepath.Join(filepath.Dir(dir), e.Name()); beside != dir && e.IsDir() {
				allow(beside, folders)
			} else if beside != dir {
				allow(beside, files)
			}
		}
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// Confines reports whether the kernel can make the checkout unwritable.
func Confines() bool { return landlockVersion() >= 2 } // version 1 forbids every rename between folders

func landlockVersion() int {
	version, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version) // -1 without Landlock
}
