package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// play judges three of ten mutants, one every five seconds.
func play(t *testing.T, width func() int) string {
	t.Helper()
	var out strings.Builder
	synctest.Test(t, func(*testing.T) {
		m := Start(Screen{Writer: &out, Width: width})
		m.Planned(10)
		time.Sleep(time.Millisecond)
		file := &pb.File{Path: "a.go", Source: []byte("a<b")}
		for _, status := range []pb.Status{pb.Status_KILLED, pb.Status_SURVIVED, pb.Status_TIMEOUT} {
			m.Judged(file, &pb.Mutant{Start: 1, End: 2, Replacement: "<=", Line: 1, Column: 2}, &pb.Verdict{Status: status})
			time.Sleep(5 * time.Second)
		}
		m.Warn("TestA fails:\n::error::\x1b[2J")
		m.Stop()
	})
	return out.String()
}

func TestPipe(t *testing.T) {
	want := "Testing 10 mutants.\n3/10 mutants: 2 detected, 1 missed, 15s\nmutcone: TestA fails:\n\\::error::\\x1b[2J\n"
	if got := play(t, nil); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTerminal(t *testing.T) {
	got := play(t, func() int { return 25 })
	for _, want := range []string{"a.go:1:2: survived: < → <=\n", "2/10 mutants: 1 detected" + eraseLine} {
		if !strings.Contains(got, eraseLine+want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	if !strings.HasSuffix(got, eraseLine) {
		t.Error("the live line was left behind")
	}
}
