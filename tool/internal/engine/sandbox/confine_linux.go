package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Detect finds out what the kernel offers this process.
var Detect = sync.OnceValue(func() (k Kernel) {
	if version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 {
		k.Landlock = int(version)
	}
	works := make(chan bool)
	go onOwnThread(func() { works <- canMonitor() })
	k.Monitor = <-works
	return k
})

func isMainThread() bool { return unix.Gettid() == unix.Getpid() }

// confine restricts the calling thread, and starts its monitor.
func confine(b *Box, sharedTemp bool) (stop func(), err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	if err := dropCapabilities(); err != nil {
		return nil, err
	}
	if b.Kernel.hasLandlock() {
		paths := slices.Concat(b.private, b.Caches, devices)
		if sharedTemp {
			paths = append(paths, b.sharedTemps...) // the monitor allows only new entries there
		}
		for _, path := range b.Writable {
			if _, err := os.Stat(path); err != nil && b.Kernel.Monitor {
				path = existingAncestor(path) // the monitor allows only the path itself
			}
			paths = append(paths, path)
		}
		if err := restrict(b.Kernel.Landlock, paths); err != nil {
			return nil, err
		}
	}
	if !b.Kernel.Monitor {
		return func() {}, nil
	}
	return startMonitor(b)
}

func existingAncestor(path string) string {
	if _, err := os.Stat(path); err == nil || path == "/" {
		return path
	}
	return existingAncestor(filepath.Dir(path))
}

// dropCapabilities leaves root its rights over files, users and low ports, but none over the machine, such as
// setting the clock or a route.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETPCAP | 1<<unix.CAP_SETFCAP | 1<<unix.CAP_SYS_CHROOT |
		1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_NET_RAW | 1<<unix.CAP_IPC_LOCK
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil || sets[0].Permitted|sets[1].Permitted == 0 {
		return err
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & kept, Permitted: sets[0].Permitted & kept, Inheritable: sets[0].Inheritable & kept}}
	return unix.Capset(&header, &sets[0])
}

// restrict has Landlock forbid every write outside the paths, and every signal to a process that this thread did not start.
func restrict(version int, paths []string) error {
	files := uint64(unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	if version >= landlockTruncate {
		files |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	folders := files | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	attributes := struct{ files, network, scoped uint64 }{files: folders} // landlock_ruleset_attr; an older kernel accepts trailing zeros
	if version >= landlockSignals {
		attributes.scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	for _, path := range paths {
		// What cannot be opened or given a rule stays unwritable.
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		rule := unix.LandlockPathBeneathAttr{Allowed_access: files, Parent_fd: int32(fd)}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			rule.Allowed_access = folders
		}
		_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
		_ = unix.Close(fd)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
