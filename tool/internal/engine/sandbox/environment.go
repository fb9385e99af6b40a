package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/folder"
)

// boxVariable marks a box's processes, so that one which has left its group can be found.
const boxVariable = "_MUTCONE_BOX"

// Git sets these for a hook. They would lead a test's git commands to the real repository.
var gitVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}

// environment points a process's variables at the private folders.
func (b *Box) environment(given []string, dir string) []string {
	var env []string
	ceilings := []string{b.Scratch.Dir} // git must not find the real repository above a private folder
	for _, entry := range given {
		switch name, value, _ := strings.Cut(entry, "="); {
		case slices.Contains(gitVariables, name):
		case name == "GIT_CEILING_DIRECTORIES":
			ceilings = append(ceilings, value)
		default:
			env = append(env, name+"="+b.redirect(name, value))
		}
	}
	if !b.needs.RealTemp {
		env = append(env, "TMPDIR="+b.Temp)
		if b.goTemp != "" { // it may be set with go env -w, where a go command would find it
			env = append(env, "GOTMPDIR="+b.temps[1])
		}
		for _, temp := range b.temps {
			ceilings = append(ceilings, filepath.Dir(temp))
		}
	}
	// A ceiling inside the checkout is right for the temp folder, but must not cut the package's own folder off.
	ceilings = slices.DeleteFunc(ceilings, func(c string) bool {
		return folder.Holds(b.Path("."), c) && folder.Holds(c, dir) && folder.Holds(c, b.Temp)
	})
	return append(env, "PWD="+dir, boxVariable+"="+b.dir, "GIT_CEILING_DIRECTORIES="+strings.Join(ceilings, string(os.PathListSeparator)))
}

func (b *Box) redirect(name, value string) string {
	home := b.realHome
	switch name = strings.ToUpper(name); {
	case name == "TMP" || name == "TEMP" || name == "TMPDIR":
		if !b.needs.RealTemp {
			return b.Temp
		}
	case name == "HOME" || name == "USERPROFILE" || strings.HasSuffix(name, "APPDATA") || strings.HasPrefix(name, "XDG_"):
		if folder.Holds(home, value) {
			return moved(value, home, b.home.dir)
		}
	case !b.needs.Copy || !filepath.IsAbs(value) || name == "GOTMPDIR":
	case name == "GOWORK": // it may lie above the checkout
		return b.tree.path(resolved(value))
	case folder.Holds(b.Root, value) && !strings.ContainsRune(value, os.PathListSeparator) && !b.tree.leavesOut(value):
		return b.tree.path(value)
	}
	return value
}
