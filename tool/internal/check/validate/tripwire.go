package validate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

// A tripwire appends to a file, which neither a test's own output nor its recover can hide.
// It goes into the changed file itself, so that build constraints cover both alike.
const (
	tripImport = `;import (mutconeOS "os"; mutconeSync "sync")`
	tripCall   = "mutconeTrip%d(%q);"
	tripFunc   = `
var mutconeDir%[1]d, _ = mutconeOS.Getwd()
var mutconeSeen%[1]d mutconeSync.Once

func mutconeTrip%[1]d(name string) {
	mutconeSeen%[1]d.Do(func() {
		f, _ := mutconeOS.OpenFile(%[2]q, mutconeOS.O_APPEND|mutconeOS.O_CREATE|mutconeOS.O_WRONLY, 0600)
		f.WriteString(mutconeDir%[1]d + "\t" + name + "\n")
		f.Close()
	})
}
`
)

// function is a top-level function, or a function literal in a variable.
type function struct {
	name  string
	shape string
	body  int // the offset just inside its brace
}

// plantTripwires writes an overlay in which each function that is new or changed reports that it ran, and returns its path.
func (c *Checker) plantTripwires(ctx context.Context, base, head *snapshot.Snapshot, changes []snapshot.Change) (string, error) {
	var old, current []git.Entry
	for _, change := range changes {
		if !strings.HasSuffix(change.Path, ".go") || passedOver.MatchString(change.Path) {
			continue
		}
		if change.Old.ID != "" {
			old = append(old, change.Old)
		}
		if change.New.ID != "" {
			current = append(current, change.New)
		}
	}
	before, beforeErr := base.ReadAll(ctx, old)
	after, afterErr := head.ReadAll(ctx, current)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return "", err
	}
	known := map[[3]string]bool{}
	for _, file := range before {
		functions, _ := functionsIn(file.Content)
		for _, f := range functions {
			known[[3]string{path.Dir(file.Path), f.name, f.shape}] = true
		}
	}
	replace := map[string]string{}
	for i, file := range after {
		functions, imports := functionsIn(file.Content)
		functions = slices.DeleteFunc(functions, func(f function) bool { return known[[3]string{path.Dir(file.Path), f.name, f.shape}] })
		if len(functions) == 0 {
			continue
		}
		source := file.Content
		text := slices.Concat(source[:imports], []byte(tripImport))
		for _, f := range functions {
			text = fmt.Appendf(append(text, source[imports:f.body]...), tripCall, i, file.Path+": "+f.name)
			imports = f.body
		}
		text = fmt.Appendf(append(text, source[imports:]...), tripFunc, i, filepath.Join(c.scratch, "tripped"))
		replace[c.path(file.Path)] = filepath.Join(c.scratch, strconv.Itoa(i)+".go")
		if err := os.WriteFile(replace[c.path(file.Path)], text, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(map[string]any{"Replace": replace})
	overlay := filepath.Join(c.scratch, "overlay.json")
	return overlay, errors.Join(err, os.WriteFile(overlay, data, 0o600))
}

// functionsIn lists a file's functions in order, and returns the offset at which an import can be added.
func functionsIn(source []byte) (functions []function, imports int) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, 0
	}
	offset := func(pos token.Pos) int { return fset.File(file.Pos()).Offset(pos) }
	name := ""
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ValueSpec:
			name = n.Names[0].Name
		case *ast.FuncLit:
			functions = append(functions, function{name, shape(n), offset(n.Body.Lbrace) + 1})
			return false
		case *ast.FuncDecl:
			if name = n.Name.Name; n.Recv.NumFields() > 0 {
				name = "(" + types.ExprString(n.Recv.List[0].Type) + ")." + name
			}
			if n.Body != nil {
				functions = append(functions, function{name, shape(n), offset(n.Body.Lbrace) + 1})
			}
			return false
		}
		return true
	})
	return functions, offset(file.Name.End())
}

// shape prints a syntax tree without its positions.
func shape(node ast.Node) string {
	var out bytes.Buffer
	_ = ast.Fprint(&out, nil, node, func(name string, value reflect.Value) bool { // a Buffer takes any write
		if pos, ok := value.Interface().(token.Pos); ok {
			if name == "Ellipsis" && pos.IsValid() {
				out.WriteString("...")
			}
			return false
		}
		return ast.NotNilFilter(name, value)
	})
	return out.String()
}
