//go:build go1.21

package hook

import "unsafe"

// True is untyped, so that x == True suits any boolean type, even where true is shadowed.
const True = true

// Count is the type given to a constant shift count.
type Count = uint64

// Differs is the probe bit of a site with a single alternative value.
const Differs = 1

// The outcomes of a comparison. Each is a probe bit, and a set of them is the truth table of an operator.
const (
	Less = 1 << iota
	Equal
	Greater
	Unordered
)

// The outcomes of a condition. Each is a probe bit, and the variant that forces it.
const (
	IsFalse = 1 << iota
	IsTrue
)

// The arithmetic operators. Each is a variant, and the probe bit for "this one gives another result".
const (
	Add = 1 << iota
	Sub
	Mul
	Quo
	Rem
	And
	Or
	Xor
	AndNot
	Shl
	Shr
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type number interface {
	integer | ~float32 | ~float64 | ~complex64 | ~complex128
}

type ordered interface {
	integer | ~float32 | ~float64 | ~string
}

// On reports whether the site's mutant is on.
func On(k Key) bool { return hot(k) && on(k, 0) }

// Enter is On for a site whose mutant skips an expression that may panic. Leave or Result ends the evaluation.
func Enter(k Key) bool { return hot(k) && on(k, 1) }

//go:noinline
func on(k Key, open int32) bool { return visit(k, 0, open) != 0 }

// Probing reports whether the process is a probe, in which no mutant is on.
func Probing() bool { return probing }

// Flip negates v when the site's mutant is on.
func Flip(k Key, v bool) bool { return v != On(k) }

// Pick returns mutated when the site's mutant is on.
func Pick[T any](k Key, original, mutated T) T {
	if On(k) {
		return mutated
	}
	return original
}

// Cond returns v, or the value that the active variant forces.
func Cond(k Key, v bool) bool {
	if hot(k) {
		return cond(k, v, 0)
	}
	return v
}

// Leave is Cond after Enter.
func Leave(k Key, v bool) bool {
	if hot(k) {
		return cond(k, v, -1)
	}
	return v
}

func cond(k Key, v bool, open int32) bool {
	outcome := uint32(IsFalse)
	if v {
		outcome = IsTrue
	}
	if forced := visit(k, outcome, open); forced != 0 {
		return forced == IsTrue
	}
	return v
}

// Result notes, after Enter, whether a returned value is other than zero.
//
//go:noinline
func Result[T any](k Key, v T) T {
	if hot(k) {
		result(k, unsafe.Slice((*byte)(unsafe.Pointer(&v)), unsafe.Sizeof(v)))
	}
	return v
}

func result(k Key, value []byte) {
	var bits uint32
	for _, b := range value {
		if b != 0 {
			bits = Differs | bothOutcomes
			break
		}
	}
	visit(k, bits, -1)
}

// Cmp compares by the given truth table, or by the active variant's. The table may also name the kind of its operands.
//
//go:noinline
func Cmp[T ordered](k Key, table uint32, a, b T) bool {
	outcome := uint32(Unordered)
	switch {
	case a == b:
		outcome = Equal
	case a < b:
		outcome = Less
	case a > b:
		outcome = Greater
	}
	if hot(k) {
		if board.Probing == Sampling && table >= Signed {
			sample(k, table&kinds, Pair{asNumber(table, a), asNumber(table, b)})
		}
		if variant := visit(k, outcome, 0); variant != 0 {
			table = variant
		}
	}
	return table&outcome != 0
}

// Int applies op, or the active variant, to integers.
//
//go:noinline
func Int[T integer](k Key, op uint32, a, b T) T {
	if hot(k) {
		bits := ^uint32(0)
		if probing && (b != 0 || op&(Quo|Rem) == 0) {
			r := applyInt(op, a, b)
			for other := uint32(Add); other <= AndNot; other <<= 1 {
				if (b != 0 || other&(Quo|Rem) == 0) && applyInt(other, a, b) == r {
					bits &^= other
				}
			}
		}
		if variant := visit(k, bits, 0); variant != 0 {
			op = variant
		}
	}
	return applyInt(op, a, b)
}

//go:noinline
func applyInt[T integer](op uint32, a, b T) T {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Quo:
		return a / b
	case Rem:
		return a % b
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	}
	return a &^ b
}

// Num is Int for any number. It records only reach: equal floats can still differ in the sign of zero.
//
//go:noinline
func Num[T number](k Key, op uint32, a, b T) T {
	if hot(k) {
		if variant := visit(k, 0, 0); variant != 0 {
			op = variant
		}
	}
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	}
	return a / b
}

// Shift shifts as op says, or the other way when the site's mutant is on.
//
//go:noinline
func Shift[T, C integer](k Key, op uint32, a T, n C) T {
	if hot(k) {
		var bits uint32
		if n < 0 || a<<n != a>>n {
			bits = Shl | Shr
		}
		if variant := visit(k, bits, 0); variant != 0 {
			op = variant
		}
	}
	if op == Shl {
		return a << n
	}
	return a >> n
}

// Neg returns -v, or v when the site's mutant is on.
func Neg[T number](k Key, v T) T { return Pick(k, -v, v) }

// Not returns ^v, or v when the site's mutant is on.
func Not[T integer](k Key, v T) T { return Pick(k, ^v, v) }
