package state

import (
	"bufio"
	"bytes"
	"debug/elf"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"unsafe"
)

func TestWhichVariablesAreWatched(t *testing.T) {
	symbols := []elf.Symbol{
		{Name: "runtime.noptrdata", Value: 100}, {Name: "runtime.enoptrdata", Value: 200}, {Name: "runtime.data", Value: 200}, {Name: "runtime.edata", Value: 300},
		{Name: "runtime.bss", Value: 400}, {Name: "runtime.ebss", Value: 500}, {Name: "runtime.noptrbss", Value: 500}, {Name: "runtime.enoptrbss", Value: 500},
		{Name: "runtime.sched", Value: 100, Size: 10}, {Name: "flag.CommandLine", Value: 110, Size: 10}, {Name: "example.com/runtime.x", Value: 120, Size: 10},
		{Name: "m..typeAssert.0", Value: 210, Size: 10}, {Name: "m/_hook/rerun.saved", Value: 490, Size: 10},
	}
	v, err := variablesOf(symbols, "/_hook")
	if want := []Range{{110, 210}, {220, 300}, {400, 490}}; err != nil || !slices.Equal(v.ranges, want) {
		t.Errorf("got %v and %v, want %v", v, err, want)
	}
	if _, err := variablesOf(symbols[1:], "/_hook"); err == nil {
		t.Error("a missing segment is no error")
	}
}

func TestWithout(t *testing.T) {
	for seed := range uint64(200) {
		rng := rand.New(rand.NewPCG(seed, 1))
		var sets [2][]Range
		var holds [2][60]bool
		for i := range 8 {
			start := 1 + rng.Uint64N(50)
			r := Range{start, start + rng.Uint64N(9)}
			for sets[i%2] = append(sets[i%2], r); r.Start < r.End; r.Start++ {
				holds[i%2][r.Start] = true
			}
		}
		rest := without(joined(sets[0]), joined(sets[1]))
		for address := range uint64(60) {
			if has(rest, address) != (holds[0][address] && !holds[1][address]) {
				t.Fatalf("%v without %v is not %v", sets[0], sets[1], rest)
			}
		}
	}
}

func has(ranges []Range, address uint64) bool {
	return find(ranges, func(r Range) Range { return r }, address) >= 0
}

type box struct {
	next *box
	_    [4]int
}

func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

var (
	watched struct {
		closure func() *box
		table   map[string]any
		joint   *box
	}
	other [2]*box
	sink  *box
)

// onHeap keeps the compiler from putting a box on the stack.
func onHeap() *box {
	defer func() { sink = nil }()
	sink = &box{}
	return sink
}

func TestReachableInARealDump(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("dumps are read only on 64-bit systems")
	}
	captured, chained, inGoroutine := onHeap(), onHeap(), onHeap()
	watched.closure, watched.table, watched.joint = func() *box { return captured }, map[string]any{"a": &box{next: chained}}, onHeap()
	other = [2]*box{watched.joint, onHeap()}
	started, stop := make(chan bool), make(chan bool)
	defer close(stop)
	go func(held *box) {
		started <- true
		<-stop
		runtime.KeepAlive(held)
	}(inGoroutine)
	<-started

	name := filepath.Join(t.TempDir(), "dump")
	file, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	runtime.GC()
	debug.WriteHeapDump(file.Fd())
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	from := bufio.NewReader(bytes.NewReader(append(content, 7)))
	d, err := readDump(from)
	if next, _ := from.ReadByte(); err != nil || next != 7 {
		t.Fatalf("error %v; the next byte is %d", err, next)
	}

	const moved = 1 << 12 // as in a position-independent binary
	start := addressOf(&watched) - moved
	m := (&Variables{[]Range{{start, start + uint64(unsafe.Sizeof(watched))}}, d.data.Start - moved}).reachable(d)
	for what, tc := range map[string]struct {
		object     *box
		own, joint bool
	}{
		"a closure's variable": {captured, true, false}, "the end of a chain from a map": {chained, true, false},
		"what another package also holds": {watched.joint, false, true}, "what only that holds": {other[1], false, false},
		"what a goroutine holds": {inGoroutine, false, true},
	} {
		at := addressOf(tc.object)
		if own, joint, kept := has(m.Own, at), has(m.Joint, at), slices.Contains(m.Objects, at); own != tc.own || joint != tc.joint || kept != (own || joint) {
			t.Errorf("%s: own %t, joint %t, kept %t", what, own, joint, kept)
		}
	}
	if !has(m.Own, addressOf(&watched)) {
		t.Error("the variable itself is not watched")
	}

	for _, broken := range [][]byte{content[:len(content)/2], content[1:], append([]byte(header), 99), append([]byte(header), tagFrame)} {
		if _, err := readDump(bufio.NewReader(bytes.NewReader(broken))); err == nil {
			t.Errorf("%d bytes that are no dump give no error", len(broken))
		}
	}
}
