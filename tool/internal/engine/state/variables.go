// Package state finds the memory in which a Go test process could keep something from one test for the next:
// its packages' variables, its background goroutines' stacks, and all that those point to.
package state

import (
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"strings"
)

// A Range is the addresses from Start up to End.
type Range struct{ Start, End uint64 }

// Variables says where a binary has the variables that are watched.
type Variables struct {
	ranges []Range // sorted
	data   uint64  // where its data segment is, unless the process has moved it
}

// unwatched holds the starts of the names of variables that no test can tell have changed. They are the runtime's, the test
// framework's, and the standard library's own caches. All others are watched, in the standard library too.
var unwatched = []string{
	"runtime.", "runtime/", "internal/", "crypto/internal/", "go:", "type:", "_cgo", "x_cgo",
	"testing.", "testing/internal/", "sync.", "reflect.", "unique.", "weak.", "syscall.", // package rerun compares the environment itself
	"fmt.", "regexp.", "encoding/json.", "encoding/binary.", "encoding/xml.tinfoMap", "io.blackHolePool", "os.dirBufPool", "math/big.natPool", "math/big.stackPool",
	"log.bufferPool", "log/slog/internal/buffer.", "log/slog.groupPool",
}

// caches are parts of the names that the compiler gives to the caches of type switches, in any package.
var caches = []string{"..typeAssert.", "..interfaceSwitch."}

// ReadVariables needs the binary's symbol table. A name that holds own is mutcone's.
func ReadVariables(binary string, own string) (*Variables, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, err
	}
	if file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
		return nil, errors.ErrUnsupported
	}
	return variablesOf(symbols, own)
}

func variablesOf(symbols []elf.Symbol, own string) (*Variables, error) {
	marks, left := map[string]uint64{}, []Range{}
	for _, s := range symbols {
		has := func(part string) bool { return strings.Contains(s.Name, part) }
		switch {
		case elf.ST_TYPE(s.Info) == elf.STT_FUNC:
		case s.Size == 0:
			marks[s.Name] = s.Value
		case slices.ContainsFunc(unwatched, func(start string) bool { return strings.HasPrefix(s.Name, start) }),
			slices.ContainsFunc(caches, has), has(own):
			left = append(left, Range{s.Value, s.Value + s.Size})
		}
	}
	// The linker leaves some variables without a name, so the segments are taken whole, less what is known to be harmless.
	var segments []Range
	for _, name := range []string{"noptrdata", "data", "bss", "noptrbss"} {
		r := Range{marks["runtime."+name], marks["runtime.e"+name]}
		if r.Start == 0 || r.End < r.Start {
			return nil, errors.ErrUnsupported
		}
		segments = append(segments, r)
	}
	return &Variables{without(joined(segments), joined(left)), marks["runtime.data"]}, nil
}

// joined sorts ranges, and makes one of those that touch.
func joined(ranges []Range) (all []Range) {
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, r := range ranges {
		if last := len(all) - 1; last >= 0 && r.Start <= all[last].End {
			all[last].End = max(all[last].End, r.End)
		} else if r.End > r.Start {
			all = append(all, r)
		}
	}
	return all
}

// without takes joined ranges.
func without(ranges, holes []Range) (rest []Range) {
	for _, r := range ranges {
		for _, hole := range holes {
			if hole.Start < r.End && hole.End > r.Start {
				rest, r.Start = append(rest, Range{r.Start, hole.Start}), hole.End
			}
		}
		rest = append(rest, r)
	}
	return joined(rest)
}

// find returns the position of the item whose range holds an address, or -1. The ranges are sorted, and do not overlap.
func find[T any](items []T, rangeOf func(T) Range, address uint64) int {
	i, _ := slices.BinarySearchFunc(items, address, func(item T, address uint64) int { return cmp.Compare(rangeOf(item).End-1, address) })
	if i == len(items) || rangeOf(items[i]).Start > address {
		return -1
	}
	return i
}
