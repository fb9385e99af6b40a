package scope

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/roots"
)

// switchesOn reports whether an edit brings old code up for mutation: into the run's build, or out from under a generated mark.
func (c *Change) switchesOn(edit git.Edit) bool {
	if edit.Old == "" || edit.New == "" || isTest(edit.New) {
		return false
	}
	mutable := func(name string, s source) bool {
		return c.isBuilt(name, s) && !s.isGenerated() && !c.isVendored(name) && !inHiddenFolder(name)
	}
	return mutable(edit.New, c.after[edit.New]) && !mutable(edit.Old, c.before[edit.Old])
}

func (c *Change) isBuilt(name string, s source) bool { return c.constraintOn(name, s) == "" }

// constraintOn says what keeps a file out of the run's build, by its name and its first lines, or returns "".
func (c *Change) constraintOn(name string, s source) string {
	platform := c.build
	platform.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(s.text)), nil }
	if roots.IsHidden(path.Base(name)) {
		return "the go command passes over a file of this name"
	}
	if match, err := platform.MatchFile("", path.Base(name)); err == nil && !match {
		return fmt.Sprintf("build constraints leave it out on %s/%s", platform.GOOS, platform.GOARCH)
	}
	if !platform.CgoEnabled && s.imports("C") {
		return "it needs cgo, which is off"
	}
	return ""
}

// Obstacle says what keeps a changed file from being built, as far as the file and its place show, or returns "".
func (c *Change) Obstacle(name string) string {
	if c.isSparse(name) {
		return outsideCheckout
	}
	if why := c.constraintOn(name, c.after[name]); why != "" || !inHiddenFolder(name) {
		return why
	}
	return "the go command passes over its folder"
}

const outsideCheckout = "it is outside the sparse checkout"

// isSparse reports whether git has a file at the head that the disk lacks.
func (c *Change) isSparse(name string) bool {
	_, listed := c.Head.Find(name)
	_, err := os.Lstat(filepath.Join(c.repo.Root, filepath.FromSlash(name)))
	return listed && err != nil
}

func inHiddenFolder(name string) bool {
	return path.Dir(name) != "." && slices.ContainsFunc(strings.Split(path.Dir(name), "/"), roots.IsHidden)
}

// header parses a file as far as its imports. Of one with a syntax error it has what comes before that.
func (s source) header() *ast.File {
	tree, _ := parser.ParseFile(token.NewFileSet(), "", append([]byte{}, s.text...), parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
	return tree
}

func (s source) isGenerated() bool { return ast.IsGenerated(s.header()) }

func (s source) imports(importPath string) bool {
	return slices.ContainsFunc(s.header().Imports, func(spec *ast.ImportSpec) bool { return strings.Trim(spec.Path.Value, "\"`") == importPath })
}
