package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A subject is a git repository, made when it is first needed. Its working tree differs from HEAD by 30 lines of one file.
type subject struct {
	name string
	open func() (dir string)
}

const changedLines = 30

func (b *bench) subject(name string, fill func(dir string) (edited string)) subject {
	return subject{name, sync.OnceValue(func() string {
		dir := filepath.Join(b.dir, "subjects", name)
		edited := fill(dir)
		whole := string(must(os.ReadFile(edited)))
		lines := strings.SplitAfter(whole, "\n")
		middle := (len(lines) - changedLines) / 2
		write(edited, strings.Join(lines[:middle], "")+strings.Join(lines[middle+changedLines:], ""))
		b.commit(dir)
		write(edited, whole)
		b.exec(dir, "go", "test", "./"+path.Dir(b.edited(dir)[0])) // warms the dependencies
		return dir
	})}
}

func (b *bench) commit(dir string) {
	b.exec(dir, "git", "init", "-q")
	b.exec(dir, "git", "add", "-A")
	b.exec(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "base")
}

// download puts a version of a module in place of a folder.
func (b *bench) download(module, dir string) {
	var download struct{ Dir string }
	check(json.Unmarshal([]byte(b.exec(b.dir, "go", "mod", "download", "-json", module).stdout), &download))
	check(os.RemoveAll(dir))
	check(os.CopyFS(dir, os.DirFS(download.Dir)))
}

// edited returns one changed source file of each changed package, slash-separated and relative to dir.
func (b *bench) edited(dir string) []string {
	names := strings.Fields(b.exec(dir, "git", "diff", "--name-only", "--diff-filter=d", "--", "*.go", ":!*_test.go").stdout)
	slices.SortStableFunc(names, func(a, b string) int { return strings.Compare(path.Dir(a), path.Dir(b)) })
	return slices.CompactFunc(names, func(a, b string) bool { return path.Dir(a) == path.Dir(b) })
}

// chill makes the go command compile the changed packages again, and all above them, as after a real edit.
// A blank constant would not do: it leaves the compiled package as it was.
func (b *bench) chill(dir string) {
	for _, name := range b.edited(dir) {
		name = filepath.Join(dir, name)
		code, _, _ := strings.Cut(string(must(os.ReadFile(name))), "\nconst Chill = ")
		write(name, fmt.Sprintf("%s\nconst Chill = %d\n", code, time.Now().UnixNano()))
	}
}

// pinned is a module as published. The change is the middle of its largest file.
func (b *bench) pinned(module string) subject {
	return b.subject(strings.Split(strings.Split(module, "@")[0], "/")[2], func(dir string) (largest string) {
		b.download(module, dir)
		var size int64
		for _, name := range must(fs.Glob(os.DirFS(dir), "*.go")) {
			name = filepath.Join(dir, name)
			if info := must(os.Stat(name)); info.Size() > size && !strings.HasSuffix(name, "_test.go") {
				largest, size = name, info.Size()
			}
		}
		return largest
	})
}

// monorepo has groups of five packages, in each of which four import the first. The change is in one such first package.
func (b *bench) monorepo(packages int) subject {
	return b.subject(fmt.Sprint("mono", packages), func(dir string) string {
		for i := range packages {
			imported := ""
			if i%5 != 0 {
				imported = fmt.Sprintf("example.com/m/g%d/p0", i/5)
			}
			writePackage(filepath.Join(dir, fmt.Sprintf("g%d/p%d", i/5, i%5)), imported, 8, 8)
		}
		write(filepath.Join(dir, "go.mod"), "module example.com/m\n\ngo 1.22\n")
		return filepath.Join(dir, "g0/p0/p.go")
	})
}

// wide has over 100,000 mutants. Tests reach one function in fifty, so that it ends within minutes.
func (b *bench) wide() subject {
	return b.subject("wide", func(dir string) string {
		for i := range 50 {
			writePackage(filepath.Join(dir, fmt.Sprint("p", i)), "", 250, 5)
		}
		write(filepath.Join(dir, "go.mod"), "module example.com/m\n\ngo 1.22\n")
		return filepath.Join(dir, "p0/p.go")
	})
}

// writePackage writes functions of nine mutants each.
func writePackage(dir, imported string, functions, tested int) {
	code, tests := "package p\n", "package p\n\nimport \"testing\"\n"
	if imported != "" {
		code += fmt.Sprintf("\nimport base %q\n\nvar Start = base.F3(1, 9) + base.F4(1, 9)\n", imported)
	}
	for i := range functions {
		code += fmt.Sprintf("\nfunc F%d(n, limit int) int {\n\tif n > limit {\n\t\treturn limit\n\t}\n\treturn n + %[1]d*limit\n}\n", i+2)
	}
	for i := range tested {
		tests += fmt.Sprintf("\nfunc TestF%d(t *testing.T) {\n\tif F%[1]d(9, 4) != 4 || F%[1]d(1, 4) != %d {\n\t\tt.Fail()\n\t}\n}\n", i+2, 1+(i+2)*4)
	}
	write(filepath.Join(dir, "p.go"), code)
	write(filepath.Join(dir, "p_test.go"), tests)
}

func write(name, content string) {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	check(os.WriteFile(name, []byte(content), 0o644))
}
