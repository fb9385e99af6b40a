package origin

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
)

// fileOf reads a patch without headers: a line starts with -, + or a space.
func fileOf(patch string) File {
	file := File{Before: []byte("package p\n"), After: []byte("package p\n")}
	oldLine, newLine, inHunk := 2, 2, false
	for line := range strings.Lines(patch + "\n") {
		if line[0] != ' ' && !inHunk {
			file.Hunks = append(file.Hunks, git.Hunk{Old: git.Span{First: oldLine}, New: git.Span{First: newLine}})
		}
		inHunk = line[0] != ' '
		if line[0] != '+' {
			file.Before, oldLine = append(file.Before, line[1:]...), oldLine+1
		}
		if line[0] != '-' {
			file.After, newLine = append(file.After, line[1:]...), newLine+1
		}
		if line[0] == '-' {
			file.Hunks[len(file.Hunks)-1].Old.Count++
		} else if inHunk {
			file.Hunks[len(file.Hunks)-1].New.Count++
		}
	}
	return file
}

// trace returns a letter for each added line of each patch: moved, adapted or new.
func trace(patches ...string) (letters string) {
	var files []File
	for _, patch := range patches {
		files = append(files, fileOf(patch))
	}
	for i, lines := range Trace(files) {
		origins := map[int]string{}
		for origin, spans := range lines {
			for _, span := range spans {
				origins[span.First] = "man"[origin : origin+1]
			}
		}
		for _, hunk := range files[i].Hunks {
			for line := hunk.New.First; line < hunk.New.First+hunk.New.Count; line++ {
				letters += (origins[line] + "n")[:1]
			}
		}
	}
	return letters
}

func TestOneFunction(t *testing.T) {
	for body, want := range map[string]string{
		// Spelling.
		"-os.Chmod(name, 0600)\n+os.Chmod(name, 0o600)": "m",
		"-os.Chmod(name, 0600)\n+os.Chmod(name, 0o644)": "n",
		"-g(a, b)\n+g(\n+a, b,\n+)":                     "mmm",

		// Names.
		"-lo := g()\n-if n < lo {\n+least := g()\n+if n < least {\n }":                                         "mm",
		" lo, hi := g()\n-if n < lo {\n+if n < hi {\n }":                                                       "n",
		"-if strings.HasPrefix(a, b) {\n+if strings.HasSuffix(a, b) {\n }":                                     "n",
		"-if valid(a) {\n+if valid(ctx, a) {\n }":                                                              "a",
		"-if valid(a) {\n+if fit(a) {\n }\n-if valid(b) {\n+if fit(b) {\n }\n-if valid(c) {\n+if fit(c) {\n }": "aaa",

		// Calls.
		"-n := g(a)\n+n = g(a)":                    "a",
		"-reply(w, body)\n+reply(w, r, body)":      "a",
		"-reply(w, \"a\")\n+reply(w, \"b\")":       "a",
		"-reply(w, body)\n+reply(w, escape(body))": "n",
		"-reply(w, body)\n+cache.Delete(key)":      "n",
		"-reply(w, n)\n+reply(w, n+1)":             "n",
		"-reply(w, n, false)\n+reply(w, n, true)":  "n",

		// Decisions.
		"-if a < b {\n+if a <= b {\n }":                  "n",
		"-if a && b {\n+if a {\n }":                      "n",
		"-if a {\n+if !a {\n }":                          "n",
		"-if s == \"a\" {\n+if s == \"b\" {\n }":         "n",
		" switch n {\n-case a:\n+case a, b:\n }":         "n",
		" for {\n-break\n+continue\n }":                  "n",
		"-g(a)\n-h(b)\n+if ok {\n+\tg(a)\n+\th(b)\n+}":   "namm",
		"-mu.Unlock()\n g(a)\n+mu.Unlock()":              "a",
		"-g(a, b, c, d)\n+g(a, b, c, d)\n+g(a, b, c, d)": "mn",
		"-g(a)\n+g(a": "n",
	} {
		if got := trace(" func F() {\n" + body + "\n }"); got != want {
			t.Errorf("%s\ngot %s, want %s", body, got, want)
		}
	}
}

func TestCodeMovedToAnotherFile(t *testing.T) {
	const body = "±if len(items) > limit.Most+slack {\n±return nil\n±}\n"
	from := " func F() error {\n" + strings.ReplaceAll(body, "±", "-") + " }"
	if got := trace(from, "+func G() error {\n"+strings.ReplaceAll(body, "±", "+")+"+return check(items)\n+}"); got != "mmmmnm" {
		t.Errorf("a moved branch: %s", got)
	}
	if got := trace(from, "+func G() error {\n+return nil\n+}"); got != "nnn" {
		t.Errorf("a common statement by itself: %s", got)
	}
}

func TestALineWithANumberThatTheBaseLacksIsNew(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		patch, fresh := " func F() {\n", []bool{}
		for range 12 {
			sign, number := "-+ "[random.IntN(3)], random.IntN(3)
			if sign == '+' {
				number += 3 * random.IntN(2)
				fresh = append(fresh, number >= 3)
			}
			form := []string{"x = g(a, b, %d)", "if a.b < c.d+%d { h() }", "return f(x) * %d"}[random.IntN(3)]
			patch += string(sign) + fmt.Sprintf(form, number) + "\n"
		}
		for i, letter := range trace(patch + " }") {
			if fresh[i] && letter != 'n' {
				t.Fatalf("seed %d: added line %d is %c in\n%s", seed, i+1, letter, patch)
			}
		}
	}
}
