package finding

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// marks finds «mutator fate|code|replacement», which may lie inside the code of another.
var marks = regexp.MustCompile(`«(\S+) (\w+)\|([^«»|]*)\|([^«»]*)»`)

// fileOf makes a function of a body with marks. The fates are killed, uncovered, survived, same (never differed), differed and lost.
func fileOf(body string) *pb.File {
	file, text := &pb.File{Path: "p/f.go", ImportPath: "m/p"}, "package p\nfunc F() {\nstart(); start()\n"+body+"\n}\n"
	for at := marks.FindStringSubmatchIndex(text); at != nil; at = marks.FindStringSubmatchIndex(text) {
		part := func(i int) string { return text[at[2*i]:at[2*i+1]] }
		m := &pb.Mutant{Id: fmt.Sprint(len(file.Mutants)), Mutator: part(1), Function: "F", Replacement: part(4), Verdict: map[string]*pb.Verdict{
			"killed": {Status: pb.Status_KILLED}, "uncovered": {Status: pb.Status_NOT_COVERED},
			"survived": {Status: pb.Status_SURVIVED}, "lost": {Status: pb.Status_SURVIVED},
			"same":     {Status: pb.Status_SURVIVED, Infection: pb.Infection_NEVER_DIFFERED},
			"differed": {Status: pb.Status_SURVIVED, Infection: pb.Infection_DIFFERED},
		}[part(2)]}
		if part(2) == "lost" {
			m.BaseKiller = &pb.Test{Name: "TestOld"}
		}
		m.Start, m.End = uint32(at[0]), uint32(at[0]+len(part(3)))
		for _, earlier := range file.Mutants {
			if head := uint32(at[6] - at[0]); earlier.Start >= uint32(at[6]) {
				earlier.Start, earlier.End = earlier.Start-head, earlier.End-head
			}
		}
		// An outer mark that is still in the text is taken off these offsets when its turn comes.
		text, file.Mutants = text[:at[0]]+part(3)+text[at[1]:], append(file.Mutants, m)
	}
	file.Source = []byte(text)
	for _, m := range file.Mutants {
		m.Line = uint32(1 + strings.Count(text[:m.Start], "\n"))
	}
	return file
}

func summary(findings []*Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, fmt.Sprintf("%s: %s of %d", f.Kind, f.Lead.Mutator, len(f.Mutants)))
	}
	return strings.Join(parts, "; ")
}

