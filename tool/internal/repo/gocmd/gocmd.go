// Package gocmd is the one place that calls the go command.
package gocmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Go runs the go command in one module or workspace.
type Go struct {
	Dir   string
	Flags Flags
	Off   bool // the module lies under a go.work that does not use it
	// Work is the absolute path of the go.work that uses the module, if one does. A go command that runs in a copy of the
	// repository needs GOWORK to name the copy of that file.
	Work string
	// Temp, if set, takes the go command's temporary files, which it leaves behind when it is stopped.
	Temp string
	// BuildsAgain says that other sets of tests will be built from the same code. A flag for just the named packages
	// would then have each package compiled once for every set.
	BuildsAgain bool
	// KeepsSymbols leaves a test binary its symbol table.
	KeepsSymbols bool
}

// Environ is the environment that the go command runs in.
func (g Go) Environ() []string {
	env := append(os.Environ(), "PWD="+g.Dir)
	if g.Off {
		env = append(env, "GOWORK=off")
	} else if g.Work != "" && filepath.IsAbs(os.Getenv("GOWORK")) { // the user's may lead through a symlink
		env = append(env, "GOWORK="+g.Work)
	}
	if g.Flags.GOFLAGS != "" {
		env = append(env, "GOFLAGS="+g.Flags.GOFLAGS)
	}
	return env
}

// Command returns the go command with just these arguments, for Run or RunInTerminal.
func (g Go) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = g.Dir, g.Environ(), 2*time.Second
	if g.Temp != "" {
		cmd.Env = append(cmd.Env, "GOTMPDIR="+g.Temp, "TMPDIR="+g.Temp)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// Run runs a Command. If its context ends, Run returns only once the command and all that it started have ended.
// They also end if mutcone is killed.
func Run(cmd *exec.Cmd) error {
	err := runGroup(cmd)
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("the go command is not on PATH; install Go 1.21 or later")
	}
	return err
}

// RunInTerminal is Run for a go test that the user watches. If there is a terminal, the tests may use it,
// and Ctrl-C and Ctrl-Z reach them directly.
func RunInTerminal(cmd *exec.Cmd) error {
	if hasTerminal() && cmd.Err == nil {
		return cmd.Run()
	}
	return Run(cmd)
}

// purposes names the rows of --timings.
var purposes = map[string]string{"list": "go list, to load packages", "test": "go test -c, to build tests", "env": "go env, to read settings"}

func (g Go) output(ctx context.Context, args ...string) ([]byte, error) {
	defer timing.Span(ctx, cmp.Or(purposes[args[0]], "go "+args[0]))()
	cmd := g.Command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := Run(cmd)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if errors.As(err, new(*exec.ExitError)) {
		if args[0] == "test" {
			stderr.Write(stdout.Bytes())
		}
		return nil, fmt.Errorf("go %s failed in %s:\n%s", args[0], g.Dir, strings.TrimSpace(stderr.String()))
	}
	return stdout.Bytes(), err
}

// Overlay maps a source file's absolute path to the file that stands in for it.
type Overlay map[string]string

// Write stores the overlay for the go command's -overlay flag.
func (o Overlay) Write(path string) error {
	data, err := json.Marshal(struct{ Replace Overlay }{o})
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

// Build compiles packages, and keeps nothing.
func (g Go) Build(ctx context.Context, importPaths ...string) error {
	_, err := g.output(ctx, append(g.Flags.forCommand("build", "-pgo=off", "-o", os.DevNull), importPaths...)...)
	return err
}

// testVet is the checks of go vet that go test makes.
var testVet = []string{"-atomic", "-bool", "-buildtags", "-directive", "-errorsas", "-ifaceassert", "-nilfunc", "-printf", "-stringintconv", "-tests"}

// Compiles reports whether packages and their tests compile and pass the checks of go test. It links nothing.
// go vet checks their types. Only the edited ones can have a fault that takes the compiler to find, such as a function without a body.
func (g Go) Compiles(ctx context.Context, packages, edited []string) bool {
	_, err := g.output(ctx, append(g.Flags.forCommand("vet", testVet...), packages...)...)
	if err == nil && len(edited) > 0 {
		_, err = g.output(ctx, append(g.Flags.forCommand("list", "-test", "-export"), edited...)...)
	}
	return err == nil
}

// BuildTests links the packages' test binaries into dir, and returns their paths. The overlay file may be "".
func (g Go) BuildTests(ctx context.Context, overlay, dir string, env Env, importPaths []string) ([]string, error) {
	// The go command names a binary after its package's last element, and refuses two of one name.
	var rounds [][]string
	paths, taken := make([]string, len(importPaths)), map[string]int{}
	for i, importPath := range importPaths {
		name := binaryName(importPath, env.GOOS)
		round := taken[strings.ToLower(name)]
		taken[strings.ToLower(name)]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round], paths[i] = append(rounds[round], importPath), filepath.Join(dir, fmt.Sprint(round), name)
	}
	for i, round := range rounds {
		linker := g.Flags.Stripped()
		if g.KeepsSymbols {
			linker = g.Flags.withSymbols()
		}
		args := g.Flags.forCommand("test", "-c", "-vet=off", "-overlay="+overlay, "-o", filepath.Join(dir, fmt.Sprint(i))+"/", linker)
		if g.Flags.compiler == "" && !g.BuildsAgain {
			args = append(args, "-gcflags=-dwarf=false") // the linker would drop it
		}
		if _, err := g.output(ctx, append(args, round...)...); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func binaryName(importPath, goos string) string {
	elements := strings.Split(importPath, "/")
	name := elements[len(elements)-1]
	major, versioned := strings.CutPrefix(name, "v")
	if versioned && len(elements) > 1 && major != "" && major != "1" && major[0] != '0' && strings.Trim(major, "0123456789") == "" {
		name = elements[len(elements)-2]
	}
	if goos == "windows" {
		return name + ".test.exe"
	}
	return name + ".test"
}
