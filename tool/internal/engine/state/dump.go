package state

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// This file reads what runtime/debug.WriteHeapDump writes. The format is at https://go.dev/wiki/heapdump15-through-heapdump17.

const header = "go1.7 heap dump\n"

// The kinds of record that matter here.
const (
	tagEnd       = 0
	tagObject    = 1
	tagGoroutine = 4
	tagFrame     = 5
	tagData      = 12
	tagBSS       = 13
	tagProfile   = 16
)

// layouts spells out the other kinds: n is a number, and s a string.
var layouts = map[uint64]string{
	2: "sn", 3: "nnsn", 6: "nnnnssn", 7: "nnnnn", 8: "nn", 9: "nnn", 11: "nnnnn", 14: "nnnnnnn", 15: "nnnnnn", 17: "nn",
	10: string(slices.Repeat([]byte("n"), 24+256+1)),
}

// longestRecord is far above any object of a heap that is small enough to be dumped.
const longestRecord = 1 << 28

// A block is an object, a stack frame or a segment.
type block struct {
	Range
	pointers []pointer
}

type pointer struct{ at, to uint64 }

type goroutine struct {
	address uint64 // of the runtime's own record of it
	// tests says that it belongs to the tests, and not to the runtime, the test framework or package rerun.
	tests  bool
	frames []block
}

type dump struct {
	objects    []block
	goroutines []goroutine
	data, bss  block
}

// dumpReader remembers its first error, and gives zeros from then on.
type dumpReader struct {
	*bufio.Reader
	err    error
	buffer []byte
}

// readDump reads no further than the dump's end.
func readDump(from *bufio.Reader) (*dump, error) {
	r, d := &dumpReader{Reader: from}, &dump{}
	if string(r.bytes(uint64(len(header)))) != header {
		return nil, errors.Join(r.err, errors.ErrUnsupported)
	}
	for {
		switch tag := r.number(); tag {
		case tagEnd:
			return d, r.err
		case tagObject:
			d.objects = append(d.objects, r.block())
		case tagData:
			d.data = r.block()
		case tagBSS:
			d.bss = r.block()
		case tagGoroutine:
			address := r.number()
			r.skip("nnnn")
			d.goroutines = append(d.goroutines, goroutine{address: address, tests: r.number() == 0})
			r.skip("nnsnnnn")
		case tagFrame:
			if len(d.goroutines) == 0 {
				return nil, errors.ErrUnsupported
			}
			r.frame(&d.goroutines[len(d.goroutines)-1])
		case tagProfile:
			r.skip("nn")
			for frames := r.number(); frames > 0 && r.err == nil; frames-- {
				r.skip("ssn")
			}
			r.skip("nn")
		default:
			if layouts[tag] == "" {
				return nil, fmt.Errorf("heap dump record %d: %w", tag, errors.ErrUnsupported)
			}
			r.skip(layouts[tag])
		}
	}
}

func (r *dumpReader) frame(g *goroutine) {
	start := r.number()
	r.skip("nn")
	contents := slices.Clone(r.text())
	r.skip("nnn")
	if function := string(r.text()); function == "testing.(*M).Run" || function == "runtime/debug.WriteHeapDump" {
		g.tests = false
	}
	g.frames = append(g.frames, r.fields(start, contents))
}

func (r *dumpReader) block() block {
	start := r.number()
	return r.fields(start, r.text())
}

// fields reads the list that says where a block has pointers.
func (r *dumpReader) fields(start uint64, contents []byte) block {
	b := block{Range: Range{start, start + uint64(len(contents))}}
	for r.number() != 0 {
		if offset := r.number(); offset < uint64(len(contents)) && len(contents[offset:]) >= 8 {
			if to := binary.LittleEndian.Uint64(contents[offset:]); to != 0 {
				b.pointers = append(b.pointers, pointer{start + offset, to})
			}
		}
	}
	return b
}

func (r *dumpReader) number() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r)
	}
	if r.err != nil {
		return 0
	}
	return n
}

// text returns bytes that last until the next call.
func (r *dumpReader) text() []byte { return r.bytes(r.number()) }

func (r *dumpReader) bytes(size uint64) []byte {
	if size > longestRecord {
		r.err = errors.ErrUnsupported
	}
	if r.err != nil {
		return nil
	}
	r.buffer = slices.Grow(r.buffer[:0], int(size))[:size]
	_, r.err = io.ReadFull(r, r.buffer)
	return r.buffer
}

func (r *dumpReader) skip(layout string) {
	for _, kind := range layout {
		if kind == 's' {
			r.text()
		} else {
			r.number()
		}
	}
}
