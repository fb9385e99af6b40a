package scope_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
)

type files = gittest.Files

const calc = `package calc

// Add adds.
func Add(a, b int) int {
	return a + b // the sum
}

func Sub(a, b int) int {
	return a - b
}
`

const calcTest = `package calc

import "testing"

func TestAdd(t *testing.T) {
	if Add(1, 2) != 3 {
		t.Fail()
	}
}
`

func edit(text string, oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(text) }

var (
	line5      = edit(calc, "a + b", "b + a")
	line9      = edit(calc, "a - b", "-b + a")
	lines5And9 = edit(line5, "a - b", "-b + a")
)

// branch returns a repository on a new branch off main.
func branch(t *testing.T, extra files) gittest.Repo {
	t.Helper()
	base := files{"go.mod": "module calc\n", "calc.go": calc, "calc_test.go": calcTest}
	for name, content := range extra {
		base[name] = content
	}
	r := gittest.New(t, base)
	r.Git("checkout", "--quiet", "-b", "work")
	return r
}

func diff(t *testing.T, r gittest.Repo) *pb.Scope {
	t.Helper()
	c, err := scope.Diff(t.Context(), r.Repo, "main", scope.Options{TestChanges: scope.TestsByFile})
	if err != nil {
		t.Fatal(err)
	}
	return c.Scope
}

// expect compares the scope with text such as "1: a.go 3-4 9-9", which starts with the count of changed files.
func expect(t *testing.T, r gittest.Repo, want string) {
	t.Helper()
	s := diff(t, r)
	got := fmt.Sprintf("%d:", s.ChangedFiles)
	for _, pkg := range s.Packages {
		for _, file := range pkg.Files {
			got += " " + file.Path
			for _, lines := range file.Lines {
				got += fmt.Sprintf(" %d-%d", lines.First, lines.Last)
			}
		}
	}
	if got != want {
		t.Errorf("scope is %q, want %q", got, want)
	}
}

func symlink(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil {
		t.Skip(err)
	}
}

