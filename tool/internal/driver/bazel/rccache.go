package bazel

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// savedRC is what one session leaves for the next, which then need not ask Bazel for the bazelrc lines first.
type savedRC struct {
	Words   rc
	Digests map[string]string // of the files that they came from, by path
}

func digestOf(path string) string {
	content, _ := os.ReadFile(path) // A file that is missing counts as empty.
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// saveRC ignores errors: without the file, the next session only takes longer.
func saveRC(dir string, words rc, files []string) {
	saved := savedRC{words, map[string]string{}}
	for _, file := range files {
		saved.Digests[file] = digestOf(file)
	}
	if data, err := json.Marshal(saved); err == nil && dir != "" && os.MkdirAll(dir, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(dir, "rc.json"), data, 0o600)
	}
}

// loadRC refuses lines whose files have changed, since even one query with the old options could make Bazel drop its analysis.
func loadRC(dir string) (words rc, ok bool) {
	var saved savedRC
	data, err := os.ReadFile(filepath.Join(dir, "rc.json"))
	if dir == "" || err != nil || json.Unmarshal(data, &saved) != nil {
		return nil, false
	}
	for file, digest := range saved.Digests {
		if digestOf(file) != digest {
			return nil, false
		}
	}
	return saved.Words, true
}
