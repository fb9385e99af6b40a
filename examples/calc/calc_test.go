package calc

import "testing"

func TestInRange(t *testing.T) {
	for n, want := range map[int]bool{5: true, -3: false, 42: false} {
		if got := InRange(n, 0, 10); got != want {
			t.Errorf("InRange(%d, 0, 10) = %v, want %v", n, got, want)
		}
	}
}
