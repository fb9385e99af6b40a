package cache

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/folder"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// The log of what tests read starts with m.Run, and sees neither os.Environ nor C code. This file makes up for that.
// It takes the code that initialisers, init and TestMain can run, and judges by what that mentions how far it may read.

var (
	// readsFile matches those of the standard library's names, and of methods, that may read a file.
	readsFile    = regexp.MustCompile(`File|Dir|Glob|Walk|Open|Load|[sS]tat$|[lL]ink|CopyFS`)
	variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)

// unlogged is what a test binary may read without a line in the log.
type unlogged struct {
	reach                     pb.Basis_Reach
	files, folders, variables []string
}

// earlyCode works that out for the testers of one run.
type earlyCode struct {
	root     string
	mentions map[*load.Package]mentions
}

func newEarlyCode(root string) *earlyCode { return &earlyCode{root, map[*load.Package]mentions{}} }

func (e *earlyCode) of(t *load.Tester) (u unlogged) {
	linked, own := t.Main.Closure(), map[string]bool{}
	var reads, climbs, starts bool
	for _, p := range linked {
		own[p.SourcePath()] = p.InRepository(e.root)
		if e.mentionsOf(p).wholeEnvironment || len(p.CgoFiles) > 0 {
			u.variables = []string{symbol.AnyVariable}
		}
		reads, climbs = reads || len(p.CgoFiles) > 0, climbs || len(p.CgoFiles) > 0
	}
	var texts []string
	for _, d := range load.Code(e.worthParsing(linked, u.variables != nil)).AtStart() {
		reader := slices.ContainsFunc(d.Uses, func(use graph.Use) bool { return mayRead(use, own[d.ImportPath], own) })
		if slices.Contains(d.Uses, graph.Use{ImportPath: "os/exec", Name: "LookPath"}) {
			u.folders = slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
		}
		u.variables, reads, starts = append(u.variables, d.Variables...), reads || reader, starts || d.StartsProcess
		if own[d.ImportPath] || reader { // a library's other strings say nothing of this repository
			texts, climbs = slices.AppendSeq(texts, symbol.Words(d.Paths)), climbs || d.Climbs
		}
	}
	switch {
	case starts:
		u.reach = pb.Basis_EVERYTHING
	case reads && climbs:
		u.reach = pb.Basis_TREE_DATA
	case reads:
		u.reach = pb.Basis_FOLDER_DATA
	}
	if reads {
		e.addNamed(&u, t.Dir, slices.Concat(texts, u.variables))
	}
	u.variables = slices.Compact(slices.Sorted(slices.Values(u.variables)))
	return u
}

// mayRead reports whether a use may lead to a file. The repository's own code may hand a path to any library.
func mayRead(use graph.Use, byOwnCode bool, own map[string]bool) bool {
	switch {
	case !byOwnCode:
		return slices.Contains(openers, use.ImportPath+"."+use.Name)
	case use.ImportPath == "" || roots.IsStandard(use.ImportPath): // such as template.New("").ParseFiles
		return readsFile.MatchString(use.Name)
	}
	return !own[use.ImportPath]
}

// addNamed takes each string for a variable, and it or that variable's value for a file, which may lie beyond the reach.
func (e *earlyCode) addNamed(u *unlogged, dir string, texts []string) {
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		value, set := os.LookupEnv(text)
		isVariable := set || variableName.MatchString(text)
		if isVariable {
			u.variables, text = append(u.variables, text), value
		} else {
			text = strings.ReplaceAll(text, "?", " ") // as package symbol spells a space
		}
		if !filepath.IsAbs(text) {
			text = filepath.Join(dir, text)
		}
		switch info, err := os.Stat(text); {
		case folder.Holds(dir, text) || sandbox.IsDevice(text):
		case folder.Holds(e.root, text):
			if err == nil {
				u.reach = max(u.reach, pb.Basis_TREE_DATA)
			}
		// A file that is absent may appear. But a value that names no file may be a secret, and must not get into a report.
		case err == nil && info.Mode().IsRegular(), err != nil && !isVariable && !strings.Contains(text, "*"):
			u.files = append(u.files, text)
		}
	}
}
