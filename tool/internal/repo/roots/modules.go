package roots

import (
	"cmp"
	"context"
	"go/build"
	"go/version"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// workspace is a go.work file. Its paths, like all of a Set's, are from the repository root, and start with ".." outside it.
type workspace struct {
	file   string
	syntax *modfile.WorkFile
}

// Place is where a repository lies, and the settings of the go command that bear on its modules.
type Place struct {
	root       string // absolute and free of symlinks
	work       string // GOWORK, if the user has set it
	modulesDir string // GOMODCACHE
}

// Locate asks go env. Without a go command, which a plan can do without, it takes the environment.
func Locate(ctx context.Context, root string) Place {
	// At the top of the file system the go command finds no go.work by itself, and no go.mod that asks for another toolchain.
	env, err := gocmd.ReadEnv(ctx, filepath.VolumeName(root)+string(filepath.Separator))
	if err != nil {
		gopath, _, _ := strings.Cut(build.Default.GOPATH, string(filepath.ListSeparator))
		env.GOWORK, env.GOMODCACHE = os.Getenv("GOWORK"), cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	}
	return Place{root, env.GOWORK, env.GOMODCACHE}
}

// Settle takes in what the repository's files do not say: GOWORK, a go.work above the repository,
// which absolute paths lead into it, and where the module cache is.
func (s *Set) Settle(place Place) {
	s.place = place
	switch {
	case place.work == "off":
		clear(s.workspaces)
	case filepath.IsAbs(place.work):
		name := s.resolve(".", place.work)
		chosen, known := s.workspaces[path.Dir(name)]
		if clear(s.workspaces); known && chosen.file == name {
			s.workspaces["."] = chosen
		} else if content, err := os.ReadFile(place.work); err == nil { // else the go command says what is wrong
			s.addWorkspace(".", name, content)
		}
	default:
		for dir := place.root; s.workspaces["."].syntax == nil && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			if content, err := os.ReadFile(filepath.Join(dir, "go.work")); err == nil {
				s.addWorkspace(".", s.resolve(".", filepath.Join(dir, "go.work")), content)
			}
		}
	}
	for _, dir := range s.Modules() {
		s.addReplacements(dir, s.replacements(dir))
	}
	for _, work := range s.workspaces {
		s.addReplacements(path.Dir(work.file), work.syntax.Replace)
	}
}

// addWorkspace makes a go.work file that of the modules at and below a folder.
func (s *Set) addWorkspace(over, file string, content []byte) {
	s.Workspace = true
	if syntax, err := modfile.ParseWork(file, trimMark(content), nil); err == nil {
		s.workspaces[over] = workspace{file, syntax}
		s.addReplacements(path.Dir(file), syntax.Replace)
	}
}

// resolve returns the path that a go.mod or go.work file in dir means by name.
func (s *Set) resolve(dir, name string) string {
	if !filepath.IsAbs(name) {
		if name = path.Join(dir, strings.ReplaceAll(name, `\`, "/")); filepath.IsLocal(name) || s.place.root == "" {
			return name
		}
		name = filepath.Join(s.place.root, name) // it may lead back in
	} else if real, err := filepath.EvalSymlinks(name); err == nil {
		name = real
	}
	if rel, err := filepath.Rel(s.place.root, name); err == nil {
		name = rel
	}
	return filepath.ToSlash(name)
}

func (s *Set) replacements(module string) []*modfile.Replace {
	if mod := s.modules[module]; mod != nil {
		return mod.Replace
	}
	return nil
}

func (s *Set) folders(dir string, replacements []*modfile.Replace) (dirs []string) {
	for _, r := range replacements {
		if r.New.Version == "" {
			dirs = append(dirs, s.resolve(dir, r.New.Path))
		}
	}
	return dirs
}

func (s *Set) uses(work workspace) (dirs []string) {
	for _, use := range work.syntax.Use {
		dirs = append(dirs, s.resolve(path.Dir(work.file), use.Path))
	}
	return dirs
}

// Modules lists the folders that have a go.mod, sorted.
func (s *Set) Modules() []string { return slices.Sorted(maps.Keys(s.modules)) }

// Module returns the folder of the closest go.mod, or "." if there is none.
func (s *Set) Module(dir string) string {
	for at := range Ancestors(dir) {
		if _, ok := s.modules[at]; ok {
			return at
		}
	}
	return "."
}

// Language returns the version of Go that a module is written in, as in "go1.22".
func (s *Set) Language(module string) string { return Language(s.modules[module]) }

// Language returns the version of Go that a go.mod file asks for. Without a go line, or a file, it is what the go command assumes.
func Language(mod *modfile.File) string {
	if mod == nil || mod.Go == nil {
		return "go1.16"
	}
	return version.Lang("go" + mod.Go.Version)
}

// workspaceOver returns the workspace that the go command finds from a folder.
func (s *Set) workspaceOver(dir string) (workspace, bool) {
	for at := range Ancestors(dir) {
		if work, ok := s.workspaces[at]; ok {
			return work, true
		}
	}
	return workspace{}, false
}

// WorkFile returns the go.work file that uses a module, or "".
func (s *Set) WorkFile(module string) string {
	if work, ok := s.workspaceOver(module); ok && slices.Contains(s.uses(work), module) {
		return work.file
	}
	return ""
}

// OutsideWorkspace reports whether the go command finds a go.work from a module's folder that leaves the module out.
func (s *Set) OutsideWorkspace(module string) bool {
	_, found := s.workspaceOver(module)
	return found && s.WorkFile(module) == ""
}

// Replaced lists the folders that a module's go.mod, or the go.work that uses it, puts in place of other modules.
func (s *Set) Replaced(module string) []string {
	dirs := s.folders(module, s.replacements(module))
	if work, _ := s.workspaceOver(module); s.WorkFile(module) != "" {
		dirs = append(dirs, s.folders(path.Dir(work.file), work.syntax.Replace)...)
	}
	return dirs
}

// Outside lists the go.work files and the modules beyond the repository that its own modules are built with, such as "../lib".
func (s *Set) Outside() (names []string) {
	for _, module := range s.Modules() {
		if names = append(names, s.Replaced(module)...); s.WorkFile(module) != "" {
			work, _ := s.workspaceOver(module)
			names = append(append(names, work.file, work.file+".sum"), s.uses(work)...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, "../") })
}

// IsHidden reports whether the go command passes over a file or folder of this name.
func IsHidden(name string) bool {
	return name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
}

// Hidden reports whether ./... passes over a folder, by its name or by an ignore line of its go.mod.
func (s *Set) Hidden(dir string) bool {
	root, ok := s.Of(dir)
	if rest, _ := Below(root.Dir, dir); !ok || dir != root.Dir && slices.ContainsFunc(strings.Split(rest, "/"), IsHidden) {
		return true
	}
	module := s.Module(dir)
	rest, _ := Below(module, dir)
	return s.modules[module] != nil && dir != module && slices.ContainsFunc(s.modules[module].Ignore, func(ignore *modfile.Ignore) bool {
		// "./x" is the folder x beside go.mod, and "x" is a folder x at any depth.
		name, anchored := strings.CutPrefix(ignore.Path, "./")
		at := strings.Index("/"+rest+"/", strings.TrimSuffix(path.Clean("/"+name), "/")+"/")
		return at == 0 || at > 0 && !anchored
	})
}
