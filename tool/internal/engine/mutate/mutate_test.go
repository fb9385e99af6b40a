package mutate_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
)

var standard = sync.OnceValue(func() types.Importer { return importer.ForCompiler(token.NewFileSet(), "gc", nil) })

func input(sources ...mutate.Source) mutate.Input {
	return mutate.Input{ImportPath: "example.com/subject", Sources: sources, GOARCH: runtime.GOARCH, Importer: standard(), Hook: "example.com/hook"}
}

func mutants(t *testing.T, src string, options mutate.Options, lines ...*pb.LineRange) []*pb.Mutant {
	t.Helper()
	out, err := mutate.Package(input(mutate.Source{Path: "p.go", Content: []byte(src), Mutable: true, Lines: lines}), options)
	if err != nil || len(out.Errors) > 0 {
		t.Fatal(err, out.Errors)
	}
	if len(out.Catalogue.Files) == 0 {
		return nil
	}
	return out.Catalogue.Files[0].Mutants
}

// describe gives "old → new" for each mutant, and the reason if it is ignored.
func describe(src string, mutants []*pb.Mutant) string {
	var all []string
	for _, m := range mutants {
		text := strings.TrimSpace(src[m.Start:m.End] + " → " + m.Replacement)
		if m.Verdict != nil {
			text += " (" + m.Verdict.Reason + ")"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// function wraps a body, with the imports that it uses.
func function(body string) string {
	src := "package p\n"
	for _, path := range []string{"context", "errors", "flag", "fmt", "log", "log/slog", "os", "strings", "time"} {
		if strings.Contains(body, path[strings.LastIndex(path, "/")+1:]+".") && (path != "log" || !strings.Contains(body, "slog.")) {
			src += fmt.Sprintf("import %q\n", path)
		}
	}
	return src + "func g(...any) int { return 0 }\nfunc f(a, b int, s string, ok bool, xs []int, err error) (n int, e error) {\n" + body + "\nreturn\n}\n"
}

func TestAPackagesOwnLoggingFunctions(t *testing.T) {
	const src = `package p
import "log"
var verbose bool
func debugf(format string, args ...any) { if !verbose { return }; log.Printf(format, args...) }
func trace(n int) { if verbose { debugf("%d", n) } }
func fatal(n int) { log.Fatal(n) }
func count(n int) { verbose = true; log.Print(n) }
func forever(n int) { forever(n) }
func nothing(n int) {}
func f(n int) { debugf("a"); trace(n); fatal(n); count(n); forever(n); nothing(n) }`
	found := slices.DeleteFunc(mutants(t, src, mutate.Options{Mutators: []string{"statement"}}), func(m *pb.Mutant) bool { return m.Function != "f" })
	var ignored []bool
	for _, m := range found {
		ignored = append(ignored, m.Verdict.GetReason() == "logging")
	}
	if !slices.Equal(ignored, []bool{true, true, false, false, false, false}) {
		t.Error(ignored)
	}
}

func TestWhatWritesSharedState(t *testing.T) {
	for body, want := range map[string]bool{
		"n = 1": true, "m[1]++": true, "delete(m, 1)": true, "mu.Lock()": true, "held.n = 1": true,
		"other.n = 1": false, "x := n + 1; _ = x": false, `os.Getenv("A")`: false, "n := 0; n = 1; _ = n": false,
	} {
		src := `package p
import ("os"; "sync")
type T struct{ n int }
type U struct{ n int }
var ( n int; m map[int]int; mu sync.Mutex; one T; _ = os.Args )
func f(held *T, other *U) int { ` + body + `; return 7 }`
		found := mutants(t, src, mutate.Options{Mutators: []string{"return"}})
		if got := found[0].Switch; got.WritesSharedState != want || got.InSharedWrite {
			t.Errorf("%s: %v", body, got)
		}
	}
	const src = `package p; import "os"; var n int; func f() { n = 1; os.Remove("a"); os.Getenv("A") }`
	for i, m := range mutants(t, src, mutate.Options{Mutators: []string{"statement"}}) {
		if m.Switch.InSharedWrite != (i < 2) {
			t.Error(m)
		}
	}
}

func TestMutators(t *testing.T) {
	for _, c := range []struct{ mutator, body, want string }{
		{"arithmetic", "n = a + b", "+ → -"},
		{"arithmetic all", "n = a * 0", "* → +; * → -"},
		{"arithmetic", `s = s + "x"; _ = &struct{}{}`, ""},
		{"arithmetic", "n = a+-b", "+ → -"},
		{"bitwise", "n = a&b | a<<b", "a&b | a<<b → a&b & (a<<b); & → |; << → >>"},
		{"comparison", "ok = a < b", "< → <=; < → >="},
		{"comparison all", "ok = a < b", "< → <=; < → >; < → >=; < → ==; < → !="},
		{"comparison all", "ok = err == nil", "== → !="},
		{"logical", "ok = ok && a > b && b > 0", "ok && a > b → (ok || a > b); && → ||"},
		{"boolean", "ok = true", "true → false"},
		{"numbers", "n = 0x0f + xs[0]; _ = 1.5", "0x0f → 0x10; 0 → 1; 1.5 → 2.5"},
		{"numbers", "var _ uint8 = 255; switch a { case 1, 2: }", "2 → 3"},
		{"unary", "n = -a; ok = !ok", "- →; ! →"},
		{"increment", "xs[a]++", "++ → --"},
		{"assignment", "n += a; n >>= b", "+= → -=; >>= → <<="},
		{"branch", "if a > b { n = 1 }", "a > b → true; a > b → false"},
		{"branch", "if g() > b { n = 1 }", "g() > b → g() > b || true; g() > b → g() > b && false"},
		{"branch", "switch a { case 1: g(); g() }", "g(); g() →"},
		{"statement", "g(); defer g(); x := 1; g(x)", "g() →; defer g() →; g(x) → if false { g(x) }"},
		{"loop", "for range xs { if ok { continue }; break }", "continue → break; break → continue"},
		{"return", "if ok { return a, err }", "a → 0"},
		{"return", "if x := g(); ok { return x, err }", "return x, err → _ = x; return 0, err"},
		{"error", "if ok { return a, err }", "err → nil"},
		{"string", `s = "x"; s = ""`, `"x" → ""; "" → "mutcone"`},
		{"case-value", `switch s { case "a", "b": g(); case "c": g() }`, `"a",  →; , "b" →`},
		{"case-value", "switch a { case g(), 1: g() }; switch { case ok, a > b: g() }; switch any(a).(type) { case int, bool: g() }", ""},
		{"bare-return", "if ok { return }; for range xs { g(); return }; func() { if ok { g(); return } }()", "return →; return →"},
		{"bare-return", "switch a { case 1: return }", ""},
		{"unwrap-call", "h := func(x, y int) int { return 0 }; n = h(1, a+b) * h(a, b); h(a, b)", "h(1, a+b) → (a+b); h(a, b) → a"},
		{"unwrap-call", "k := strings.ToLower(s); g(k)", "strings.ToLower(s) → func() string { if false { return strings.ToLower(s) }; return s }()"},
		{"unwrap-call", "var d time.Duration; g(d.Abs(), d.String(), int(a), min(a, b))", "d.Abs() → d"},
		{"unwrap-call", `s = strings.TrimSpace(s); e = fmt.Errorf("x: %w", err); g(fmt.Sprint(s))`, ""},
		{"unwrap-call all", `e = fmt.Errorf("x: %w", err); fmt.Print()`, `fmt.Errorf("x: %w", err) → err`},
		{"unwrap-call", `l := slog.Default(); g(l.With("a", a))`, `l.With("a", a) → l (logging)`},
		{"constant", "const k = 2; n = k + 1", "2 → 3"},

		{"arithmetic", "n = a * 1", "* → / (equivalent)"},
		{"comparison", "ok = len(xs) >= 0", ">= → <; >= → >"},
		{"comparison all", `ok = s == ""`, "== → <; == → <= (equivalent); == → >; == → >=; == → !="},
		{"comparison", "if a < b { a = b }", "< → <= (equivalent); < → >="},
		{"branch", "switch a { case 1: return }; g()\nfunc() { switch a { case 1: return } }()", "return →; return → (equivalent)"},
		{"return", "var none, some int; some = a\nif ok { return none, nil }; if ok { return some, nil }; if ok { return a + some, nil }", "return none, nil → _ = none; return 0, nil (equivalent); some → 0; a + some → 0"},
		{"error", "if ok { if err != nil { return 1, err }; return 2, err }", "err → nil; err → nil (equivalent)"},
		{"branch", "{ if err != nil { return a, err }; return a, nil }", "err != nil → true (equivalent); err != nil → false"},
		{"branch", "{ if err != nil { return 0, err }; return a, nil }", "err != nil → true; err != nil → false"},
		{"comparison", "switch { case a == b: g(); case a < b: g() }", "== → !=; < → <= (equivalent); < → >="},
		{"branch", "if a <= b { n = 1 } else if a > b { n = 2 }", "a <= b → true; a <= b → false; a > b → true (equivalent); a > b → false"},
		{"loop", "for _, x := range xs { if x == a { ok = true; break } }\nfor _, x := range xs { if x > a { n = x; break } }", "break → continue (equivalent); break → continue"},
		{"loop", "for _, n = range xs { if n == a { ok = true; break } }", "break → continue"},
		{"loop", "for x := range make(chan int) { if x == a { ok = true; break } }", "break → continue"},
		{"loop", "for _, x := range xs { if g(x) == a { ok = true; break } }", "break → continue"},
		{"loop", "for _, x := range xs { if xs[x] == a { ok = true; break } }", "break → continue"},
		{"loop", "for _, x := range xs { if x == a { n += 1; break } }", "break → continue"},
		{"loop", "for i, x := range xs { if x == a { n = i; break } }", "break → continue"},
		{"loop", "for _, x := range xs { if x == a { ok = true; break } else { ok = false } }", "break → continue"},
		{"branch", "{ if err != nil { return g(), err }; return g(), nil }", "err != nil → true; err != nil → false"},
		{"comparison", `if a == b { slog.Info("same") } else { n = 1 }`, "== → !="},
		{"comparison", `if a == b { slog.Info("same"); g() }`, "== → !="},
		{"branch", "switch a { case 1: log.Print(); log.Print(); case 2: log.Print(); g() }", "log.Print(); log.Print() → (logging); log.Print(); g() →"},
		{"boolean", "_ = []bool{true" + strings.Repeat(", 1 == 1", 64) + "}", "true → false (data table)"},
		{"boolean", "_ = []bool{true" + strings.Repeat(", 1 == 1", 63) + "}", "true → false"},
		{"boolean", "_ = []bool{true" + strings.Repeat(", ok", 64) + "}", "true → false"},
		{"statement", "log.Print(a); log.Print(g()); log.Fatal(a)", "log.Print(a) → (logging); log.Print(g()) →; log.Fatal(a) →"},
		{"numbers", "log.Print(a+1, g(b+2))", "1 → 2 (logging); 2 → 3"},
		{"comparison", `if a == b { slog.Info("same") }`, "== → != (logging)"},
		{"numbers", "time.Sleep(5); xs = make([]int, 1, 8); _ = make(chan int, 3)", "5 → 6 (sleep or timeout); 1 → 2; 8 → 9 (capacity hint); 3 → 4"},
		{"numbers", "size := a * 3; size += 4; var all = size + 5; xs = make([]int, 1, max(all, 6))", "3 → 4 (capacity hint); 4 → 5 (capacity hint); 5 → 6 (capacity hint); 1 → 2; 6 → 7 (capacity hint)"},
		{"numbers", "size := a * 3; xs = make([]int, size, size)", "3 → 4"},
		{"numbers", "size := a * 3; all := size; xs = make([]int, a, all); g(all)", "3 → 4"},
		{"numbers", "n = a * 3; xs = make([]int, a, n)", "3 → 4"},
		{"branch", "size := a; if ok { size++ }; xs = make([]int, a, size)", "ok → true (capacity hint); ok → false (capacity hint)"},
		{"numbers", `_ = flag.Int("n", 3, "")`, "3 → 4 (flag definition)"},
		{"numbers", "n = 1 //mutcone:ignore loop, numbers\nn = 2 //mutcone:ignore a guess\nn = 3 //go:ignore", "1 → 2 (//mutcone:ignore); 2 → 3 (//mutcone:ignore: a guess); 3 → 4"},
		{"numbers", "n = 1 //mutcone:ignore\n//mutcone:ignore numbers tuned by hand\nn = 2\nn = 3 //mutcone:ignore loop", "1 → 2 (//mutcone:ignore); 2 → 3 (//mutcone:ignore: tuned by hand); 3 → 4"},
	} {
		name, variants, _ := strings.Cut(c.mutator, " ")
		src := function(c.body)
		found := mutants(t, src, mutate.Options{Mutators: []string{name}, AllVariants: variants == "all"})
		found = slices.DeleteFunc(found, func(m *pb.Mutant) bool { return m.Function != "f" })
		if got := strings.ReplaceAll(describe(src, found), " →  (", " → ("); got != c.want {
			t.Errorf("%s on %q\n got %s\nwant %s", c.mutator, c.body, got, c.want)
		}
	}
}

func TestProbesGoWhereNoMutantIs(t *testing.T) {
	src := function("x := a\nvar y int\nn = x + y\nfor range xs {\nz := s + \"z\"\nlog.Print(z)\nw := a * 1 //mutcone:ignore arithmetic,numbers\ng(w)\n}")
	probes := func(lines ...*pb.LineRange) string {
		found := mutants(t, src, mutate.Options{Mutators: []string{"all"}}, lines...)
		var probed []string
		for _, m := range found {
			if m.Switch.GetOnlyReach() {
				probed = append(probed, strings.TrimSpace(src[m.Start:m.End]))
			}
		}
		return strings.Join(probed, "; ")
	}
	if got, want := probes(&pb.LineRange{First: 5, Last: 13}), `x := a; for range xs; z := s + "z"; w := a * 1`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := probes(); got != "" {
		t.Errorf("a full run has the probes %s", got)
	}
}

func TestMistypedComments(t *testing.T) {
	for code, want := range map[string]string{
		"_ = 1 //mutcone:ignore":                             "",
		"_ = 1 //mutcone:ignore numbers, arithmetic tuned":   "",
		"_ = 1 //mutcone:ignore never reached":               "",
		"_ = 1 // See the mutcone:ignore comments.":          "",
		`_ = "// mutcone:ignore"`:                            "",
		"//mutcone:ignore\r\n_ = 1":                          "",
		"_ = 1 // mutcone:ignore":                            "ignores nothing",
		"_ = 1 /* mutcone:ignore */":                         "ignores nothing",
		"_ = 1 //Mutcone:Ignore":                             "ignores nothing",
		"_ = 1 //mutcone: ignore":                            "ignores nothing",
		"_ = 1 //nolint:mnd //mutcone:ignore":                "ignores nothing",
		"//mutcone:ignore\r\n\r\n_ = 1":                      "a blank line follows",
		"_ = 1 //mutcone:ignore number only the literal":     `did you mean "numbers"`,
		"_ = 1 //mutcone:ignore Branhc":                      `did you mean "branch"`,
		"_ = 1 //mutcone:ignore numbers arithmetic not true": "write numbers,arithmetic",
	} {
		got := mutate.MistypedComments("p.go", []byte("package p\nfunc f() {\n"+code+"\n}\n"))
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || got[0].Line != 3 || !strings.Contains(got[0].Text, want)) {
			t.Errorf("%q: got %v, want %q", code, got, want)
		}
	}
}

func TestRacesClock(t *testing.T) {
	for body, want := range map[string]bool{
		"ok = time.Now().UnixNano() > 5":                          true,
		"now := time.Now().Nanosecond(); ok = now+1 == a":         true,
		"var now = time.Now().UnixMicro(); t := now; ok = t < 1":  true,
		"g(time.Now().UnixNano()); ok = a > 5":                    false,
		"_ = time.Now().UnixNano() + 1; ok = a > 5":               false,
		"ok = time.Now().Unix() > 5":                              false,
		"e = fmt.Errorf(s, time.Now().UnixNano()); ok = e == nil": false,
	} {
		src := function(body)
		if got := mutants(t, src, mutate.Options{Mutators: []string{"comparison"}})[0].Switch.RacesClock; got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}

func TestIgnoreCovers(t *testing.T) {
	const f, g = "func f() int {\nreturn 1\n}\n", "func g() int { return 2 }\n"
	for src, want := range map[string]string{
		"//mutcone:ignore\npackage p\n" + f + g:                          "1 → 2 (//mutcone:ignore); 2 → 3 (//mutcone:ignore)",
		"package p\n// f is odd.\n//mutcone:ignore numbers\n" + f + g:    "1 → 2 (//mutcone:ignore); 2 → 3",
		"// Code generated by hand. DO NOT EDIT.\n\npackage p\n" + f + g: "1 → 2 (generated); 2 → 3 (generated)",
	} {
		if got := describe(src, mutants(t, src, mutate.Options{Mutators: []string{"numbers"}})); got != want {
			t.Errorf("%q\n got %s\nwant %s", src, got, want)
		}
	}
}

func TestIgnoreCalls(t *testing.T) {
	const src = "package p\ntype T struct{}\nfunc (*T) Note(int) {}\nfunc (*T) Keep(int) {}\nfunc f(t *T) { t.Note(1); t.Keep(2) }\n"
	found := mutants(t, src, mutate.Options{Mutators: []string{"numbers"}, IgnoreCalls: []string{input().ImportPath + ".T.N*"}})
	if got := describe(src, found); got != "1 → 2 (ignored call); 2 → 3" {
		t.Error(got)
	}
}

func TestMisspeltDirective(t *testing.T) {
	for _, comment := range []string{"//mutcone:ignroe", "//mutcone:ignore numbers,compare"} {
		source := mutate.Source{Path: "p.go", Content: []byte("package p\n" + comment + "\nvar x = 1\n"), Mutable: true}
		if _, err := mutate.Package(input(source), mutate.Options{}); err == nil || !strings.HasPrefix(err.Error(), "p.go:2: ") {
			t.Errorf("%s: got %v, want an error at p.go:2", comment, err)
		}
	}
}

func TestIdsAreStable(t *testing.T) {
	src := function("if a < b {\nn = a + 1\n}\nif a < b {\ng(`x\ny`, 1)\n}")
	ids := func(src string, options mutate.Options, lines ...*pb.LineRange) (ids []string) {
		for _, m := range mutants(t, src, options, lines...) {
			ids = append(ids, m.Id)
		}
		return ids
	}
	want := ids(src, mutate.Options{})
	if len(slices.Compact(slices.Sorted(slices.Values(want)))) != len(want) {
		t.Fatal("ids repeat:", want)
	}
	for name, variant := range map[string]string{
		"lines above":      strings.Replace(src, "func f", "\n\n// A comment.\nfunc f", 1),
		"CRLF":             strings.ReplaceAll(src, "\n", "\r\n"),
		"byte order mark":  "\uFEFF" + src,
		"no final newline": strings.TrimSpace(src),
		"spacing":          strings.ReplaceAll(src, "a < b", "a<b"),
	} {
		if got := ids(variant, mutate.Options{}); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
	everything := ids(src, mutate.Options{Mutators: []string{"all"}, AllVariants: true})
	second := ids(src, mutate.Options{}, &pb.LineRange{First: 7, Last: 7})
	if len(second) != 4 || slices.ContainsFunc(second, func(id string) bool { return !slices.Contains(want[5:], id) }) {
		t.Errorf("line 7 alone has %v, of %v", second, want)
	}
	if slices.ContainsFunc(want, func(id string) bool { return !slices.Contains(everything, id) }) {
		t.Error("more mutators and variants changed an id")
	}
}

func TestSpanIsShownOnItsFirstChangedLine(t *testing.T) {
	found := mutants(t, function("g(a,\n\tb,\n\ts)"), mutate.Options{}, &pb.LineRange{First: 5, Last: 6})
	if len(found) != 1 || found[0].Line != 5 || found[0].Column != 2 {
		t.Errorf("got %v, want the call's removal at 5:2", found)
	}
}

func TestUnreadableDeclarationIsAnError(t *testing.T) {
	source := mutate.Source{Path: "p.go", Content: []byte("package p\nfunc f() int { return future() }\nvar x = 1\n"), Mutable: true}
	out, err := mutate.Package(input(source), mutate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if found := out.Catalogue.Files[0].Mutants; len(found) != 2 || found[0].Verdict.GetStatus() != pb.Status_ERROR || found[1].Switch == nil {
		t.Errorf("got %v, want an error for f and a mutant in x", found)
	}
}

func TestNestingLimit(t *testing.T) {
	chain := func(links int) error {
		source := mutate.Source{Path: "p.go", Content: []byte(function("n = a" + strings.Repeat(" + b", links))), Mutable: true}
		_, err := mutate.Package(input(source), mutate.Options{})
		return err
	}
	if err := chain(900); err != nil {
		t.Error(err)
	}
	if err := chain(1100); err == nil || !strings.Contains(err.Error(), "p.go:4: the code is nested more than 1000 levels") {
		t.Errorf("got %v, want a refusal", err)
	}
}

// BenchmarkScale reports how much longer a file takes that is ten times as large.
func BenchmarkScale(b *testing.B) {
	took := func(n int) float64 {
		var functions, cases strings.Builder
		for i := range n {
			fmt.Fprintf(&functions, "func f%d(a, b int) int {\nif a < %[1]d {\nreturn a + 1\n}\nreturn b\n}\n", i)
			fmt.Fprintf(&cases, "case %d:\nn += 2\n", 2*i)
		}
		source := mutate.Source{Path: "p.go", Content: []byte(function("switch a {\n"+cases.String()+"}") + functions.String()), Mutable: true}
		began := time.Now()
		if _, err := mutate.Package(input(source), mutate.Options{}); err != nil {
			b.Fatal(err)
		}
		return time.Since(began).Seconds()
	}
	for b.Loop() {
		b.ReportMetric(took(5000)/took(500), "times")
	}
}
