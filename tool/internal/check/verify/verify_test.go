package verify

import (
	"testing"
	"time"
)

func TestQuickTestsGetMoreRepeats(t *testing.T) {
	for each, want := range map[time.Duration]int{time.Millisecond: 30, time.Second: 10, time.Minute: 5} {
		got := 0
		for repeatsAgain(got, time.Duration(got)*each) {
			got++
		}
		if got != want {
			t.Errorf("tests that take %v get %d repeats, want %d", each, got, want)
		}
	}
}
