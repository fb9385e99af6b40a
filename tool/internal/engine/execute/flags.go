package execute

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// flags are a binary's arguments, with those taken out that mutcone must combine with its own.
type flags struct {
	run, skip string
	// The binary never gets its timeout: a pending timer would hide a deadlock.
	timeout time.Duration
	rest    []string
}

func parseFlags(args []string) flags {
	var f flags
	var timeout string
	own := map[string]*string{"test.run": &f.run, "test.skip": &f.skip, "test.timeout": &timeout}
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		target := own[strings.TrimLeft(name, "-")]
		switch {
		case args[i] == "-test.count=1": // the default, which would override mutcone's own
		case target == nil || name[0] != '-' || !joined && i+1 == len(args):
			f.rest = append(f.rest, args[i])
		case joined:
			*target = value
		default:
			i++
			*target = args[i]
		}
	}
	var err error
	if f.timeout, err = time.ParseDuration(timeout); err != nil {
		f.timeout = 10 * time.Minute // go test's own
	}
	return f
}

// subtests reports whether the user's -run reaches below top-level tests, so that it cannot be narrowed.
func (f flags) subtests() bool { return strings.Contains(f.run, "/") }

// counted reports whether the user runs tests more than once.
func (f flags) counted() bool {
	return slices.ContainsFunc(f.rest, func(arg string) bool {
		return strings.Contains(arg, "test.cpu") || strings.Contains(arg, "test.count")
	})
}

func (f flags) list() []string {
	pattern := cmp.Or(f.run, ".")
	if f.subtests() {
		pattern = "."
	}
	return append([]string{"-test.list=" + pattern}, f.rest...)
}

// Windows allows no longer command line. Running more tests than needed is only slower.
const maxPattern = 30_000

// args returns the arguments that run the named tests, or all if there are none, less those to skip.
func (f flags) args(run, skip []string) []string {
	args := []string{"-test.paniconexit0"}
	if pattern := Exactly(run); len(run) > 0 && len(pattern) <= maxPattern && !f.subtests() {
		args = append(args, "-test.run="+pattern)
	} else if f.run != "" {
		args = append(args, "-test.run="+f.run)
	}
	if len(skip) > 0 {
		args = append(args, "-test.skip="+strings.TrimSuffix(Exactly(skip)+"|"+f.skip, "|"))
	} else if f.skip != "" {
		args = append(args, "-test.skip="+f.skip)
	}
	return slices.Concat(args, f.rest)
}

// Exactly returns a -run pattern for these top-level tests and no others, or for one subtest.
func Exactly(names []string) string {
	pattern := strings.Join(names, "|")
	if top, sub, ok := strings.Cut(pattern, "/"); ok {
		return "^" + top + "$/^" + regexp.QuoteMeta(sub) + "$"
	}
	return "^(" + pattern + ")$"
}
