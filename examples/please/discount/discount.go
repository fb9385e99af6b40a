// Package discount has no tests of its own: those of cart kill its mutants.
package discount

import "example.com/shop/money"

// For returns what to take off a subtotal: a tenth, from 100.00 up.
func For(subtotal money.Cents) money.Cents {
	if subtotal >= 10000 {
		return subtotal.Percent(10)
	}
	return 0
}