func TestEdits(t *testing.T) {
	const example = "package calc\n\nfunc ExampleAdd() {\n\t// Output:\n\t// 3\n}\n"
	const raw = "package calc\n\nvar s = `a\nb`\n"
	for name, c := range map[string]struct {
		base, change files
		want         string
	}{
		"nothing":                    {want: "0:"},
		"modified":                   {nil, files{"calc.go": lines5And9}, "1: calc.go 5-5 9-9"},
		"added":                      {nil, files{"calc.go": calc + "\n// One is 1.\nfunc One() int {\n\n\treturn 1\n}\n"}, "1: calc.go 13-16"},
		"deleted lines":              {nil, files{"calc.go": edit(calc, "\treturn a - b\n", "")}, "1:"},
		"new file":                   {nil, files{"p/new.go": "// Package p.\npackage p\n\nvar V = 1"}, "1: p/new.go 1-4"},
		"ignored file":               {files{".gitignore": "gen.go\n"}, files{"gen.go": "package calc\n"}, "0:"},
		"below a long comment":       {nil, files{"calc.go": edit(line9, "// Add adds.", "/* Add\n\nadds. */")}, "1: calc.go 11-11"},
		"above a new comment":        {nil, files{"calc.go": edit(calc, "a - b\n", "-b + a\n\n\t// Why.\n")}, "1: calc.go 9-9"},
		"trailing spaces":            {nil, files{"calc.go": edit(calc, "a - b", "a - b \t")}, "1:"},
		"code and its test":          {nil, files{"calc.go": line9, "calc_test.go": edit(calcTest, "Fail", "FailNow")}, "2: calc.go 1-10"},
		"after a file with no lines": {files{"a.go": raw + "var a int\n"}, files{"a.go": raw, "calc.go": line9}, "2: calc.go 9-9"},
		"docs":                       {nil, files{"README.md": "words\n"}, "0:"},
		"comments":                   {nil, files{"calc.go": edit(calc, "adds.", "adds\n// up.", "the sum", "total", "\treturn a -", "\t/* x\n\ty */\n\treturn a -")}, "1:"},
		"test comments":              {nil, files{"calc_test.go": edit(calcTest, "func ", "// A test.\nfunc ")}, "1:"},
		"uncommented":                {files{"calc.go": edit(calc, "func Sub", "/*\nfunc Sub") + "*/\n"}, files{"calc.go": calc}, "1: calc.go 8-10"},
		"ignore removed":             {files{"calc.go": edit(calc, "// the sum", "//mutcone:ignore")}, files{"calc.go": calc}, "1: calc.go 5-5"},
		"raw string":                 {files{"s.go": raw}, files{"s.go": edit(raw, "a\nb", "a\n\nb")}, "1: s.go 4-4"},
		"like a patch":               {files{"s.go": raw}, files{"s.go": edit(raw, "a\nb", "a\n++ b/x\n@@ -1 +1 @@\nb")}, "1: s.go 4-5"},
		"example output":             {files{"calc_test.go": example}, files{"calc_test.go": edit(example, "3", "4")}, "1: calc.go 1-10"},
		"weaker test":                {nil, files{"calc_test.go": edit(calcTest, "\t\tt.Fail()\n", "")}, "1: calc.go 1-10"},
		"deleted test":               {nil, files{"calc_test.go": ""}, "1: calc.go 1-10"},
		"new test":                   {files{"v.go": raw}, files{"v_test.go": "package calc\n"}, "1: v.go 1-4"},
		"moved":                      {nil, files{"calc.go": "", "sum.go": calc}, "0:"},
		"moved with test":            {nil, files{"calc.go": "", "calc_test.go": "", "p/calc.go": calc, "p/calc_test.go": calcTest}, "0:"},
		"moved and edited":           {nil, files{"calc.go": "", "p/sum.go": line9}, "1: p/sum.go 9-9"},
		"copied, then edited":        {nil, files{"calc.go": line9, "p/calc.go": calc}, "2: calc.go 9-9 p/calc.go 1-10"},
		"copied":                     {nil, files{"p/calc.go": calc}, "1: p/calc.go 1-10"},
		"moved out of test":          {files{"h_test.go": raw}, files{"h_test.go": "", "h.go": raw}, "2: h.go 1-4"},
		"CRLF":                       {nil, files{"calc.go": edit(line9, "\n", "\r\n"), "calc_test.go": edit(calcTest, "\n", "\r\n")}, "1: calc.go 9-9"},
		"byte order mark":            {nil, files{"calc.go": "\ufeff" + line9}, "1: calc.go 9-9"},
		"no final newline":           {nil, files{"calc.go": strings.TrimSpace(line9)}, "1: calc.go 9-9"},
		"odd paths": {
			files{"a/x y.go": calc, "b/é'.go": calc}, files{"a/x y.go": line5, "b/é'.go": line9},
			"2: a/x y.go 5-5 b/é'.go 9-9",
		},
		"other files beside": {
			files{"x.bin": "\x00\x01", "l.txt": "caf\xe9\n", "d1.go": "package calc\n", "d2.txt": "2\n"},
			files{"x.bin": "\x00\x02", "l.txt": "th\xe9\n", "d1.go": "", "d2.txt": "", "calc.go": line5},
			"2: calc.go 5-5",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := branch(t, c.base)
			r.Write(c.change)
			expect(t, r, c.want)
			r.Git("add", "--all")
			expect(t, r, c.want)
			r.Commit(nil)
			expect(t, r, c.want)
		})
	}
}

