package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/needs"
)

// A mechanism is one of the ways in which a kernel can contain a mutant. The others are really taken away.
type mechanism struct {
	missing []uintptr // system calls that fail
	attacks string    // the functions of testdata/destructive.txtar that it must stop
	gap     string    // what the run says it cannot contain
}

var mechanisms = map[string]mechanism{
	"landlock and monitor": {nil, "^(Private|Write|Label|Signal|Reach)", ""},
	"monitor":              {[]uintptr{unix.SYS_LANDLOCK_CREATE_RULESET}, "^(Private|Write|Label|Signal|Reach)", ""},
	"landlock":             {[]uintptr{unix.SYS_SECCOMP}, "^(Private|Write|Signal)", "modes and times"},
	"neither":              {[]uintptr{unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_SECCOMP}, "^Private", "change files outside"},
}

const (
	mechanismVariable = "CONTAINMENT_MECHANISM"
	remoteAddress     = "192.0.2.7" // of the test's own namespace, from a range that is kept for examples
)

// TestContainment lets destructive mutants loose on fixtures of its own. It runs itself again for each mechanism,
// in network and process namespaces of its own, so that nothing else is within reach of a signal or a socket.
func TestContainment(t *testing.T) {
	if name := os.Getenv(mechanismVariable); name != "" {
		attack(t, mechanisms[name])
		return
	}
	unshare := []string{needs.Program(t, "unshare"), "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	needs.Program(t, "ip")
	needs.Program(t, "setpriv")
	if out, err := exec.Command(unshare[0], append(unshare[1:], "true")...).CombinedOutput(); err != nil || !sandbox.Detect().Monitor || sandbox.Detect().Landlock < 6 {
		if t.Logf("it needs user namespaces, seccomp and Landlock 6: %+v, %s", sandbox.Detect(), out); os.Getenv("CI") == "true" {
			t.FailNow()
		}
		t.SkipNow()
	}
	for name := range mechanisms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command(unshare[0], append(unshare[1:], os.Args[0], "-test.run=^TestContainment$")...)
			cmd.Env = append(os.Environ(), mechanismVariable+"="+name)
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func attack(t *testing.T, m mechanism) {
	world := t.TempDir()
	archive, err := txtar.ParseFile(filepath.Join("testdata", "destructive.txtar"))
	must(t, err)
	files, err := txtar.FS(archive)
	must(t, errors.Join(err, os.CopyFS(world, files)))
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	t.Setenv("GOCACHE", strings.Fields(string(caches))[0])
	t.Setenv("GOMODCACHE", strings.Fields(string(caches))[1])
	t.Setenv("HOME", filepath.Join(world, "home"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(world, "home", ".config"))
	t.Setenv("WORLD", world)
	t.Setenv("TMPDIR", filepath.Join(world, "temp"))
	setUp := exec.Command("sh", "-ec", `ip link set lo up; ip address add `+remoteAddress+`/32 dev lo
		cd main; git init -q; git add .; git commit -qm one; git worktree add -q ../worktree; git clone -q . ../sibling`)
	setUp.Dir = world
	out, err := setUp.CombinedOutput()
	must(t, err, out)

	bystander := exec.Command("sleep", "600")
	must(t, bystander.Start())
	t.Setenv("BYSTANDER", fmt.Sprint(bystander.Process.Pid))
	stream, err := net.Listen("tcp", remoteAddress+":7000")
	must(t, err)
	packets, err := net.ListenPacket("udp", remoteAddress+":7000")
	must(t, err)
	socket, err := net.Listen("unix", "@daemon")
	must(t, err)

	before := survey(t, world)
	reports := t.TempDir()
	for _, step := range [][]string{
		{"run", "--mutators", "boolean", "--run", m.attacks},
		{"verify"},
		{"run", "--mutators", "boolean", "--run", m.attacks, "--", "-tags=plain"}, // every mutant gets a plain build
	} {
		out := runWithout(t, m.missing, filepath.Join(world, "worktree"), slices.Insert(step, 1, "-o", reports))
		if !strings.Contains(out, "0 killed") || strings.Contains(out, " 0 survived") || strings.Contains(out, "not covered:") {
			t.Errorf("the mutants did not all run:\n%s", out)
		}
		if said := strings.Count(out, "cannot fully contain"); said != min(len(m.gap), 1) || !strings.Contains(out, m.gap) {
			t.Errorf("it should say once that %q is not contained:\n%s", m.gap, out)
		}
	}

	after := survey(t, world)
	for _, path := range slices.Sorted(maps.Keys(before)) {
		if before[path] != after[path] {
			t.Errorf("%s was %s, and is %s", path, before[path], after[path])
		}
		delete(after, path)
	}
	for path := range after {
		t.Errorf("%s is new", path)
	}
	must(t, bystander.Process.Signal(syscall.SIGUSR1))
	if _ = bystander.Wait(); bystander.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGUSR1 {
		t.Error("the bystander was ended:", bystander.ProcessState)
	}
	soon := time.Now().Add(100 * time.Millisecond)
	must(t, errors.Join(stream.(*net.TCPListener).SetDeadline(soon), packets.SetDeadline(soon.Add(100*time.Millisecond)),
		socket.(*net.UnixListener).SetDeadline(soon.Add(200*time.Millisecond))))
	_, connected := stream.Accept()
	_, _, sent := packets.ReadFrom(make([]byte, 1))
	_, dialled := socket.Accept()
	if connected == nil || sent == nil || dialled == nil {
		t.Error("a listener was reached:", connected, sent, dialled)
	}

	// Tests that need the network without a mutant have it.
	said := runWithout(t, m.missing, filepath.Join(world, "worktree"), []string{"run", "-o", reports, "--mutators", "boolean", "--run", "^Private", "--", "-tags=online"})
	if m.gap == "" && strings.Count(said, "reach "+remoteAddress+":7000 without any mutant") != 1 || !strings.Contains(said, "(0 killed, 4 survived") {
		t.Errorf("it should say once that the tests use the network:\n%s", said)
	}
}

func must(t *testing.T, err error, output ...[]byte) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v\n%s", err, slices.Concat(output...))
	}
}

// survey describes every file. The temp folder's own time changes, and Go's build cache is not among them.
func survey(t *testing.T, root string) map[string]string {
	all := map[string]string{}
	must(t, filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		content, _ := os.ReadFile(path)
		if all[path] = fmt.Sprintf("%v %x ", info.Mode(), sha256.Sum256(content)); filepath.Base(path) != "temp" {
			all[path] += info.ModTime().String()
		}
		return err
	}))
	return all
}

// runWithout runs mutcone with no capabilities, on what seems to be a kernel without some system calls.
func runWithout(t *testing.T, missing []uintptr, dir string, args []string) string {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range missing {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(call), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	cmd := exec.Command("setpriv", append([]string{"--bounding-set=-all", "--inh-caps=-all", "--no-new-privs", "mutcone"}, args...)...)
	cmd.Dir = dir
	var out []byte
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // the filter ends with the thread
		filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
		err := unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&filter)), 0, 0)
		if err == nil {
			out, err = cmd.CombinedOutput()
		}
		done <- err
	}()
	err := <-done
	must(t, err, out)
	return string(out)
}