func TestGapsAndKinds(t *testing.T) {
	for body, want := range map[string]string{
		// One gap.
		"if «branch same|n «comparison same|>|>=» «numbers survived|3|4»|false» {\n«statement uncovered|g()|»\n«statement uncovered|h()|»\n}":                         "untested code: statement of 5",
		"if «branch differed|ok|false» {\n«statement survived|g(«numbers survived|1|2»)|»\n}":                                                                         "dropped effect or error: statement of 3",
		"if «branch same|ok|true» {\n«statement killed|g()|»\n} else {\n«statement uncovered|h()|»\n}":                                                                "untested code: statement of 2",
		"if «branch same|ok|true» {\n«bare-return killed|return|»\n}\n«statement uncovered|h()|»":                                                                     "untested code: statement of 2",
		"«statement survived|a.x = f()|»\n«statement survived|a.y = g()|»":                                                                                            "dropped effect or error: statement of 2",
		"g(«boolean survived|true|false»,\n«numbers survived|1|2»)":                                                                                                   "unchecked value: boolean of 2",
		"«statement survived|g()|»\n«statement killed|h()|»\n«statement survived|i()|»":                                                                               "dropped effect or error: statement of 1; dropped effect or error: statement of 1",
		"if «branch killed|a|true» {\n«statement uncovered|g()|»\n}\nif «branch killed|b|true» {\n«statement uncovered|h()|»\n}":                                      "untested code: statement of 1; untested code: statement of 1",
		"if «branch same|err != nil|false» {\nreturn «error uncovered|err|nil»\n}\nx = a «comparison same|<|<=» b\n«statement survived|g()|»\ny = «numbers lost|1|2»": "lost kill: numbers of 1; dropped effect or error: statement of 1; boundary: comparison of 1; error passed on: error of 2",

		// What is minor, and its look-alike that is not.
		"for {\nif name == \"\" {\n«loop uncovered|continue|break»\n}\n}":               "precaution: loop of 1",
		"if !found {\n«bare-return uncovered|return|»\n}":                               "precaution: bare-return of 1",
		"if name == \"\" {\nreturn «return uncovered|fallback|0»\n}":                    "untested code: return of 1",
		"if name == \"\" {\nreturn «error uncovered|ErrEmpty|nil»\n}":                   "untested code: error of 1",
		"if name != \"\" {\n«bare-return uncovered|return|»\n}":                         "untested code: bare-return of 1",
		"if n «comparison same|>|>=» most {\nn = most\n}":                               "short cut: comparison of 1",
		"if n «comparison same|>|>=» most {\nn = least\n}":                              "boundary: comparison of 1",
		"if err != nil {\nos.Exit(«numbers survived|1|2»)\n}":                           "error passed on: numbers of 1",
		"«statement survived|attrs = append(attrs, slog.Any(k, v))|»":                   "logging: statement of 1",
		"«statement survived|attrs = append(attrs, v)|»":                                "dropped effect or error: statement of 1",
		"switch c {\ncase 0, 1, 2, 3, 4, 5, 6«case-value survived|, 7|»:\n}":            "repeat: case-value of 1",
		"switch c {\ncase 0«case-value survived|, 7|»:\n}":                              "missing case: case-value of 1",
		"if err != nil && !os.IsNotExist(err) {\nreturn «error uncovered|err|nil»\n}":   "error passed on: error of 1",
		"if err != nil && !lenient {\nreturn «error uncovered|err|nil»\n}":              "untested code: error of 1",
		"if err != nil {\n«statement uncovered|os.Remove(name)|»\nreturn err\n}":        "error passed on: statement of 1",
		"if «branch differed|a «logical survived|&&|or» b|false» {\nreturn 0\n}":        "short cut: branch of 2",
		"if a «logical survived|&&|or» b {\nreturn 0\n}":                                "missing case: logical of 1",
		"if n «comparison same|<|<=» 0 {\npanic(n)\n}":                                  "precaution: comparison of 1",
		"f, err := os.OpenFile(name, flags, «numbers uncovered|0o600|0o601»)":           "tuned number: numbers of 1",
		"if err != nil {\nreturn «error differed|err|nil»\n}":                           "dropped effect or error: error of 1",
		"if err != nil {\n«statement uncovered|retry()|»\n}":                            "untested code: statement of 1",
		"if err != nil {\n«statement uncovered|reply(w, err)|»\nreturn\n}":              "error passed on: statement of 1",
		"if «branch differed|err != nil|true» {\nreturn «error uncovered|err|nil»\n}":   "dropped effect or error: branch of 2",
		"return «return survived|n|0», errors.New(text)":                                "error passed on: return of 1",
		"if «branch differed|len(s) == 0|false» {\nreturn nil\n}":                       "short cut: branch of 1",
		"if «branch differed|len(s) == 0|false» {\nreturn ErrEmpty\n}":                  "dropped effect or error: branch of 1",
		"if «branch differed|len(s) > 0|true» {\ng(s)\n}":                               "short cut: branch of 1",
		"if len(s) > «numbers survived|0|1» {\ng(s)\n}":                                 "emptiness test: numbers of 1",
		"if len(s) > «numbers survived|2|3» {\ng(s)\n}":                                 "boundary: numbers of 1",
		"«statement same|a.done = false|»":                                              "write of the same value: statement of 1",
		"«statement differed|a.done = false|»":                                          "dropped effect or error: statement of 1",
		"«statement survived|defer f.Close()|»":                                         "clean-up or lock: statement of 1",
		"«statement survived|s.logger.Debugf(text)|»":                                   "logging: statement of 1",
		"«statement survived|s.catalog.Add(text)|»":                                     "dropped effect or error: statement of 1",
		"«statement survived|s.dialog.Print(text)|»":                                    "dropped effect or error: statement of 1",
		"if «branch same|p == nil|false» {\n«bare-return uncovered|return|»\n}":         "precaution: bare-return of 2",
		"slices.SortFunc(x, func(a, b T) int {\nreturn «numbers survived|1|2»\n})":      "tuned number: numbers of 1",
		"return «numbers survived|1|2»":                                                 "unchecked value: numbers of 1",
		"«coverage-probe uncovered|size := f.Size()|»":                                  "plain statement: coverage-probe of 1",
		"list(client, «numbers survived|10|11»)":                                        "tuned number: numbers of 1",
		"if err == nil {\n} else {\n«statement uncovered|tell(err)|»\n}":                "error passed on: statement of 1",
		"switch {\ncase err != nil:\nreturn «error uncovered|err|nil»\n}":               "error passed on: error of 1",
		"f := func() { «statement uncovered|g(x)|» }":                                   "plain statement: statement of 1",
		"f := func() { «statement uncovered|g(x + 1)|» }":                               "untested code: statement of 1",
		"«statement uncovered|a.text = 0|»":                                             "plain statement: statement of 1",
		"if ok {\n«statement uncovered|a.text = 0|»\n}":                                 "untested code: statement of 1",
		"«statement survived|err = closeErr|»":                                          "error passed on: statement of 1",
		"width(-«numbers survived|1|2»)":                                                "tuned number: numbers of 1",
		"return «return same|T{a: false}|T{}»":                                          "write of the same value: return of 1",
		"return «return differed|func() {\n«statement uncovered|g(x + 1)|»\n}|nil»":     "untested code: statement of 2",
		"switch {\ncase a >= n && b:\ncase a «comparison same|<|<=» n:\n}":              "short cut: comparison of 1",
		"switch {\ncase a >= m && b:\ncase a «comparison same|<|<=» n:\n}":              "boundary: comparison of 1",
		"return a «logical survived|&&|or» b && c":                                      "precaution: logical of 1",
		"return a «logical survived|&&|or» b":                                           "missing case: logical of 1",
		"show(«unwrap-call survived|colour.Bold(s)|s»)":                                 "precaution: unwrap-call of 1",
		"«statement survived|g()|»\n«statement killed|h()|»\n«statement survived|g()|»": "dropped effect or error: statement of 1; repeat: statement of 1",
		"x, _ = strconv.ParseInt(s, 10, «numbers survived|64|65»)":                      "tuned number: numbers of 1",
	} {
		if got := summary(All(nil, fileOf(body))); got != want {
			t.Errorf("%s\n got %s\nwant %s", body, got, want)
		}
	}
}

