//go:build go1.21

package hook

import (
	"sync/atomic"
	"unsafe"
)

// The kinds of operand that a probe can read. Each goes with a comparison's truth table.
const (
	Signed = (iota + 1) << 4
	Unsigned
	Float
	Text  // its length
	kinds = 7 << 4
)

const (
	// Sampling is the value of Board.Probing for a probe that fills in the samples and the credits.
	Sampling = 2
	// MaxSamples is how many of a binary's sites have a sample.
	MaxSamples = 1 << 17
	// SamplePairs is how many pairs a sample holds.
	SamplePairs = 4
)

// A Sample holds the distinct pairs that came closest to being equal at one comparison, the closest first.
// So it does not depend on the order of the visits.
type Sample struct {
	Lock, Count uint32
	More        uint32 // nonzero if there were other pairs
	Kind        uint32
	Pairs       [SamplePairs]Pair
}

// A Pair is the two sides of a comparison.
type Pair struct{ Left, Right float64 }

func (p Pair) gap() float64 { return max(p.Left-p.Right, p.Right-p.Left) }

func (p Pair) before(q Pair) bool {
	if p.gap() != q.gap() {
		return p.gap() < q.gap()
	}
	return p.Left < q.Left || p.Left == q.Left && p.Right < q.Right
}

func asNumber[T ordered](table uint32, v T) float64 {
	return readNumber(table&kinds, unsafe.Pointer(&v), unsafe.Sizeof(v))
}

func readNumber(kind uint32, v unsafe.Pointer, size uintptr) float64 {
	var bits uint64
	switch {
	case kind == Text:
		return float64(len(*(*string)(v)))
	case kind == Float && size == 4:
		return float64(*(*float32)(v))
	case kind == Float:
		return *(*float64)(v)
	case size == 1:
		bits = uint64(*(*uint8)(v))
	case size == 2:
		bits = uint64(*(*uint16)(v))
	case size == 4:
		bits = uint64(*(*uint32)(v))
	default:
		bits = *(*uint64)(v)
	}
	if unused := 64 - 8*size; kind == Signed {
		return float64(int64(bits<<unused) >> unused)
	}
	return float64(bits)
}

func sample(k Key, kind uint32, p Pair) {
	if cell, known := cellOf(k); known && cell < MaxSamples {
		board.Samples[cell].add(kind, p)
	}
}

func (s *Sample) add(kind uint32, p Pair) {
	const exact = 1 << 53 // a larger integer would be rounded
	if !(max(p.Left, -p.Left, p.Right, -p.Right) < exact) || s.Count == SamplePairs && s.Pairs[SamplePairs-1].before(p) {
		if s.More == 0 {
			s.More = 1
		}
		return
	}
	for i := range s.Pairs {
		if i < int(s.Count) && s.Pairs[i] == p {
			return
		}
	}
	// The wait has an end, since the holder may be a process that was killed.
	for tries := 0; !atomic.CompareAndSwapUint32(&s.Lock, 0, 1); tries++ {
		if tries == 1<<16 {
			s.More = 1
			return
		}
	}
	i, n := 0, min(int(s.Count), SamplePairs)
	for i < n && s.Pairs[i].before(p) {
		i++
	}
	if i == n || s.Pairs[i] != p {
		if n == SamplePairs {
			s.More = 1
		}
		if i < SamplePairs {
			copy(s.Pairs[i+1:], s.Pairs[i:])
			s.Pairs[i], s.Count, s.Kind = p, uint32(min(n+1, SamplePairs)), kind
		}
	}
	atomic.StoreUint32(&s.Lock, 0)
}
