package cache

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

func write(t *testing.T, root, name, text string) {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// module lists a module of the given files. It compiles nothing, so imports may go unused.
func module(t *testing.T, files map[string]string) (root string, graph *load.Graph) {
	t.Helper()
	t.Setenv("GOWORK", "off")
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write(t, root, "go.mod", "module m\n")
	for name, text := range files {
		write(t, root, name, text)
	}
	if graph, err = load.Load(t.Context(), load.Query{Root: root, Dir: root}); err != nil {
		t.Fatal(err)
	}
	return root, graph
}

func TestReachOfEarlyCode(t *testing.T) {
	const none = pb.Basis_REACH_UNSPECIFIED
	all := []string{"*"}
	cases := []struct {
		code      string
		reach     pb.Basis_Reach
		variables []string
	}{
		{`var err = errors.New("../x")`, none, nil},
		{`func TestMain(m *testing.M) { os.Exit(m.Run()) }`, none, nil},
		{`func late() { os.ReadFile("../x") }`, none, nil},
		{`var late = func() { exec.Command("x") }`, none, nil},
		{`var data, _ = os.ReadFile("testdata/x")`, pb.Basis_FOLDER_DATA, nil},
		{`var page, _ = template.New("").ParseGlob("*.html")`, pb.Basis_FOLDER_DATA, nil},
		{`var mode = os.Getenv(key); const key = "MODE"`, none, []string{"MODE"}},
		{`func init() { os.LookupEnv("A"); os.Getenv(other.Key) }`, none, []string{"A", "KEY"}},
		{`func TestMain(m *testing.M) { other.On("strict") }`, none, all},
		{`var get = os.Getenv; func init() { get("A") }`, none, all},
		{`func late() { other.On("strict") }`, none, nil},
		{`func late() { _ = os.Environ() }`, none, all},
		{`func late(c *exec.Cmd) { c.Env = append(os.Environ(), "A=1") }`, none, nil},
		{`func TestMain(m *testing.M) { os.Open("../x") }`, pb.Basis_TREE_DATA, nil},
		{`func init() { other.Read() }`, pb.Basis_TREE_DATA, nil},
		{`func init() { var s other.Store; s.Fill() }`, pb.Basis_TREE_DATA, nil},
		{`var run = func() { exec.Command("x") }; func init() { run() }`, pb.Basis_EVERYTHING, nil},
	}
	files := map[string]string{"lib/lib.go": `package other; import "os"
		func Read() { dir, _ := os.Getwd(); os.Open(dir) }
		const Key = "KEY"; func On(name string) bool { return os.Getenv("APP_" + name) != "" }
		type Store struct{}; func (Store) Fill() { Read() }`}
	for i, tc := range cases {
		files[fmt.Sprintf("p%d/p_test.go", i)] = `package p; import ("errors"; "os"; "os/exec"; "testing"; "text/template"; "m/lib"); ` + tc.code
	}
	root, graph := module(t, files)
	if len(graph.Testers) != len(cases) {
		t.Fatalf("%d testers for %d cases", len(graph.Testers), len(cases))
	}
	for i, tc := range cases {
		tester := graph.Testers[slices.IndexFunc(graph.Testers, func(t *load.Tester) bool { return t.Rel == fmt.Sprint("p", i) })]
		if got := newEarlyCode(root).of(tester); got.reach != tc.reach || !slices.Equal(got.variables, tc.variables) {
			t.Errorf("%s: got %v %q, want %v %q", tc.code, got.reach, got.variables, tc.reach, tc.variables)
		}
	}
}

func TestAVariablesValueIsKeptOnlyIfItNamesAFile(t *testing.T) {
	outside := t.TempDir()
	write(t, outside, "settings", "a")
	t.Setenv("APP_SETTINGS", filepath.Join(outside, "settings"))
	t.Setenv("APP_TOKEN", filepath.Join(outside, "secret"))
	root, graph := module(t, map[string]string{
		"m_test.go": `package m; import "os"; func init() { os.ReadFile(os.Getenv("APP_SETTINGS")); os.Getenv("APP_TOKEN") }`,
	})
	if got, want := newEarlyCode(root).of(graph.Testers[0]).files, []string{os.Getenv("APP_SETTINGS")}; !slices.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func TestWhatLibrariesReadUnlogged(t *testing.T) {
	t.Setenv("GOFLAGS", "-mod=vendor")
	libraries := map[string]struct{ code, want string }{
		"quiet":    {`func Get(name string) string { return os.Getenv(name) }`, "REACH_UNSPECIFIED [] []"},
		"named":    {`var debug = os.Getenv("LIB_DEBUG")`, "REACH_UNSPECIFIED [LIB_DEBUG] []"},
		"indirect": {`import "x.test/lib/quiet"; func init() { quiet.Get("A") }`, "REACH_UNSPECIFIED [*] []"},
		"lists":    {`func All() []string { return os.Environ() }`, "REACH_UNSPECIFIED [*] []"},
		"reads":    {`func init() { os.ReadFile(".env") }`, "FOLDER_DATA [] []"},
	}
	const listed = "vendor/modules.txt"
	files := map[string]string{"go.mod": "module m\ngo 1.22\nrequire x.test/lib v1.0.0\n", listed: "# x.test/lib v1.0.0\n## explicit\n"}
	for name, library := range libraries {
		files[listed] += "x.test/lib/" + name + "\n"
		files["vendor/x.test/lib/"+name+"/lib.go"] = "package " + name + `; import "os"; ` + library.code
		files[name+"/p_test.go"] = `package p; import "x.test/lib/` + name + `"`
	}
	root, graph := module(t, files)
	if len(graph.Testers) != len(libraries) {
		t.Fatalf("%d testers for %d libraries", len(graph.Testers), len(libraries))
	}
	for _, tester := range graph.Testers {
		u := newEarlyCode(root).of(tester)
		if got, want := fmt.Sprint(u.reach, u.variables, u.files), libraries[tester.Rel].want; got != want {
			t.Errorf("%s: got %s, want %s", tester.Rel, got, want)
		}
	}
}

// survivorHolds seals a survivor of the graph's one package, calls between, and asks for the verdict again.
func survivorHolds(graph *load.Graph, first *Cache, inputs Inputs, problems []*pb.Problem, between func(*Config)) bool {
	config, subject := first.Config, graph.Subjects[0]
	first.Ran(graph.Testers[0], inputs)
	mutant := &pb.Mutant{Id: "1", Verdict: &pb.Verdict{Status: pb.Status_SURVIVED}}
	file := &pb.File{Path: "m.go", ImportPath: "m", Mutants: []*pb.Mutant{mutant}}
	config.Earlier = []*pb.Report{{Files: []*pb.File{file}, Problems: problems}}
	sealed := first.Seal(config.Earlier[0], func(string) (*load.Package, []*load.Tester) { return subject, graph.Testers })
	merge.Cite(config.Earlier[0], sealed.Cache, sealed.Evidence)
	between(&config)
	return New(config).Recall(subject, file, mutant).Settled
}

func TestOnlyAFailingTestOrAServiceTurnsTheCacheOff(t *testing.T) {
	root, graph := module(t, map[string]string{"m.go": "package m", "m_test.go": "package m"})
	config := Config{Root: root, Start: time.Now()}
	for kind, want := range map[pb.Problem_Kind]bool{
		pb.Problem_FAILING: false, pb.Problem_FAILING_UNRELATED: true, pb.Problem_SKIPPED: true, pb.Problem_SET_ASIDE: true,
	} {
		problems := []*pb.Problem{{Test: &pb.Test{Package: "m", Name: "TestM"}, Kind: kind}}
		if got := survivorHolds(graph, New(config), Inputs{}, problems, func(*Config) {}); got != want {
			t.Errorf("with a test that is %v, the verdict holds: %v", kind, got)
		}
	}
	if survivorHolds(graph, New(config), Inputs{Unseen: true}, nil, func(*Config) {}) {
		t.Error("the verdict of tests that used a service holds")
	}
}

// TestWhatSpoilsAVerdict seals a survivor whose test read a file, and asks for it again.
func TestWhatSpoilsAVerdict(t *testing.T) {
	files := map[string]string{"m.go": "package m", "m_test.go": "package m", "data/read": "a", "data/unread": "a"}
	edit := func(name string) func(*Config) { return func(c *Config) { write(t, c.Root, name, "package m // b") } }
	nothing := func(*Config) {}
	for name, tc := range map[string]struct {
		during, after func(*Config)
		holds         bool
	}{
		"nothing":                     {nothing, nothing, true},
		"a file that was not read":    {edit("data/unread"), nothing, true},
		"another place for Go":        {nothing, func(c *Config) { c.Env.GOROOT = "/elsewhere" }, true},
		"the toolchain":               {nothing, func(c *Config) { c.Env.GOVERSION = "go9" }, false},
		"a file that was missing":     {nothing, edit("data/missing"), false},
		"data edited during the run":  {edit("data/read"), nothing, false},
		"a test edited during it":     {edit("m_test.go"), nothing, false},
		"data deleted during the run": {func(c *Config) { os.Remove(filepath.Join(c.Root, "data", "read")) }, nothing, false},
	} {
		root, graph := module(t, files)
		config := Config{Root: root, Env: gocmd.Env{GOVERSION: "go1"}, Start: time.Now()}
		time.Sleep(20 * time.Millisecond) // File times advance in ticks.
		first := New(config)
		tc.during(&config)
		if got := survivorHolds(graph, first, Inputs{Files: []string{"data/missing", "data/read"}}, nil, tc.after); got != tc.holds {
			t.Errorf("after a change to %s, the verdict holds: %v", name, got)
		}
	}
}