// The body starts on line 4. Each letter is one of its lines: new, moved, adapted, or . for unchanged.
func TestKindsInADiffRun(t *testing.T) {
	const guard = "if «branch same|a|false» {\n«statement uncovered|g(x + 1)|»\n}"
	for _, c := range []struct{ body, lines, want string }{
		{"«statement uncovered|g(x + 1)|»", "n", "untested code: statement of 1"},
		{"«statement uncovered|g(x + 1)|»", "m", "old code: statement of 1"},
		{"«statement uncovered|g(x + 1)|»", "a", "old code: statement of 1"},
		{"«statement survived|g(x)|»", "m", "old code: statement of 1"},
		{"«statement survived|g(x)|»", "a", "dropped effect or error: statement of 1"},
		{"«statement lost|g(x)|»", "m", "lost kill: statement of 1"},
		{"«statement survived|g(x,\ny)|»", "m.", "old code: statement of 1"},
		{"«statement survived|g(x,\ny)|»", "mn", "dropped effect or error: statement of 1"},
		{guard, "mmm", "old code: statement of 2"},
		{guard, "mnm", "untested code: statement of 2"},
		{guard, "nmm", "missing case: branch of 2"},
		{"«statement uncovered|g(x + 1)|»\nx = a «arithmetic uncovered|*|/» b", "mn", "untested code: arithmetic of 2"},

		// What is added to a function that no test is known to run.
		{"«statement uncovered|reply(w)|»", "n", "plain statement: statement of 1"},
		{"«statement uncovered|reply(w, \"to \" + name)|»", "n", "plain statement: statement of 1"},
		{"«statement uncovered|n = min(n, most)|»", "n", "untested code: statement of 1"},
		{"«statement uncovered|g()|»\n«statement uncovered|h()|»\n«statement uncovered|i()|»", "nnn", "untested code: statement of 3"},
		{"«statement uncovered|g()|»\n«statement uncovered|h()|»\n«statement uncovered|i()|»", "nmn", "plain statement: statement of 3"},
		{"«statement uncovered|defer f.Close()|»\n«statement uncovered|g()|»\n«statement uncovered|err = h()|»\nreturn «error uncovered|err|nil»", "nnnn", "plain statement: statement of 4"},
		{"if «branch uncovered|ok|false» {\n}", "nn", "untested code: branch of 1"},
		{"if err := g(); «branch uncovered|err != nil|false» {\nreturn err\n}", "nnn", "plain statement: branch of 1"},
		{"«statement uncovered|go func() {\n«statement uncovered|g(a, b)|»\n}()|»", "nnn", "plain statement: statement of 2"},
		{"«statement killed|g()|»\n«statement uncovered|reply(w)|»", "nn", "untested code: statement of 1"},
	} {
		file := fileOf(c.body)
		old := &pb.OldCode{Path: file.Path}
		for i, letter := range c.lines {
			line := &pb.LineRange{First: uint32(4 + i), Last: uint32(4 + i)}
			switch letter {
			case '.':
				continue
			case 'm':
				old.Moved = append(old.Moved, line)
			case 'a':
				old.Adapted = append(old.Adapted, line)
			}
			file.Lines = append(file.Lines, line)
		}
		if got := summary(All([]*pb.OldCode{old}, file)); got != c.want {
			t.Errorf("%s, with lines %s\n got %s\nwant %s", c.body, c.lines, got, c.want)
		}
	}
	if kind := All(nil, fileOf("«statement uncovered|reply(w)|»"))[0].Kind; kind != Untested {
		t.Errorf("a plain statement in a full run: %s", kind)
	}
}

