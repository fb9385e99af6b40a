package cart

import (
	"encoding/json"
	"os"
	"testing"
)

// No order comes to exactly 100.00, so the mutants at that boundary survive.
func TestTotal(t *testing.T) {
	data, err := os.ReadFile("testdata/orders.json")
	if err != nil {
		t.Fatal(err)
	}
	var orders []struct {
		Items []Item
		Total string
	}
	if err := json.Unmarshal(data, &orders); err != nil {
		t.Fatal(err)
	}
	for _, order := range orders {
		if got := Total(order.Items).String(); got != order.Total {
			t.Errorf("%v costs %s, want %s", order.Items, got, order.Total)
		}
	}
}
