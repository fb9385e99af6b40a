package plan_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/graph"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/repo/git/gittest"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
)

type files = gittest.Files

// abc returns a repository with the functions A, B and C, each in its own file and with its own test.
func abc(t *testing.T, extra files) gittest.Repo {
	t.Helper()
	all := files{"go.mod": "module m\n", "m_test.go": "package m\nfunc TestA() { A() }\nfunc TestB() { B() }\nfunc TestC() { C() }\nfunc BenchmarkA() { A() }\n"}
	for _, name := range []string{"A", "B", "C"} {
		all[name+".go"] = "package m\n\nfunc " + name + "() {}\n"
	}
	maps.Copy(all, extra)
	return gittest.New(t, all)
}

func edited(name string) files {
	return files{name + ".go": "package m\n\nfunc " + name + "() { println() }\n"}
}

const a, b, c = "reference: m.TestA > m.A", "reference: m.TestB > m.B", "reference: m.TestC > m.C"

func TestAnyTwoSnapshots(t *testing.T) {
	t.Parallel()
	repo := abc(t, nil)
	repo.Git("checkout", "--quiet", "-b", "other")
	repo.Commit(edited("C"))
	repo.Git("checkout", "--quiet", "main")
	repo.Commit(edited("A"))
	repo.Write(edited("B"))
	repo.Git("add", "--all")
	repo.Write(edited("C"))
	for r, want := range map[snapshot.Range][]string{
		{Base: "HEAD~", Head: "HEAD"}:                      {a},
		{Base: "HEAD", Head: "INDEX"}:                      {b},
		{Base: "INDEX", Head: "WORKTREE"}:                  {c},
		{Base: "WORKTREE", Head: "HEAD", MergeBase: true}:  {b, c},
		{Base: "other", Head: "main", MergeBase: true}:     {a},
		{Base: "other", Head: "main"}:                      {a, c},
		{Base: "other", Head: "WORKTREE", MergeBase: true}: {a, b, c},
	} {
		expect(t, planThreeWays(t, repo, r, plan.Options{}), want...)
	}
}

func TestBeforeTheFirstCommit(t *testing.T) {
	t.Parallel()
	repo := abc(t, nil)
	repo.Git("checkout", "--quiet", "--orphan", "new")
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "reference: m.TestA", "reference: m.TestB", "reference: m.TestC")
}

func TestLineEndsAndByteOrderMarks(t *testing.T) {
	t.Parallel()
	source := "package m\n\nfunc A() {\n\t_ = `x\ny`\n}\n"
	repo := abc(t, files{"A.go": source})
	repo.Write(files{"A.go": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"), "go.mod": "\ufeffmodule m\r\n"})
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "nothing")
}

func TestLinks(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{"shared/in.txt": "1", "p/p_test.go": "package m\nfunc TestP() {}\n", "q/q_test.go": "package m\nfunc TestQ() { A() }\n"})
	if err := errors.Join(os.Symlink("../shared", repo.Path("p/testdata")), os.Symlink("../A.go", repo.Path("q/A.go"))); err != nil {
		t.Skip(err)
	}
	repo.Commit(nil)
	repo.Write(files{"shared/in.txt": "2"})
	repo.Write(edited("A"))
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), a, "testdata: m/p.TestP > m/p > p/testdata/in.txt", "reference: m/q.TestQ > m/q.A")
}

func TestAModeChangeOfData(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{"p/p_test.go": "package p\nfunc TestP() {}\n", "p/testdata/run.sh": "true\n"})
	repo.Git("update-index", "--chmod=+x", "p/testdata/run.sh", "A.go")
	expect(t, planThreeWays(t, repo, snapshot.Range{Base: "HEAD", Head: "INDEX"}, plan.Options{}), "testdata: m/p.TestP > m/p > p/testdata/run.sh")
}

func TestPlatforms(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{
		"w_windows_test.go": "package m\nfunc TestWindows() { A() }\n",
		"slow_test.go":      "//go:build slow && cgo\n\npackage m\nfunc TestSlow() { A() }\n",
	})
	repo.Write(edited("A"))
	const slow, windows = "reference: m.TestSlow > m.A", "reference: m.TestWindows > m.A"
	on := func(pair string, tags ...string) *pb.Plan {
		platform, err := graph.Platform(pair, tags)
		if err != nil {
			t.Fatal(err)
		}
		return planThreeWays(t, repo, uncommitted, plan.Options{Options: graph.Options{Platform: platform}})
	}
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), a, slow, windows)
	expect(t, on("linux/arm64"), a)
	expect(t, on("windows/amd64", "slow"), a, slow, windows)
	if _, err := graph.Platform("linxu/amd64", nil); err == nil {
		t.Error("a misspelt platform was accepted")
	}
}

