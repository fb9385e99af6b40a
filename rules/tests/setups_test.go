package tests

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestWorkspaceFile(t *testing.T) {
	w := newBazelWorkspace(t, "7.7.1-workspace", "", uncached)
	w.check(os.Remove(filepath.Join(w.dir, "MODULE.bazel")))
	w.passesExample("linux-sandbox")
	w.sameAsGo(w.report("bazel"))
}

func TestBazel9(t *testing.T) {
	w := newBazelWorkspace(t, "9.0.0", "", uncached)
	w.passesExample("linux-sandbox")
	w.sameAsGo(w.report("bazel"))
}

// testRemote runs every action of ours on the remote executor. With MUTCONE_TEST_FULL it runs the toolchain's there too.
func testRemote(w bazelWorkspace) {
	rc := fmt.Sprintf("build --remote_executor=grpc://%s --spawn_strategy=remote --jobs=2 --noremote_accept_cached --remote_download_all\n", startExecutor(w.workspace))
	if full() {
		rc += "build --disk_cache=\n"
	}
	w.write(".bazelrc", w.read(".bazelrc")+rc)
	w.must(w.program, "clean")
	spawns := w.passesExample("remote")
	for _, s := range spawns {
		if s.Runner != "remote" && (full() || !s.CacheHit) {
			w.Errorf("%s of %s ran on %q", s.Mnemonic, s.TargetLabel, s.Runner)
		}
	}
	w.Logf("%d actions", len(spawns))
	w.sameAsGo(w.report("bazel"))
}

// full reports whether to run the checks that are too slow for CI.
func full() bool { return os.Getenv("MUTCONE_TEST_FULL") != "" }

// startExecutor starts Bazel's reference server on loopback, and returns its address.
func startExecutor(w *workspace) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	address := listener.Addr().(*net.TCPAddr)
	w.check(listener.Close())

	log, err := os.Create(filepath.Join(w.TempDir(), "log"))
	w.check(err)
	server := exec.Command(tool(w, "bin/remote-executor"), strconv.Itoa(address.Port), w.TempDir())
	server.Stdout, server.Stderr = log, log
	w.check(server.Start())
	w.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		_ = log.Close()
	})
	for range 600 {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			w.check(connection.Close())
			return address.String()
		}
		time.Sleep(100 * time.Millisecond)
	}
	w.Fatal("the remote executor did not start:\n", w.read(log.Name()))
	return ""
}