func TestOneEditInThreeFunctionsIsSaidOnce(t *testing.T) {
	kinds := func(conditions ...string) (all []Kind) {
		var files []*pb.File
		for i, cond := range conditions {
			files = append(files, fileOf(fmt.Sprintf("if «branch uncovered|%s|false» {\nrefuse(w, %[1]q)\n}", cond)))
			files[i].Path = fmt.Sprint(i)
		}
		for _, f := range All(nil, files...) {
			all = append(all, f.Kind)
		}
		return all
	}
	if got := kinds("a == 0", "b == 0", "c == 0", "d > 0"); !slices.Equal(got, []Kind{Untested, Untested, Repeat, Repeat}) {
		t.Errorf("three alike and another: %v", got)
	}
	if got := kinds("a == 0", "b == 0"); !slices.Equal(got, []Kind{Untested, Untested}) {
		t.Errorf("two alike: %v", got)
	}
}

func TestHints(t *testing.T) {
	for body, want := range map[string]string{
		"return a «logical survived|&&|or» b":                       "only one of `a` and `b` holds",
		"return n «comparison same|<|<=» lo":                        "`n` equals `lo`",
		"return n «comparison differed|<|<=» lo":                    "A test has `n` equal to `lo`",
		"return n < «numbers survived|3|4»":                         "`n` is 3.",
		"return n > «numbers survived|3|4»":                         "`n` is 4.",
		"return «numbers survived|3|4» < n":                         "`n` is 4.",
		"return n >= «numbers survived|3|2»":                        "`n` is 2.",
		"return n == «numbers survived|3|4»":                        "`n` is 3 or 4.",
		"return n < «numbers survived|3.5|4.5»":                     "the two differ",
		"if «branch same|ok|true» {\n}":                             "`ok` is false",
		"if ok {\n«statement uncovered|g()|»\n}":                    "`ok` is true",
		"if ok {\n} else {\n«statement uncovered|g()|»\n}":          "`ok` is false",
		"if ok {\nif x {\nreturn\n}\n«statement uncovered|g()|»\n}": "Add a test that does",
		"switch n {\ncase 1, 2:\n«statement uncovered|g()|»\n}":     "reaches `case 1, 2`",
		"switch n {\ncase 1«case-value survived|, 2|»:\ng()\n}":     "a case for `2`",
		"return «error same|err|nil»":                               "always nil",
	} {
		if got := All(nil, fileOf(body))[0].Hint; !strings.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", body, got, want)
		}
	}
}

func TestAHintAsksForNoCaseThatATestHas(t *testing.T) {
	for seen, want := range map[float64]string{4: "The two versions differ only where `n` is 0x4.", 9: "Add a case in which `n` is 0x4,"} {
		file := fileOf("return n > «numbers differed|0x3|0x4»")
		file.Mutants[0].Verdict.Compared = &pb.Compared{Greater: true, Pairs: []*pb.Pair{{Left: seen, Right: 3}}}
		if got := All(nil, file)[0].Hint; !strings.HasPrefix(got, want) {
			t.Errorf("after %v: %s", seen, got)
		}
	}
}

