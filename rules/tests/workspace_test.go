// Package tests runs the rules under real Bazel and Please, which .ci/tools.sh installs.
package tests

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"
	"google.golang.org/protobuf/encoding/protojson"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// programs holds mutcone and mutcone-action, once a test has needed them.
var programs string

func TestMain(m *testing.M) {
	defer func() { _ = os.RemoveAll(programs) }()
	m.Run()
}

var buildPrograms = sync.OnceValue(func() (err error) {
	if programs, err = os.MkdirTemp("", "mutcone-programs"); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", programs, "../../tool/cmd/...").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// tool returns a path in the folder of installed tools.
func tool(t testing.TB, path string) string {
	t.Helper()
	tools := os.Getenv("MUTCONE_TEST_TOOLS")
	if _, err := os.Stat(filepath.Join(tools, path)); tools == "" || err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("needs %s in $MUTCONE_TEST_TOOLS; see docs/bazel.md", path)
	}
	return filepath.Join(tools, path)
}

// A workspace is a copy of an example, in a git repository of its own.
type workspace struct {
	testing.TB
	dir, checkout string
	env           []string // added to the environment of each command
}

// newWorkspace makes sub a folder of the repository, or the repository itself if sub is empty.
func newWorkspace(t testing.TB, example, sub string) *workspace {
	t.Helper()
	repository, err := filepath.EvalSymlinks(t.TempDir())
	checkout, absErr := filepath.Abs("../..")
	w := &workspace{t, filepath.Join(repository, sub), checkout, nil}
	w.check(errors.Join(err, absErr, buildPrograms(), os.CopyFS(w.dir, os.DirFS(filepath.Join(checkout, "examples", example)))))
	// go test does not see what child processes read. Listing the sources keeps its cache from passing code that has changed.
	for _, dir := range []string{".bcr", "gazelle", "proto", "rules", "tool"} {
		w.check(filepath.WalkDir(filepath.Join(checkout, dir), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	w.must("git", "init", "-q", "-b", "main", repository)
	return w
}

// in returns the workspace for use in a subtest.
func (w *workspace) in(t testing.TB) *workspace { return &workspace{t, w.dir, w.checkout, w.env} }

func (w *workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) read(name string) string {
	w.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.dir, name)
	}
	data, err := os.ReadFile(name)
	w.check(err)
	return string(data)
}

func (w *workspace) write(name, content string) {
	w.Helper()
	path := filepath.Join(w.dir, name)
	w.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)))
}

func (w *workspace) edit(name, old, replacement string) {
	w.Helper()
	content := w.read(name)
	if !strings.Contains(content, old) {
		w.Fatalf("%s does not hold %q", name, old)
	}
	w.write(name, strings.Replace(content, old, replacement, 1))
}

func (w *workspace) unpack(archive string) {
	w.Helper()
	parsed, err := txtar.ParseFile(archive)
	w.check(err)
	for _, file := range parsed.Files {
		w.write(file.Name, string(file.Data))
	}
}

func (w *workspace) commit() {
	w.Helper()
	w.must("git", "add", "-A")
	w.must("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "-q", "--allow-empty", "-m", "change")
}

// commitForNow commits, and takes that back when the test ends.
func (w *workspace) commitForNow() {
	w.Helper()
	before := strings.TrimSpace(w.must("git", "rev-parse", "HEAD"))
	w.commit()
	w.Cleanup(func() { w.must("git", "reset", "-q", "--hard", before) })
}

// documented returns the code block of a page of the manual that holds some text, so that the manual's examples are run.
func (w *workspace) documented(page, text string) string {
	w.Helper()
	for i, block := range strings.Split(w.read(filepath.Join(w.checkout, page)), "```") {
		if _, code, _ := strings.Cut(block, "\n"); i%2 == 1 && strings.Contains(code, text) {
			return code
		}
	}
	w.Fatalf("%s has no example with %q", page, text)
	return ""
}

// revert goes back to the last commit.
func (w *workspace) revert() {
	w.Helper()
	w.must("git", "reset", "-q", "--hard")
	w.must("git", "clean", "-qfd")
}

type outcome struct {
	stdout, stderr string
	code           int
}

func (w *workspace) run(program string, args ...string) outcome {
	w.Helper()
	if program == "mutcone" {
		program = filepath.Join(programs, program)
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...) // no context: cleaning up runs after the test's has ended
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), w.env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// expect checks the exit code, and that each text was printed.
func (w *workspace) expect(o outcome, code int, texts ...string) outcome {
	w.Helper()
	if o.code != code {
		w.Fatalf("exit code %d, want %d\n%s\n%s", o.code, code, o.stderr, o.stdout)
	}
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			w.Fatalf("%q was not printed:\n%s\n%s", text, o.stderr, o.stdout)
		}
	}
	return o
}

func (w *workspace) must(program string, args ...string) string {
	w.Helper()
	return w.expect(w.run(program, args...), 0).stdout
}

// report runs a command of mutcone that prints one.
func (w *workspace) report(command string, args ...string) *pb.Report {
	w.Helper()
	report := &pb.Report{}
	w.check(protojson.Unmarshal([]byte(w.must("mutcone", append([]string{command, "--format=json"}, args...)...)), report))
	return report
}

// verdicts lists a report's mutants as "FILE ID STATUS".
func verdicts(report *pb.Report) (list []string) {
	for _, file := range report.Files {
		for _, mutant := range file.Mutants {
			list = append(list, fmt.Sprint(file.Path, " ", mutant.Id, " ", mutant.Verdict.Status))
		}
	}
	return list
}

// sameAsGo checks a report against `mutcone run` with the same flags.
func (w *workspace) sameAsGo(report *pb.Report, flags ...string) {
	w.Helper()
	got, want := verdicts(report), verdicts(w.report("run", append(flags, "--no-cache")...))
	if len(got) == 0 || !slices.Equal(got, want) {
		w.Errorf("the verdicts are\n%s\nbut with the go command\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
