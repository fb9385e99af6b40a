package hook

import "embed"

// Source holds this package's other files, for a driver to compile into the code under test.
//
//go:embed board.go hook.go sample.go session.go tests.go attach_unix.go attach_windows.go
var Source embed.FS
