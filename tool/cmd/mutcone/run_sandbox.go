package main

import (
	"os"
	"path/filepath"
	"strings"
)

// writable returns run.writable as absolute paths. No shell has expanded a ~ in mutcone.yaml.
func (p *project) writable() (paths []string) {
	for _, name := range p.config.Run.Writable {
		if home, err := os.UserHomeDir(); err == nil && (name == "~" || strings.HasPrefix(name, "~/")) {
			name = filepath.Join(home, name[1:])
		}
		paths = append(paths, p.config.Path("run.writable", name, p.root, p.dir))
	}
	return paths
}
