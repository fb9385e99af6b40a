// Package calc is a small subject for mutcone. Its tests cover every line, and still miss two faults.
package calc

// InRange reports whether n lies between lo and hi, both included.
func InRange(n, lo, hi int) bool {
	if n < lo {
		return false
	}
	if n > hi {
		return false
	}
	return true
}
