package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// goVariable is set by rules/private/command.bzl, to the go command of the workspace's SDK.
const goVariable = "BAZEL_GO_FOR_MUTCONE"

// This comes before any command, since each of them reads paths from the working directory.
func init() {
	if err := leaveRunfiles(); err != nil {
		fmt.Fprintln(os.Stderr, "mutcone:", err)
		os.Exit(exitFailure)
	}
}

// leaveRunfiles goes back to the folder in which the user typed `bazel run`, which starts a program among its runfiles.
// The variable alone is not enough: a script under `bazel run` hands it on after it has gone to a folder of its choice.
func leaveRunfiles() error {
	typedIn := os.Getenv("BUILD_WORKING_DIRECTORY")
	if typedIn == "" {
		return nil
	}
	dir, err := os.Getwd()
	if err != nil || !strings.HasSuffix(filepath.Dir(dir), ".runfiles") {
		return err
	}
	if _, missing := exec.LookPath("go"); missing != nil && os.Getenv(goVariable) != "" {
		sdkGo, err := filepath.EvalSymlinks(filepath.Join(dir, os.Getenv(goVariable)))
		if err != nil {
			return err
		}
		if err := os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(sdkGo)); err != nil {
			return err
		}
	}
	if err := os.Chdir(typedIn); err != nil {
		return err
	}
	return os.Setenv("PWD", typedIn)
}
