package sandbox

import (
	"bytes"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/folder"
)

// named returns the process or thread in the first argument.
func (r *request) named() []int { return []int{int(int32(r.args[0]))} }

// killed returns the processes that kill would reach: one, a group, or with -1 all.
func (r *request) killed() []int {
	target := r.named()[0]
	if target > 0 {
		return []int{target}
	}
	if target == 0 {
		_, group := lineage(int(r.thread))
		target = -group
	}
	return slices.DeleteFunc(allProcesses(), func(pid int) bool {
		_, group := lineage(pid)
		return target != -1 && group != -target
	})
}

// described returns the process behind a pidfd.
func (r *request) described() []int {
	info := fields(r.proc("fdinfo/" + strconv.Itoa(r.named()[0])))
	if i := slices.Index(info, "Pid:"); i >= 0 && i+1 < len(info) {
		pid, _ := strconv.Atoi(info[i+1])
		return []int{pid}
	}
	link, _ := os.Readlink(r.proc("fd/" + strconv.Itoa(r.named()[0]))) // a folder in /proc serves too
	pid, _ := strconv.Atoi(link[min(len(link), len("/proc/")):])
	return []int{pid}
}

func (r *request) signal(targets []int) unix.Errno {
	r.effects.lasting = true
	i := slices.IndexFunc(targets, func(pid int) bool { return !r.isOwn(pid) })
	if i < 0 {
		return 0
	}
	if r.refuse(Refusal{Action: "signal", Object: "a process outside the run"}); r.box.Kernel.Landlock >= landlockSignals {
		return 0 // Landlock knows for sure
	}
	return unix.EPERM
}

// isOwn reports whether a process descends from the box's, or is gone.
func (r *request) isOwn(pid int) bool {
	if parent, group := lineage(pid); parent == 0 && group == 0 {
		return pid <= 0 || unix.Kill(pid, 0) == unix.ESRCH
	}
	for ; pid > 1 && pid != os.Getpid(); pid, _ = lineage(pid) {
		if _, group := lineage(pid); pid == r.leader || group == r.leader || isMarked(pid, r.box.dir) {
			return true
		}
	}
	return false
}

// lineage returns zeros for a process that is gone.
func lineage(pid int) (parent, group int) {
	if stat := statFields("/proc/" + strconv.Itoa(pid)); len(stat) > 2 {
		return int(number(stat[1])), int(number(stat[2]))
	}
	return 0, 0
}

func allProcesses() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// isMarked knows a process of a box in or under dir by what it inherited.
func isMarked(pid int, dir string) bool {
	proc := "/proc/" + strconv.Itoa(pid)
	if shared, _ := os.Readlink(proc + "/fd/" + strconv.Itoa(hook.BoardDescriptor)); folder.Holds(dir, shared) {
		return true
	}
	env, _ := os.ReadFile(proc + "/environ")
	_, value, _ := bytes.Cut(env, []byte(boxVariable+"="))
	value, _, _ = bytes.Cut(value, []byte{0})
	return folder.Holds(dir, string(value))
}

// endStrays kills the processes of the boxes in or under dir that have left their groups.
func endStrays(dir string) {
	for _, pid := range allProcesses() {
		// A child of this process is a test that is starting or has a box of its own, and may have any descriptor until then.
		if parent, _ := lineage(pid); pid != os.Getpid() && (parent != os.Getpid() || parent == 1) && isMarked(pid, dir) {
			_ = unix.Kill(pid, unix.SIGKILL) // it may have exited since
		}
	}
}
