package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Scratch makes a temporary folder for one run, and clears up after runs that were killed outright.
// The caller removes it with RemoveAll.
func Scratch() (string, error) {
	temp, err := filepath.EvalSymlinks(cmp.Or(os.Getenv("GOTMPDIR"), os.TempDir())) // where go test would run programs
	if err != nil {
		return "", err
	}
	if temp, err = filepath.Abs(temp); err != nil {
		return "", err
	}
	removeAbandoned(temp)
	dir, err := os.MkdirTemp(temp, scratchPrefix)
	if err != nil {
		return "", err
	}
	return dir, claim(dir)
}

const scratchPrefix = "mutcone-run-"

func removeAbandoned(temp string) {
	entries, _ := os.ReadDir(temp) // only tidiness is at stake
	for _, e := range entries {
		suffix, ours := strings.CutPrefix(e.Name(), scratchPrefix)
		if _, err := strconv.ParseUint(suffix, 10, 64); ours && err == nil && e.IsDir() {
			if dir := filepath.Join(temp, e.Name()); abandoned(dir) {
				EndStrays(dir)
				_ = RemoveAll(dir)
			}
		}
	}
}
