package transcript

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const verbose = `=== RUN   TestA
=== RUN   TestA/db
    a_test.go:9: connecting
    a_test.go:12: no database
--- PASS: TestA (0.00s)
    --- SKIP: TestA/db (0.00s)
=== RUN   TestB
=== PAUSE TestB
=== RUN   TestC
no newline--- SKIP: TestC (0.00s)
=== RUN   TestD
=== PAUSE TestD
=== CONT  TestB
=== CONT  TestD
    d_test.go:3: fine
--- PASS: TestD (0.00s)
`

// read writes in pieces of any size, as a pipe would.
func read(text string, seed uint64) *Transcript {
	t, rng := &Transcript{}, rand.New(rand.NewPCG(seed, 0))
	for text != "" {
		n := min(len(text), 1+rng.IntN(40))
		_, _ = t.Write([]byte(text[:n]))
		text = text[n:]
	}
	return t
}

func TestVerboseRun(t *testing.T) {
	for seed := range uint64(20) {
		got := read(verbose+"fatal error: all goroutines are asleep - deadlock!\n", seed)
		if !slices.Equal(got.Started, []string{"TestA", "TestB", "TestC", "TestD"}) || !slices.Equal(got.Culprits(), []string{"TestB"}) ||
			!maps.Equal(got.Skips, map[string]string{"TestA/db": "no database", "TestC": ""}) || !got.Deadlocked || strings.Contains(got.String(), "===") {
			t.Fatalf("%v %v %v\n%s", got.Started, got.Culprits(), got.Skips, got)
		}
	}
}

func TestFailuresAreOfTopLevelTestsOfThisProcess(t *testing.T) {
	got := read("x--- FAIL: TestA (0.00s)\r\n    --- FAIL: TestA/sub (0.00s)\n        --- FAIL: TestOfAChild (0.00s)\n--- FAIL: ExampleB (1.50s)\nlast words", 1)
	if !slices.Equal(got.Culprits(), []string{"TestA", "ExampleB"}) || !strings.HasSuffix(got.String(), "last words") {
		t.Error(got.Culprits(), got)
	}
}

func TestEndlessOutputIsNotKept(t *testing.T) {
	text := strings.Repeat("a", 1<<20) + strings.Repeat("\nb", 1<<18)
	if got := read(text, 1); got.Size.Load() != int64(len(text)) || len(got.String()) > headSize+lineSize {
		t.Error(got.Size.Load(), len(got.String()))
	}
}