func TestCommittedStagedAndUnstagedAddUp(t *testing.T) {
	r := branch(t, nil)
	r.Commit(files{"calc.go": line5})
	r.Write(files{"calc.go": lines5And9})
	r.Git("add", "calc.go")
	final := edit(lines5And9, "func Add", "func Plus")
	r.Write(files{"calc.go": final})
	expect(t, r, "1: calc.go 4-5 9-9")
	s := diff(t, r)
	if sum := sha256.Sum256([]byte(final)); string(s.Packages[0].Files[0].Sha256) != string(sum[:]) {
		t.Error("the hash is not that of the file on disk")
	}
	if want := r.Git("rev-parse", "main"); s.MergeBase != want || s.Ref != "main" || s.Packages[0].Dir != "." {
		t.Errorf("got %v, want merge base %s", s, want)
	}
}

func TestModeSubmoduleAndSymlinkAreOutOfScope(t *testing.T) {
	r := branch(t, files{"other.go": "package calc\n"})
	r.Git("update-index", "--chmod=+x", "other.go")
	r.Git("update-index", "--add", "--cacheinfo", "160000,"+r.Git("rev-parse", "HEAD")+",sub.go")
	r.Git("commit", "--quiet", "--message=modes")
	symlink(t, "other.go", r.Path("link.go"))
	r.Write(files{"calc.go": line5})
	expect(t, r, "1: calc.go 5-5")
}

func TestFilesThatGitWasToldNotToWatch(t *testing.T) {
	r := branch(t, files{"p/sparse.go": calc})
	r.Git("update-index", "--assume-unchanged", "calc.go")
	r.Git("update-index", "--skip-worktree", "p/sparse.go")
	r.Write(files{"calc.go": line5, "p/sparse.go": ""})
	expect(t, r, "1: calc.go 5-5")
}

func TestConfigurationHasNoEffect(t *testing.T) {
	const config = `[diff]
external = false
noprefix = true
mnemonicPrefix = true
relative = true
interHunkContext = 9
context = 9
renames = false
[diff "upper"]
textconv = false
[color]
ui = always
[status]
showUntrackedFiles = no
branch = true
[core]
autocrlf = true
`
	for _, attributes := range []string{"*.go -diff\n", "*.go diff=upper\n"} {
		r := branch(t, files{".gitattributes": attributes, "old.go": "package calc\n\nvar V = 1\n"})
		r.Write(files{"calc.go": lines5And9, "new.go": "package p\n", "old.go": "", "moved.go": "package calc\n\nvar V = 1\n", ".git/user": config})
		r.Git("config", "include.path", "user")
		t.Setenv("GIT_CONFIG_GLOBAL", r.Path(".git/user"))
		t.Setenv("GIT_DIFF_OPTS", "--unified=5")
		t.Setenv("GIT_EXTERNAL_DIFF", "false")
		expect(t, r, "2: calc.go 5-5 9-9 new.go 1-1")
	}
}

func TestOnlyTheBranchsOwnChanges(t *testing.T) {
	r := branch(t, nil)
	r.Commit(files{"calc.go": line5})
	r.Git("checkout", "--quiet", "main")
	r.Commit(files{"calc.go": line9, "more.go": "package calc\n"})
	r.Git("checkout", "--quiet", "work")
	expect(t, r, "1: calc.go 5-5")
	r.Git("merge", "--quiet", "--no-edit", "main")
	expect(t, r, "1: calc.go 5-5")
}

func TestTheSameFromAnyFolder(t *testing.T) {
	r := branch(t, files{"mod/go.mod": "module m\n", "mod/p/p.go": calc})
	r.Commit(files{"mod/p/p.go": line9})
	linked, link := filepath.Join(t.TempDir(), "linked"), filepath.Join(t.TempDir(), "link")
	r.Git("worktree", "add", "--quiet", "--detach", linked)
	symlink(t, r.Root, link)
	for _, dir := range []string{r.Root, r.Path("mod"), r.Path("mod/p"), filepath.Join(link, "mod"), linked} {
		expect(t, gittest.Open(t, dir), "1: mod/p/p.go 9-9")
	}
	if got := gittest.Open(t, link).Root; got != r.Root {
		t.Errorf("the root through a symlink is %s, want %s", got, r.Root)
	}
}

