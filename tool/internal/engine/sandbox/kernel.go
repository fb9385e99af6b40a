package sandbox

import "strings"

// Kernel says what the system can enforce.
type Kernel struct {
	Landlock int  // its version, or 0
	Monitor  bool // seccomp can hand system calls to mutcone
}

// The versions of Landlock that add something.
const (
	landlockRenames  = 2 // version 1 forbids every rename between folders, so it is of no use
	landlockTruncate = 3
	landlockSignals  = 6
)

func (k Kernel) hasLandlock() bool { return k.Landlock >= landlockRenames }

// guardsFiles reports whether a link from a private folder to a real file is harmless.
func (k Kernel) guardsFiles() bool { return k.Monitor || k.hasLandlock() }

// runsInPlace reports whether tests may start in the real checkout. It takes both: Landlock so that no write gets
// through, and the monitor to tell that one was tried.
func (k Kernel) runsInPlace() bool { return k.Monitor && k.hasLandlock() }

// Gap says in one line what is not contained. It is empty if all is.
func (k Kernel) Gap() string {
	if k.Monitor {
		return ""
	}
	open := []string{"change files outside its private folders"}
	if k.hasLandlock() {
		open = []string{"change the modes and times of files outside its private folders"}
	}
	if k.Landlock < landlockSignals {
		open = append(open, "signal other processes")
	}
	return "This system cannot fully contain a mutant: it could " + strings.Join(open, ", ") + " or reach the network."
}
