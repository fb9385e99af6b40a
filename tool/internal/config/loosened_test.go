package config

import (
	"strings"
	"testing"
)

func TestLoosened(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"threshold.diff.total: 90", "threshold.diff.total: 80", "loosens threshold.diff.total from 90 to 80"},
		{"threshold.diff.total: 80", "threshold.diff.total: 90", ""},
		{"threshold.max_survivors: 0", "threshold.max_survivors: 1", "loosens threshold.max_survivors from 0 to 1"},
		{"threshold.max_survivors: 0", "", "removes the gate threshold.max_survivors"},
		{"", "threshold.total: 1", ""},
		{"run.exclude: [a]", "run.exclude: [a, b]", "adds b to run.exclude"},
		{"run.exclude: [a, b]", "run.exclude: [a]", ""},
		{"", "run.include: [a]", "narrows run.include to a"},
		{"run.include: [a]", "run.include: [a, b]", ""},
		{"", "run.mutators: [all]", ""},
		{"run.mutators: [all]", "", "takes all out of run.mutators"},
		{"run.tags: [db]", "", "takes db out of run.tags"},
		{"", "run.test_changes: 'off'", "sets run.test_changes to off"},
		{"", "run.estimate: true", "sets run.estimate to true"},
		{"run.estimate: true", "\ufeffrun.estimate: true\r\n", ""},
		{"no: such key", "run.exclude: [a]", ""},
	} {
		if got := strings.Join(Loosened([]byte(c.before), []byte(c.after)), "; "); got != c.want {
			t.Errorf("%q to %q: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestFlagsOfGoTestKeepTheirCommas(t *testing.T) {
	c, err := Parse([]byte("run.test_flags: -short -tags=a,b"))
	if err != nil || len(c.Run.TestFlags) != 1 || c.Run.TestFlags[0] != "-short -tags=a,b" {
		t.Errorf("got %v, %v", c, err)
	}
}