func TestRootsByHandAndExternalPackages(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, files{
		"src/a/a.go":      "package a\nfunc A() {}\n",
		"src/a/a_test.go": "package a\nfunc TestA() { A() }\n",
		"src/b/b_test.go": "package b\nimport \"corp/a\"\nfunc TestB() { a.A() }\n",
		"src/c/c_test.go": "package c\nimport \"gen/pb/v1\"\nfunc TestC() { pb.F() }\n",
		"ext/pb/pb.go":    "package pb\n",
	})
	with := func(external ...string) *pb.Plan {
		return planThreeWays(t, repo, uncommitted, plan.Options{Options: graph.Options{SourceRoots: []string{"src=corp"}, External: external}})
	}
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "gap: src/a/a_test.go", "gap: src/b/b_test.go", "gap: src/c/c_test.go")
	expect(t, with(), "unknown-import: corp/c.TestC > corp/c > gen/pb/v1")
	repo.Write(files{"src/a/a.go": "package a\nfunc A() { println() }\n"})
	const first, second = "reference: corp/a.TestA > corp/a.A", "reference: corp/b.TestB > corp/a.A"
	expect(t, with("gen"), first, second)
	repo.Write(files{"ext/pb/pb.go": "package pb\nfunc F() {}\n"})
	expect(t, with("gen"), first, second, "dependency: corp/c.TestC > corp/c > ext/pb/pb.go")
}

func TestBenchmarksAndManifests(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{"ui/app.js": "1"})
	repo.Write(edited("A"))
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{Benchmarks: true, NoTests: true}), "reference: m.BenchmarkA > m.A")

	discovered, err := plan.New(repo.Repo, plan.Options{}).Discover(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{NoTests: true, Targets: discovered.Targets}), a)

	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{Targets: []*pb.Target{
		{Id: "m.TestA", DependsOn: []string{"m.B"}},
		{Id: "m.TestB", DependsOn: []string{"m.TestA"}},
		{Id: "by-package", Package: "m"},
		{Id: "by-glob", DependsOn: []string{"ui/**"}},
		{Id: "stale", DependsOn: []string{"m.Gone"}},
	}}), "edge: by-package > m.A", "edge: m.TestB > m.TestA > m.A", "edge: stale > m.Gone")
}

func TestBadConfiguration(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{"notes/x.md": "x"})
	for config, want := range map[string]string{
		"edges: [{from: m.TestA, to: m.Z}]":    `"m.Z" matches nothing`,
		"edges: [{from: 'sql/*', to: m.A}]":    `"sql/*" matches nothing`,
		"edges: [{to: m.A}]":                   `"" matches nothing`,
		"edges: [{from: 'notes/*', to: m.A}]":  `no code is known to read "notes/*"`,
		"always_run: [m.BenchmarkA, m.TestZZ]": `"m.TestZZ" matches no target`,
	} {
		repo.Write(files{"mutcone.yaml": config})
		_, err := plan.New(repo.Repo, plan.Options{}).Plan(t.Context(), uncommitted)
		if _, ok := errors.AsType[plan.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", config, err, want)
		}
	}
}

func TestDependenciesAreFollowedThroughTheModuleCache(t *testing.T) {
	modules := t.TempDir()
	t.Setenv("GOMODCACHE", modules)
	if err := os.CopyFS(modules, fstest.MapFS{
		"x.io/!web@v1.0.0/web.go":             {Data: []byte("package web\nimport (\"os\"; \"x.io/text/utf\")\n")},
		"x.io/db@v1.0.0/go.mod":               {Data: []byte("module x.io/db\nrequire m v0.1.0\n")},
		"x.io/db@v1.0.0/db.go":                {Data: []byte("package db\nimport \"x.io/db/inner\"\n")},
		"x.io/db@v1.0.0/driver/d.go":          {Data: []byte("package driver\nimport \"x.io/db/driver/register\"\n")},
		"x.io/db@v1.0.0/driver/register/r.go": {Data: []byte("package register\nfunc init() {}\n")},
		"x.io/db@v1.0.0/inner/inner.go":       {Data: []byte("package inner\n")},
		"x.io/db@v1.0.0/back/back.go":         {Data: []byte("package back\nimport \"x.io/db/back/deep\"\n")},
		"x.io/db@v1.0.0/back/deep/deep.go":    {Data: []byte("package deep\nimport \"m\"\n")},
		"x.io/db@v1.0.0/db_test.go":           {Data: []byte("package db\nimport \"x.io/text\"\n")},
	}); err != nil {
		t.Fatal(err)
	}
	const mod = "module m\nrequire (\nx.io/Web v1.0.0\nx.io/db v1.0.0\nx.io/text v1.0.0 // indirect\n)\n"
	repo := gittest.New(t, files{
		"go.mod":            mod,
		"web/web_test.go":   "package web\nimport \"x.io/Web\"\nfunc TestWeb() { web.F() }\n",
		"db/db_test.go":     "package db\nimport \"x.io/db\"\nfunc TestDB() { db.F() }\n",
		"back/back_test.go": "package back\nimport \"x.io/db/back\"\nfunc TestBack() { back.F() }\n",
		"A.go":              "package m\n",
	})
	repo.Write(edited("A"))
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "dependency: m/back.TestBack > m/back > m.A")

	// A new import counts only if it brings in something that acts on start.
	use := func(pkg string) files {
		return files{"A.go": "package m\n", "db/db.go": "package db\nimport p \"x.io/db/" + pkg + "\"\nvar _ = p.F\n"}
	}
	repo.Write(use("inner"))
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "nothing")
	repo.Write(use("driver"))
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "import: m/db.TestDB > m/db > x.io/db/driver/register")

	repo.Write(files{"db/db.go": ""})
	repo.Write(files{"go.mod": strings.Replace(mod, "text v1.0.0", "text v1.0.1", 1)})
	expect(t, planThreeWays(t, repo, uncommitted, plan.Options{}), "dependency: m/back.TestBack > m/back > go.mod", "dependency: m/web.TestWeb > m/web > go.mod")
}

