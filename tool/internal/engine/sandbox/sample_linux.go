package sandbox

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

type sampler struct {
	cpu time.Duration // the most seen: it drops when a descendant is orphaned
}

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }

// sample reads /proc. Whatever cannot be read, because it has exited or is hidden, counts as no evidence.
func (g *group) sample() (s Sample) {
	var cpu time.Duration
	var threads []string
	pids := []string{strconv.Itoa(g.pid)}
	for i := 0; i < len(pids); i++ {
		if stat := statFields("/proc/" + pids[i]); len(stat) > 21 {
			for _, jiffies := range stat[11:15] { // user and system, its own and its reaped children's
				cpu += time.Duration(number(jiffies)) * 10 * time.Millisecond
			}
			s.Memory = max(s.Memory, number(stat[21])*int64(os.Getpagesize()))
		}
		s.Builds = s.Builds || i > 0 && slices.Contains(fields("/proc/"+pids[i]+"/comm"), "go")
		tasks, _ := os.ReadDir("/proc/" + pids[i] + "/task")
		for _, task := range tasks {
			thread := "/proc/" + pids[i] + "/task/" + task.Name()
			stat := statFields(thread)
			s.Runnable = s.Runnable || len(stat) > 0 && (stat[0] == "R" || stat[0] == "D")
			threads, pids = append(threads, thread), append(pids, fields(thread+"/children")...)
		}
	}
	g.cpu = max(g.cpu, cpu)
	s.CPU, s.Asleep = g.cpu, !s.Runnable
	if s.Asleep && len(pids) == 1 && len(threads) > 0 {
		s.Dormant = dormancy(threads)
	}
	return s
}

// dormancy returns how long nothing can happen in a Go process. The runtime's own deadlock detector
// is blinded by cgo, and by a timer, even a stopped one. An idle runtime parks its threads on futexes
// without a deadline, but for sysmon, and waits for timers and descriptors in epoll.
func dormancy(threads []string) time.Duration {
	timed, dormant := 0, Forever
	for _, thread := range threads {
		call := fields(thread + "/syscall")
		if len(call) < 5 {
			return 0
		}
		switch timeout := number(call[4]); number(call[0]) {
		case unix.SYS_FUTEX:
			if timeout != 0 {
				timed++
			}
		case unix.SYS_EPOLL_PWAIT:
			if hearsOthers(thread, number(call[1])) {
				return 0
			}
			if milliseconds := int32(timeout); milliseconds >= 0 {
				dormant = time.Duration(milliseconds) * time.Millisecond
			}
		default:
			return 0
		}
	}
	if timed > 1 {
		return 0
	}
	return dormant
}

// hearsOthers reports whether an epoll instance watches anything but the runtime's own wake-up,
// and pipes of which the process holds both ends, such as the one that captures an Example's output.
func hearsOthers(thread string, epoll int64) bool {
	info := fields(thread + "/fdinfo/" + strconv.FormatInt(epoll, 10))
	descriptors, _ := os.ReadDir(thread + "/fd")
	targets, ends := map[string]string{}, map[string]int{}
	for _, fd := range descriptors {
		targets[fd.Name()], _ = os.Readlink(thread + "/fd/" + fd.Name())
		ends[targets[fd.Name()]]++
	}
	for i := 1; i < len(info); i++ {
		target := targets[info[i]]
		if info[i-1] == "tfd:" && target != "anon_inode:[eventfd]" && (!strings.HasPrefix(target, "pipe:") || ends[target] < 2) {
			return true
		}
	}
	return len(info) == 0
}

func fields(path string) []string {
	data, _ := os.ReadFile(path)
	return strings.Fields(string(data))
}

// statFields returns the fields after the command's name, which may hold spaces.
func statFields(dir string) []string {
	data, _ := os.ReadFile(dir + "/stat")
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
}

func number(s string) int64 {
	n, _ := strconv.ParseUint(s, 0, 64)
	return int64(n)
}
