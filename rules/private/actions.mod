// What Bazel compiles mutcone-action with. It must build with Go 1.24, so these versions win over go.mod's in every Bazel build.
// Check it with: GOTOOLCHAIN=go1.24.0 go build -modfile rules/private/actions.mod ./tool/cmd/mutcone-action
module github.com/mutcone/mutcone

go 1.24.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	golang.org/x/sync v0.19.0
	golang.org/x/sys v0.41.0
	google.golang.org/protobuf v1.36.12
)
