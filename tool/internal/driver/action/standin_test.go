package action

import (
	"slices"
	"strings"
	"testing"
)

func TestTranslateOutput(t *testing.T) {
	long := strings.Repeat("x", 4096)
	for _, c := range []struct {
		in, want      string // want is empty if nothing changes
		lists, failed bool
	}{
		{in: "--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/Sub (0.00s)\nFAIL\n", failed: true},
		{in: "=== RUN   Free\n--- FAIL: Free (0.00s)\nFAIL\ncleaning up", want: "=== RUN   ExampleFree\n--- FAIL: ExampleFree (0.00s)\nFAIL\ncleaning up", failed: true},
		{in: "--- PASS:  (0.00s)\nPASS\n", want: "--- PASS: Example (0.00s)\nPASS\n"},
		{in: "FAIL\nthat was a child processPASS\n"},
		{in: long + "FAIL\n"},
		{in: "TestA\nFuzzB\nCart_Add\nstarting up\n", want: "TestA\nFuzzB\nExampleCart_Add\nstarting up\n", lists: true},
	} {
		var out strings.Builder
		failed, err := translateOutput(&out, strings.NewReader(c.in), c.lists)
		if c.want == "" {
			c.want = c.in
		}
		if out.String() != c.want || failed != c.failed || err != nil {
			t.Errorf("%.60q gives %.60q, %t, %v", c.in, out.String(), failed, err)
		}
	}
}

func TestPluginArguments(t *testing.T) {
	got := pluginArguments([]string{"-test.run=^(ExampleFree|TestExample)$", "-test.skip=^(Example)$", "-name=(Example"})
	if want := []string{"-test.run=^(Free|TestExample)$", "-test.skip=^()$", "-name=(Example"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
