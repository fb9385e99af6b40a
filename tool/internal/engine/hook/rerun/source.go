// Package rerun is compiled into users' tests. It lets mutcone run a test many times in one process, each time with
// another mutant, and says after each run whether the process is still as it was before.
package rerun

import (
	"bytes"
	"embed"
	"reflect"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

//go:embed files_linux.go rerun_linux.go state_linux.go
var source embed.FS

// Files returns this package's other files by name, for a module that has package hook at the given import path.
func Files(hookPath string) (map[string][]byte, error) {
	entries, err := source.ReadDir(".")
	files := map[string][]byte{}
	for _, e := range entries {
		content, err := source.ReadFile(e.Name())
		if err != nil {
			return nil, err
		}
		files[e.Name()] = bytes.Replace(content, []byte(reflect.TypeFor[hook.Key]().PkgPath()), []byte(hookPath), 1)
	}
	return files, err
}
