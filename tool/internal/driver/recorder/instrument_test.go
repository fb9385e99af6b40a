package recorder

import (
	"embed"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"runtime"
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/engine/hook"
)

const tricky = "\ufeff// Package p has CRLF here.\r\n" + `package p; import ("time"; "math/rand")

const three = 3

var a, b = func() int { return rand.Int() }, time.Now

type T[K comparable] struct{ m map[K]int }

func (t *T[K]) First() (k K) {for k := range(t.m){return k};return}

func empty() {}

func labels(c chan int, m map[int]int) (i uint8) {
	goto later
later:
	time.Sleep(0)
outer:
	for k := range m {
		select {
		case <-time.After(0):
			break outer
		case c <- k:
			go empty()
		}
	}
again:
	for rand.Int() > 0 {
		continue again
	}
	for i = range three {
		return
	}
	switch now := time.Now(); {
	case now.After(time.Now()):
		fallthrough
	default:
		if false {
		} else if rand.Int() > 0 {
		}
	}
	for v := range func(func(int) bool) {} {
		return uint8(v)
	}
	return
} // no final newline`

// withHook imports package hook as "h".
type withHook struct {
	types.Importer
	hook *types.Package
}

func (i withHook) Import(path string) (*types.Package, error) {
	if path == "h" {
		return i.hook, nil
	}
	return i.Importer.Import(path)
}

func TestInstrumentedCodeCompilesAndKeepsItsLines(t *testing.T) {
	fset := token.NewFileSet()
	parse := func(content []byte) *ast.File {
		file, err := parser.ParseFile(fset, "", content, parser.SkipObjectResolution)
		if err != nil {
			t.Fatalf("%v\n%s", err, content)
		}
		return file
	}
	var files []*ast.File
	for _, source := range []embed.FS{hook.Source, hook.RecordSource} {
		entries, _ := source.ReadDir(".")
		for _, entry := range entries {
			content, _ := source.ReadFile(entry.Name())
			if !strings.HasPrefix(entry.Name(), "attach_") || strings.Contains(entry.Name(), "windows") == (runtime.GOOS == "windows") {
				files = append(files, parse(content))
			}
		}
	}
	standard := importer.ForCompiler(fset, "source", nil)
	hookPackage, err := (&types.Config{Importer: standard}).Check("h", fset, files, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, generics := range []bool{true, false} {
		done := instrument(source{path: "p.go", content: []byte(tricky), hook: "h", generics: generics})
		if _, err := (&types.Config{Importer: withHook{standard, hookPackage}}).Check("p", fset, []*ast.File{parse(done.content)}, nil); err != nil {
			t.Fatalf("%v\n%s", err, done.content)
		}
		line := func(text string) int { return strings.Count(text[:strings.Index(text, "no final newline")], "\n") }
		if line(string(done.content)) != line(tricky) {
			t.Errorf("lines have moved:\n%s", done.content)
		}
		// Nine uses of chance in statements, and three loops that may be over a map.
		if len(done.doubts) != 12 {
			t.Errorf("the places of chance are %v", done.doubts)
		}
	}
}