func TestErrorsNameTheRemedy(t *testing.T) {
	r := branch(t, nil)
	r.Commit(files{"calc.go": line5})
	clone := func(args ...string) gittest.Repo {
		dir := t.TempDir()
		r.Git(append(append([]string{"clone", "--quiet"}, args...), "file://"+filepath.ToSlash(r.Root), dir)...)
		return gittest.Open(t, dir)
	}
	r.Git("tag", "unrelated", r.Git("commit-tree", "-m", "root", "HEAD^{tree}"))
	for _, c := range []struct {
		repo      gittest.Repo
		ref, want string
	}{
		{r, "mian", "unknown ref \"mian\"; check the spelling with `git branch --all`"},
		{r, "--output=" + r.Path("written"), "unknown ref"},
		{r, "--all", "unknown ref"},
		{r, "main..work", "unknown ref"},
		{r, "unrelated", "no merge base"},
		{clone(), "main", `use "origin/main"`},
		{clone("--depth=1"), "origin/main", "git fetch --unshallow"},
		{clone("--depth=1", "--no-single-branch"), "origin/main", "git fetch --unshallow"},
	} {
		if _, err := scope.Diff(t.Context(), c.repo.Repo, c.ref, scope.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got error %v, want %q", c.ref, err, c.want)
		}
	}
	if _, err := os.Stat(r.Path("written")); err == nil {
		t.Error("a ref was read as an option")
	}

	outside := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(outside))
	if _, err := git.Open(t.Context(), outside); !errors.Is(err, git.ErrNotRepository) {
		t.Errorf("outside a repository: %v", err)
	}
	t.Setenv("PATH", outside)
	if _, err := git.Open(t.Context(), r.Root); !errors.Is(err, git.ErrNotInstalled) {
		t.Errorf("without git: %v", err)
	}
}

func TestTestFileWithoutSubject(t *testing.T) {
	const stack = `package stack

type Stack struct{ n int }

func New() *Stack { return &Stack{} }

func (s *Stack) Push() { s.n++ }

func (s *Stack) Pop() { s.n-- }

type Fault struct{}

func (Fault) Error() string { return "" }
`
	const tests = `package calc

import (
	"testing"

	"calc/stack"
)

func check(t *testing.T, ok bool) {
	if !ok {
		t.Error()
	}
}

func three() int { return sum() }

func sum() int { return Add(1, 2) }

func TestSum(t *testing.T) { check(t, three() == 3) }

func TestSub(t *testing.T) { check(t, Sub(1, 1) == 0) }

func TestPush(t *testing.T) { s := stack.New(); s.Push(); t.Error(1) }
`
	for name, c := range map[string]struct{ after, want string }{
		"through a helper":  {edit(tests, "three() == 3", "three() > 0"), "1: calc.go 4-6"},
		"only before":       {edit(tests, "Sub(1, 1) == 0", "true"), "1: calc.go 8-10"},
		"a weaker helper":   {edit(tests, "t.Error()", "t.Log()"), "1: calc.go 4-6 8-10"},
		"another package":   {edit(tests, "t.Error(1)", "t.Error(2)"), "1: stack/stack.go 5-5 7-7"},
		"a dot import":      {edit(tests, `"calc/stack"`, `. "calc/stack"`, "stack.New()", "New()", "s.Push()", "s.Pop()"), "1: calc.go 4-6 8-10 stack/stack.go 5-5 7-7 9-9"},
		"the file deleted":  {"", "1: calc.go 4-6 8-10 stack/stack.go 5-5 7-7"},
		"only a new layout": {edit(tests, "{ check(t, three() == 3) }", "{\n\tcheck(t, three() == 3)\n}"), "1:"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := branch(t, files{"stack/stack.go": stack, "all_test.go": tests})
			r.Write(files{"all_test.go": c.after})
			expect(t, r, c.want)
		})
	}
}
