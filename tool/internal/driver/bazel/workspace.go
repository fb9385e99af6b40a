// Package bazel drives the rules in rules/ through the bazel program, and wires a workspace up for them.
package bazel

import "github.com/mutcone/mutcone/tool/internal/driver/buildsystem"

// The files that mark the root of a workspace. Of the last two, Bazel prefers the first.
var (
	moduleFile     = "MODULE.bazel"
	workspaceFiles = []string{"WORKSPACE.bazel", "WORKSPACE"}
)

// BuildFiles are what a package's file may be called, the preferred name first.
var BuildFiles = []string{"BUILD.bazel", "BUILD"}

// FindWorkspace returns the root of the workspace that holds dir.
func FindWorkspace(dir string) (string, error) {
	return buildsystem.FindRoot(dir, append([]string{moduleFile}, workspaceFiles...)...)
}
