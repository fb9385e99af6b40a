// Package money counts in cents.
package money

import "fmt"

// Cents is an amount of money.
type Cents int

// Percent returns p percent of c, rounded half up.
func (c Cents) Percent(p int) Cents {
	return (c*Cents(p) + 50) / 100
}

// String writes c like 12.05.
func (c Cents) String() string {
	return fmt.Sprintf("%d.%02d", c/100, c%100)
}
