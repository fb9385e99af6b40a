// Package cart prices an order.
package cart

import (
	"example.com/shop/discount"
	"example.com/shop/money"
)

// Item is one line of an order.
type Item struct {
	Price money.Cents
	Count int
}

// Total returns the price of items, less any discount.
func Total(items []Item) money.Cents {
	var subtotal money.Cents
	for _, item := range items {
		subtotal += item.Price * money.Cents(item.Count)
	}
	return subtotal - discount.For(subtotal)
}
