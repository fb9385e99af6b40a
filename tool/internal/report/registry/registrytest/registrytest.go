// Package registrytest starts a real OCI registry on loopback.
package registrytest

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/needs"
)

// users holds the user "test", with the password "test".
const users = "test:$2b$04$abcdefghijklmnopqrstuuoD8yw7MmybLKVooaTGGZAt3HXugv2.a\n"

const settings = `version: 0.1
storage: {filesystem: {rootdirectory: %q}}
http: {addr: "127.0.0.1:0"}
auth: {htpasswd: {realm: test, path: %q}}
`

// Start returns the registry's address, and a folder for DOCKER_CONFIG that is logged in to it.
func Start(tb testing.TB) (host, dockerConfig string) {
	tb.Helper()
	program, dir := needs.Program(tb, "docker-registry"), tb.TempDir()
	write := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
		return path
	}
	cmd := exec.CommandContext(tb.Context(), program, "serve", write("registry.yml", fmt.Sprintf(settings, dir, write("users", users))))
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.

	listening := regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(log); host == ""; {
		if !lines.Scan() {
			tb.Fatal("the registry did not start")
		}
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			host = match[1]
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	write("config.json", fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("test:test"))))
	return host, dir
}
