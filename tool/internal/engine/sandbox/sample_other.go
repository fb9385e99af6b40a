//go:build unix && !linux

package sandbox

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

type sampler struct {
	taken time.Time
	last  Sample
}

// sample asks ps, and so no more than ten times a second.
func (g *group) sample() Sample {
	if g.taken.IsZero() {
		g.taken = time.Now()
	}
	if time.Since(g.taken) < 100*time.Millisecond {
		return g.last
	}
	out, _ := exec.Command("ps", "-o", "rss=", "-o", "time=", "-p", strconv.Itoa(g.pid)).Output() // it may have exited
	var kilobytes int64
	var minutes, seconds float64
	_, _ = fmt.Sscanf(string(out), "%d %f:%f", &kilobytes, &minutes, &seconds) // zeros exceed no limit
	g.taken, g.last = time.Now(), Sample{Memory: kilobytes << 10, CPU: time.Duration((minutes*60 + seconds) * float64(time.Second))}
	return g.last
}

// dieWithParent needs Linux.
func dieWithParent(*syscall.SysProcAttr) {}
