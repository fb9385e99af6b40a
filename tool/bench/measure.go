package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
)

const workers = 2

// measured is one command that succeeded.
type measured struct {
	seconds        float64
	memory         int64 // of its largest process
	stdout, stderr string
}

func (b *bench) exec(dir, program string, args ...string) measured {
	cmd := exec.Command(program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s in %s: %w\n%s%s", cmd, dir, err, &stdout, &stderr))
	}
	return measured{time.Since(began).Seconds(), sandbox.PeakMemory(cmd.ProcessState), stdout.String(), stderr.String()}
}

func (b *bench) mutcone(dir string, args ...string) measured {
	if args[0] == "run" {
		args = append(args, "--parallel", strconv.Itoa(workers))
	}
	return b.exec(dir, filepath.Join(b.dir, "mutcone"), append(args, "--timings")...)
}

// medians takes turns, so that a change in the machine's load falls on both.
func (b *bench) medians(ours, theirs func() measured) (measured, measured) {
	var x, y []measured
	for range b.repeats {
		x, y = append(x, ours()), append(y, theirs())
	}
	return median(x), median(y)
}

func median(runs []measured) measured {
	slices.SortFunc(runs, func(a, b measured) int { return cmp.Compare(a.seconds, b.seconds) })
	return runs[len(runs)/2]
}

func (m measured) against(other measured, name string) string {
	return fmt.Sprintf("%.2f s, %d MiB; %s %.2f s; %.2fx its time", m.seconds, m.memory>>20, name, other.seconds, m.seconds/other.seconds)
}

// sum adds up the numbers that a pattern captures.
func sum(pattern, text string) (total float64) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		total += must(strconv.ParseFloat(match[1], 64))
	}
	return total
}

// judged counts the mutants that some test reaches. The others cost no tool anything.
func (m measured) judged() float64 {
	_, score, _ := strings.Cut(m.stdout, "Mutation score:")
	return sum(`(\d+) (?:killed|survived|timeout|flaky)`, score)
}

func (m measured) phases() string {
	var phases []string
	for _, match := range regexp.MustCompile(`timing: +(\S+) s +(\d+) x (.*)`).FindAllStringSubmatch(m.stderr, -1) {
		phases = append(phases, fmt.Sprintf("%s %s s (%s)", match[3], match[1], match[2]))
	}
	return "\n\t" + strings.Join(phases, ", ")
}
