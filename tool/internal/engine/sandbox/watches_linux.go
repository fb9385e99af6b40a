package sandbox

import "golang.org/x/sys/unix"

// watches holds every system call that can change a file by its name, send a signal or name a socket.
var watches = map[uint32]watch{
	unix.SYS_OPENAT:  {allowIfNone(2, writing), func(r *request) unix.Errno { return r.open(r.at(0, 1), r.args[2]) }},
	unix.SYS_OPENAT2: {nil, (*request).open2},

	unix.SYS_MKDIRAT:   onFile(0, 1, creates),
	unix.SYS_MKNODAT:   onFile(0, 1, creates),
	unix.SYS_SYMLINKAT: onFile(1, 2, creates),
	unix.SYS_UNLINKAT:  onFile(0, 1, alters),
	unix.SYS_LINKAT:    {nil, func(r *request) unix.Errno { return r.link(r.at(0, 1), r.at(2, 3), r.args[4]) }},
	unix.SYS_RENAMEAT2: {nil, func(r *request) unix.Errno { return r.rename(r.at(0, 1), r.at(2, 3)) }},
	unix.SYS_TRUNCATE:  onFile(none, 0, alters|follows),

	// Landlock knows nothing of these.
	unix.SYS_FCHMOD:        onFile(0, none, relabels),
	unix.SYS_FCHMODAT:      onFile(0, 1, relabels|follows),
	unix.SYS_FCHMODAT2:     onLabel(3),
	unix.SYS_FCHOWN:        onFile(0, none, relabels),
	unix.SYS_FCHOWNAT:      onLabel(4),
	unix.SYS_UTIMENSAT:     onLabel(3),
	unix.SYS_SETXATTR:      onFile(none, 0, relabels|follows),
	unix.SYS_LSETXATTR:     onFile(none, 0, relabels),
	unix.SYS_FSETXATTR:     onFile(0, none, relabels),
	unix.SYS_SETXATTRAT:    onLabel(2),
	unix.SYS_REMOVEXATTR:   onFile(none, 0, relabels|follows),
	unix.SYS_LREMOVEXATTR:  onFile(none, 0, relabels),
	unix.SYS_FREMOVEXATTR:  onFile(0, none, relabels),
	unix.SYS_REMOVEXATTRAT: onLabel(2),

	unix.SYS_KILL:              onSignal(1, (*request).killed),
	unix.SYS_TKILL:             onSignal(1, (*request).named),
	unix.SYS_TGKILL:            onSignal(2, (*request).named),
	unix.SYS_RT_SIGQUEUEINFO:   onSignal(1, (*request).named),
	unix.SYS_RT_TGSIGQUEUEINFO: onSignal(2, (*request).named),
	unix.SYS_PIDFD_SEND_SIGNAL: onSignal(1, (*request).described),

	unix.SYS_BIND:     {nil, (*request).bind},
	unix.SYS_CONNECT:  {nil, func(r *request) unix.Errno { return r.reach(r.args[1], r.args[2]) }},
	unix.SYS_SENDTO:   {allowIfNull(4), func(r *request) unix.Errno { return r.reach(r.args[4], r.args[5]) }},
	unix.SYS_SENDMSG:  {nil, func(r *request) unix.Errno { return r.send(1) }},
	unix.SYS_SENDMMSG: {nil, func(r *request) unix.Errno { return r.send(r.args[2]) }},
}

// none stands for an argument that a call lacks.
const none = -1

// writing holds the flags of open that can change a file.
const writing = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// onFile watches a call that names a file by a folder's descriptor and a path.
func onFile(folder, path int, how effect) watch {
	return watch{answer: func(r *request) unix.Errno { return r.change(r.at(folder, path), how) }}
}

// onLabel is onFile for a call whose flags say whether it follows a link.
func onLabel(flags int) watch {
	return watch{answer: func(r *request) unix.Errno {
		if r.args[flags]&unix.AT_SYMLINK_NOFOLLOW != 0 {
			return r.change(r.at(0, 1), relabels)
		}
		return r.change(r.at(0, 1), relabels|follows)
	}}
}

// onSignal lets through the signal that only asks whether a process exists, and the one by which Go interrupts
// its own threads many times a second. Other programs ignore that one.
func onSignal(signal int, targets func(*request) []int) watch {
	return watch{allowIfOneOf(signal, 0, uint32(unix.SIGURG)), func(r *request) unix.Errno { return r.signal(targets(r)) }}
}
