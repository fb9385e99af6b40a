package sandbox

import (
	"path/filepath"
	"slices"
)

// Sightings is what the monitor saw a process and its descendants read, from their first instruction on.
type Sightings struct {
	// Files holds the paths of the checkout, present or not: slash-separated and relative.
	Files map[string]Use
	// Programs holds, by process id, the programs that used any file. The go command and its tools are left out.
	Programs map[int][]string
	// GoVerbs holds the first argument of each go command, sorted.
	GoVerbs []string
}

// Use is a set of the ways in which a path was used. With none, it was only asked about, or opened by the go command.
type Use uint8

// The ways to use a path.
const (
	Opened Use = 1 << iota // as a file
	Listed                 // opened as a folder
)

// seeFile notes an absolute path, if it stands for one of the checkout.
func (p *policy) seeFile(path string, use Use) {
	if name := p.box.input(access{name: path, opened: true}); name != "" && !filepath.IsAbs(name) {
		p.trace.Seen.Files[name] |= use
	}
}

func (s *Sightings) seeProgram(pid int, program string) {
	if !slices.Contains(s.Programs[pid], program) {
		s.Programs[pid] = append(s.Programs[pid], program)
	}
}

// A caller is a thread, while it runs one program.
type caller struct {
	thread  uint32
	program string
}
