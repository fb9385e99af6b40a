package sandbox

import (
	"maps"

	"golang.org/x/sys/unix"
)

// These older calls exist on amd64, and C libraries still use them.
func init() {
	maps.Copy(looks, map[uint32]look{
		unix.SYS_OPEN: {none, 0, true}, unix.SYS_NEWFSTATAT: {0, 1, false},
		unix.SYS_STAT: {none, 0, false}, unix.SYS_LSTAT: {none, 0, false}, unix.SYS_ACCESS: {none, 0, false}, unix.SYS_READLINK: {none, 0, false},
	})
	maps.Copy(watches, map[uint32]watch{
		unix.SYS_OPEN:      {allowIfNone(1, writing), func(r *request) unix.Errno { return r.open(r.at(none, 0), r.args[1]) }},
		unix.SYS_CREAT:     onFile(none, 0, creates|alters|follows),
		unix.SYS_MKDIR:     onFile(none, 0, creates),
		unix.SYS_MKNOD:     onFile(none, 0, creates),
		unix.SYS_SYMLINK:   onFile(none, 1, creates),
		unix.SYS_UNLINK:    onFile(none, 0, alters),
		unix.SYS_RMDIR:     onFile(none, 0, alters),
		unix.SYS_LINK:      {nil, func(r *request) unix.Errno { return r.link(r.at(none, 0), r.at(none, 1), 0) }},
		unix.SYS_RENAME:    {nil, func(r *request) unix.Errno { return r.rename(r.at(none, 0), r.at(none, 1)) }},
		unix.SYS_RENAMEAT:  watches[unix.SYS_RENAMEAT2],
		unix.SYS_CHMOD:     onFile(none, 0, relabels|follows),
		unix.SYS_CHOWN:     onFile(none, 0, relabels|follows),
		unix.SYS_LCHOWN:    onFile(none, 0, relabels),
		unix.SYS_UTIME:     onFile(none, 0, relabels|follows),
		unix.SYS_UTIMES:    onFile(none, 0, relabels|follows),
		unix.SYS_FUTIMESAT: onFile(0, 1, relabels|follows),
	})
}
