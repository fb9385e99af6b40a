package action

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
)

// Exports says where the compiler left the types of the packages that one imports.
type Exports struct {
	Imports map[string]Export `json:"imports"` // by import path
	Stdlib  string            `json:"stdlib"`  // holds PATH.a for any other
}

// Export is one compiled package.
type Export struct {
	Package string `json:"package"` // the path that it was compiled under, which vendoring can make differ
	File    string `json:"file"`
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (e Exports) importer() types.Importer {
	files := map[string]string{}
	for _, export := range e.Imports {
		files[export.Package] = export.File
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if file, ok := files[path]; ok {
			return os.Open(file)
		}
		return os.Open(filepath.Join(e.Stdlib, path+".a"))
	})
	return importerFunc(func(path string) (*types.Package, error) {
		if export, ok := e.Imports[path]; ok {
			path = export.Package
		}
		return compiled.Import(path)
	})
}
