package state

import (
	"bufio"
	"cmp"
	"slices"
)

// Memory is where a process has its tests' state. For as long as none of it changes, no other memory can become part of that state.
type Memory struct {
	Own []Range // nothing else leads there, so its contents can be put back
	// Joint is also in use by a goroutine, or by a package that is not watched. A running timer, for one, is in the runtime's lists.
	Joint   []Range
	Objects []uint64 // where each object in those starts
}

// Reachable reads a heap dump of a process of the binary.
func (v *Variables) Reachable(from *bufio.Reader) (Memory, error) {
	d, err := readDump(from)
	if err != nil {
		return Memory{}, err
	}
	return v.reachable(d), nil
}

func (v *Variables) reachable(d *dump) (m Memory) {
	moved := d.data.Start - v.data
	for _, r := range v.ranges {
		m.Own = append(m.Own, Range{r.Start + moved, r.End + moved})
	}
	var watched, others []pointer
	for _, p := range slices.Concat(d.data.pointers, d.bss.pointers) {
		if find(m.Own, func(r Range) Range { return r }, p.at) >= 0 {
			watched = append(watched, p)
		} else {
			others = append(others, p)
		}
	}
	slices.SortFunc(d.objects, func(a, b block) int { return cmp.Compare(a.Start, b.Start) })
	ofTests := make([]bool, len(d.objects))
	var records []int
	for _, g := range d.goroutines {
		if i := d.object(g.address); i >= 0 {
			ofTests[i], records = true, append(records, i) // so as not to follow it: it leads to the scheduler, which never rests
		}
		if g.tests {
			const stackBounds = 16 // they come first in the record, and change if the frames move
			m.Joint = append(m.Joint, Range{g.address, g.address + stackBounds})
			for _, frame := range g.frames {
				m.Joint, watched, others = append(m.Joint, frame.Range), append(watched, frame.pointers...), append(others, frame.pointers...)
			}
		}
	}
	d.mark(watched, ofTests)
	for _, i := range records {
		ofTests[i] = false
	}
	ofOthers := make([]bool, len(d.objects))
	d.mark(others, ofOthers)
	for i, object := range d.objects {
		if ofTests[i] && ofOthers[i] {
			m.Joint, m.Objects = append(m.Joint, object.Range), append(m.Objects, object.Start)
		} else if ofTests[i] {
			m.Own, m.Objects = append(m.Own, object.Range), append(m.Objects, object.Start)
		}
	}
	m.Own, m.Joint = joined(m.Own), joined(m.Joint)
	return m
}

// object returns the position of the one that holds an address, or -1.
func (d *dump) object(address uint64) int {
	return find(d.objects, func(b block) Range { return b.Range }, address)
}

// mark sets the flag of each object that some pointers lead to, without passing through one whose flag is set already.
func (d *dump) mark(from []pointer, flags []bool) {
	for next := 0; next < len(from); next++ {
		if i := d.object(from[next].to); i >= 0 && !flags[i] {
			flags[i], from = true, append(from, d.objects[i].pointers...)
		}
	}
}
