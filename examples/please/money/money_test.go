package money

import "testing"

func TestPercent(t *testing.T) {
	for amount, want := range map[Cents]Cents{1000: 10, 149: 1, 150: 2} {
		if got := amount.Percent(1); got != want {
			t.Errorf("1%% of %d is %d, want %d", amount, got, want)
		}
	}
}

func TestString(t *testing.T) {
	if got := Cents(1205).String(); got != "12.05" {
		t.Errorf("got %s", got)
	}
}