func TestValues(t *testing.T) {
	pairs := func(sides ...float64) (all []*pb.Pair) {
		for pair := range slices.Chunk(sides, 2) {
			all = append(all, &pb.Pair{Left: pair[0], Right: pair[1]})
		}
		return all
	}
	for want, seen := range map[string]*pb.Compared{
		"n was -3 and 5 against lo = 0; never equal.":                     {Less: true, Greater: true, Pairs: pairs(5, 0, -3, 0)},
		"(n, lo) was (1, 1) and (2.5, 3); never greater.":                 {Less: true, Equal: true, Pairs: pairs(1, 1, 2.5, 3)},
		"(n, lo) was (0, 0) and others.":                                  {Less: true, Equal: true, Greater: true, More: true, Pairs: pairs(0, 0)},
		"n was never equal to lo.":                                        {Less: true},
		"len(n) was 2 against len(lo) = 2; the strings were never equal.": {Less: true, Lengths: true, Pairs: pairs(2, 2)},
	} {
		file := fileOf("return n «comparison survived|<|<=» lo")
		file.Mutants[0].Verdict.Compared = seen
		if got := All(nil, file)[0].Values; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestNearestTest(t *testing.T) {
	checkout := fstest.MapFS{
		"p/a_test.go": {Data: []byte("package p\nfunc TestAll(t *T) { run() }\nfunc TestMain(m *M) { F() }")},
		"p/z_test.go": {Data: []byte("package p\n\nfunc TestDirect(t *T) { F() }")},
		"q/q_test.go": {Data: []byte("package q\nfunc TestFar(t *T) {}")},
	}
	all, direct, far := &pb.Test{Package: "m/p", Name: "TestAll"}, &pb.Test{Package: "m/p", Name: "TestDirect"}, &pb.Test{Package: "m/q", Name: "TestFar"}
	for want, ran := range map[string][]*pb.Test{
		"TestDirect p/z_test.go:3": {all, direct, far},
		"TestAll p/a_test.go:2":    {all, far},
		"TestFar q/q_test.go:2":    {far},
		"TestElse :0":              {{Package: "other/module", Name: "TestElse"}},
	} {
		file := fileOf("«statement survived|g()|»")
		file.Mutants[0].Verdict.Tests, file.Mutants[0].Verdict.TestCount = ran, uint32(len(ran))
		if test, _ := NewLocator(checkout).Nearest(All(nil, file)[0]); fmt.Sprintf("%s %s:%d", test.GetName(), test.Path, test.Line) != want {
			t.Errorf("got %v, want %s", test, want)
		}
	}
	if test, _ := NewLocator(checkout).Nearest(All(nil, fileOf("«statement uncovered|g()|»"))[0]); test.GetName() != "TestDirect" {
		t.Errorf("for uncovered code: %v", test)
	}
	if test, ok := NewLocator(nil).Nearest(All(nil, fileOf("«statement uncovered|g()|»"))[0]); ok {
		t.Errorf("without a checkout: %v", test)
	}
}

func TestEachMissedMutantAndEachLineHasOneFinding(t *testing.T) {
	const body = "if «branch ?|a «logical ?|&&|or» n «comparison ?|<|<=» «numbers ?|3|4»|false» { «statement ?|g()|»\n«statement ?|h(«numbers ?|1|2»)|»\n} else if «branch ?|err != nil|true» {\n" +
		"return «error ?|err|nil»\n}\nfor «branch ?|ok|false» {\n«loop ?|break|continue» }; «statement ?|go func() {\n«statement ?|i()|»\n}()|»"
	fates := []string{"killed", "uncovered", "survived", "same", "differed", "lost"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		file := fileOf(regexp.MustCompile(`\?`).ReplaceAllStringFunc(body, func(string) string { return fates[random.IntN(len(fates))] }))
		if seed%10 == 0 {
			file.Source[0] = '!' // It no longer parses.
		}
		count, owner := map[*pb.Mutant]int{}, map[uint32]*Finding{}
		for _, f := range All(nil, file) {
			for _, m := range f.Mutants {
				if count[m]++; owner[m.Line] != nil && owner[m.Line] != f || m.BaseKiller != nil && f.Kind != LostKill {
					t.Fatalf("seed %d: line %d has two findings, or hides a lost kill", seed, m.Line)
				}
				owner[m.Line] = f
			}
		}
		for _, m := range file.Mutants {
			if (count[m] == 1) != needsAction(m) {
				t.Fatalf("seed %d: %v is in %d findings", seed, m, count[m])
			}
		}
	}
}
