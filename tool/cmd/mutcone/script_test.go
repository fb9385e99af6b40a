package main

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare with cmp")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mutcone": main})
}

// TestScript runs testdata/script/TOPIC_*.txtar. One topic: go test -run Script/TOPIC_.
func TestScript(t *testing.T) {
	params := scriptParams(t)
	params.Dir = filepath.Join("testdata", "script")
	testscript.Run(t, params)
}

// scriptParams gives scripts real git and real go, the user's build cache, and none of the user's configuration.
// $CHECKOUT is the root of this repository.
func scriptParams(t *testing.T) testscript.Params {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "env", "-json", "GOCACHE", "GOMODCACHE", "GOMOD", "CGO_ENABLED").Output()
	if err != nil {
		t.Fatal("go env:", err)
	}
	var goEnv struct{ GOCACHE, GOMODCACHE, GOMOD, CGO_ENABLED string }
	if err := json.Unmarshal(out, &goEnv); err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"commit":  commit,
			"replace": replace,
		},
		Condition: func(name string) (bool, error) {
			holds, known := map[string]bool{"cgo": goEnv.CGO_ENABLED == "1", "contained": sandbox.Detect().Gap() == "", "root": os.Geteuid() == 0}[name]
			if !known {
				return false, errors.New("unknown condition " + name)
			}
			return holds, nil
		},
		Setup: func(env *testscript.Env) error {
			// Outside $WORK, which is often the repository under test.
			home, temp := t.TempDir(), t.TempDir()
			for name, value := range map[string]string{
				"HOME": home, "USERPROFILE": home, "XDG_CONFIG_HOME": home, "AppData": home,
				"TMPDIR": temp, "TMP": temp,
				"CHECKOUT": filepath.Dir(goEnv.GOMOD),
				"GOCACHE":  goEnv.GOCACHE, "GOMODCACHE": goEnv.GOMODCACHE, "GOPROXY": "off", "GOTOOLCHAIN": "local",
				"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": filepath.Dir(env.WorkDir),
				"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z",
				"GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com", "GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z",
			} {
				env.Setenv(name, value)
			}
			// Telemetry would start a process that outlives the script.
			telemetry := filepath.Join(home, "go", "telemetry")
			return errors.Join(os.MkdirAll(telemetry, 0o700), os.WriteFile(filepath.Join(telemetry, "mode"), []byte("off"), 0o600))
		},
	}
}

// exits CODE PROGRAM [ARGS] runs a program and checks its exit code.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARGS]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// commit [MESSAGE] commits everything. Outside a repository it first makes one, on the branch main.
func commit(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) > 1 {
		ts.Fatalf("usage: commit [MESSAGE]")
	}
	if ts.Exec("git", "rev-parse", "--git-dir") != nil {
		ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	}
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", append(args, "change")[0]))
}

// replace FILE REGEX TEXT edits a file, which must match.
func replace(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: replace FILE REGEX TEXT")
	}
	pattern, text := regexp.MustCompile(args[1]), ts.ReadFile(args[0])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s does not match %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(text, args[2])), 0o600))
}
