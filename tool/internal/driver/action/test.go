package action

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// Test says how the build system would run a test binary.
type Test struct {
	Package    string            `json:"package"` // the import path of the package under test
	Executable string            `json:"executable"`
	Args       []string          `json:"args"`
	Files      map[string]string `json:"files"` // the tree that it runs in: each path there, and the input that it holds
	Dir        string            `json:"dir"`   // its working folder in that tree
	Env        map[string]string `json:"env"`
	InheritEnv []string          `json:"inherit_env"`
	Exclusive  bool              `json:"exclusive"` // only one copy of it may run at a time
	// These variables name the tree, and the temp folder. Each test process has its own.
	RootVariables []string `json:"root_variables"`
	TempVariables []string `json:"temp_variables"`
}

// environment takes nothing from the action's own but what the test asks for.
func (t Test) environment(root, temp string) []string {
	values := map[string]string{}
	for _, name := range t.RootVariables {
		values[name] = root
	}
	for _, name := range t.TempVariables {
		values[name] = temp
	}
	maps.Copy(values, t.Env)
	for _, name := range t.InheritEnv {
		if value, ok := os.LookupEnv(name); ok {
			values[name] = value
		}
	}
	var environment []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		environment = append(environment, name+"="+values[name])
	}
	return environment
}

// flags reads only the testing package's arguments. Any other is the test's own, even if go test has one of that name.
func (t Test) flags() (trial.Flags, error) {
	isTesting := func(i int) bool { return i >= 0 && strings.HasPrefix(strings.TrimLeft(t.Args[i], "-"), "test.") }
	var known []string
	for i, arg := range t.Args {
		if isTesting(i) || isTesting(i-1) && !strings.HasPrefix(arg, "-") {
			known = append(known, arg)
		}
	}
	flags, err := gocmd.ReadFlags("", known)
	return trial.Flags{Args: t.Args, Run: flags.Run, Skip: flags.Skip, Timeout: flags.Timeout}, err
}

// lay makes the tree. What comes from the checkout is copied, so that no mutant can write to it through a link.
func (t Test) lay(root string) error {
	if err := os.MkdirAll(filepath.Join(root, t.Dir), 0o777); err != nil {
		return err
	}
	for name, input := range t.Files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		place := copyInput
		if strings.HasPrefix(input, "bazel-out/") || strings.HasPrefix(input, "external/") {
			place = linkInput
		}
		if err := place(input, path); err != nil {
			return err
		}
	}
	return nil
}

func linkInput(input, path string) error {
	target, err := filepath.Abs(input)
	if err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// copyInput follows links, which a sandbox is made of. Inputs may overlap, as a folder and a file in it do.
func copyInput(input, path string) error {
	in, err := os.Open(input)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		names, err := in.Readdirnames(0)
		err = errors.Join(err, os.MkdirAll(path, 0o777))
		for _, name := range names {
			err = errors.Join(err, copyInput(filepath.Join(input, name), filepath.Join(path, name)))
		}
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o200)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