func TestPartialCloneFetchesOnlyWhatItNeeds(t *testing.T) {
	t.Parallel()
	origin := abc(t, files{"assets/big.bin": "large", "testdata/x": "1", "p/p_test.go": "package p\nfunc TestP() {}\n"})
	origin.Commit(files{"assets/big.bin": "larger", "testdata/x": "2"})
	origin.Commit(edited("A"))
	origin.Git("config", "uploadpack.allowFilter", "true")
	origin.Git("config", "uploadpack.allowAnySHA1InWant", "true")
	dir := t.TempDir()
	origin.Git("clone", "--quiet", "--no-checkout", "--filter=blob:none", "file://"+filepath.ToSlash(origin.Root), dir)
	clone := gittest.Open(t, dir)
	expect(t, planThreeWays(t, clone, snapshot.Range{Base: "HEAD~2", Head: "HEAD"}, plan.Options{}),
		a, "testdata: m.TestB > m > testdata/x", "testdata: m.TestC > m > testdata/x")
	missing := clone.Git("rev-list", "--objects", "--missing=print", "HEAD")
	for _, name := range []string{"HEAD:assets/big.bin", "HEAD~2:assets/big.bin", "HEAD:testdata/x", "HEAD~2:testdata/x"} {
		if !strings.Contains(missing, "?"+origin.Git("rev-parse", name)) {
			t.Errorf("%s was fetched", name)
		}
	}
}

func TestReach(t *testing.T) {
	t.Parallel()
	repo := abc(t, files{"A.go": "package m\n\nfunc A() {}\n\nfunc D() {}\n", "p/p_test.go": "package p\nimport \"m\"\nfunc TestD() { m.D() }\n", "_x/x.go": "package x\n"})
	tree, err := snapshot.Load(t.Context(), repo.Repo, snapshot.Worktree, snapshot.All)
	if err != nil {
		t.Fatal(err)
	}
	reach := func(dir, name string, line uint32) (*pb.Plan, error) {
		file := &pb.FileScope{Path: name, Lines: []*pb.LineRange{{First: line, Last: line}}}
		return plan.New(repo.Repo, plan.Options{NoTests: true}).Reach(t.Context(), tree, &pb.Scope{Packages: []*pb.PackageScope{{Dir: dir, Files: []*pb.FileScope{file}}}})
	}
	planned, err := reach(".", "A.go", 5)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, planned, "reference: m/p.TestD > m.D")
	if p := planned.Packages; len(p) != 1 || p[0].Dir != "p" || p[0].ImportPath != "m/p" || !p[0].All || !slices.Equal(p[0].Tests, []string{"TestD"}) {
		t.Errorf("packages: %v", p)
	}
	if _, err := reach("_x", "_x/x.go", 1); !errors.Is(err, graph.ErrOutside) {
		t.Errorf("for a folder that ./... passes over: %v", err)
	}
}

func TestCache(t *testing.T) {
	t.Parallel()
	repo := abc(t, nil)
	options := plan.Options{CacheDir: repo.Path("cache")}
	packs := func() []string { names, _ := filepath.Glob(repo.Path("cache/*.pack")); return names }
	check := func() {
		t.Helper()
		planner := plan.New(repo.Repo, options)
		planned, err := planner.Plan(t.Context(), uncommitted)
		if err = errors.Join(err, planner.Save()); err != nil {
			t.Fatal(err)
		}
		expect(t, planned, a)
	}
	for i := range 20 {
		repo.Write(files{"A.go": "package m\nfunc A() { _ = " + strings.Repeat("1", i+1) + " }\n"})
		check()
	}
	before := packs()
	if check(); len(before) > 16 || !slices.Equal(before, packs()) {
		t.Errorf("a warm plan turned the packs %v into %v", before, packs())
	}

	repo.Write(files{"cache/mine.pack": "not the cache's"})
	kept, dropped, err := plan.New(repo.Repo, options).Prune(t.Context(), []string{"HEAD"})
	if kept != 5 || dropped != 20 || err != nil || len(packs()) != 2 {
		t.Errorf("prune kept %d, dropped %d and left %v: %v", kept, dropped, packs(), err)
	}

	data, err := os.ReadFile(packs()[1])
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range []string{strings.ReplaceAll(string(data), "TestA", "TestZ"), string(data[:len(data)/2]), "x"} {
		for _, name := range packs() {
			repo.Write(files{"cache/" + filepath.Base(name): damaged})
		}
		check()
	}
}
