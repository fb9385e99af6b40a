package gocmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Flags are the flags of go test, from GOFLAGS and the command line, sorted by whom they are for.
type Flags struct {
	Build  []string // for every go command
	Binary []string // for a test binary

	Run, Skip string        // the last -run and -skip
	Timeout   time.Duration // 10 minutes unless it is given, as for go test; 0 means none
	JSON      bool
	Packages  int      // the value of -p, or 0
	Tags      []string // the last -tags, and the tags that -race, -msan and -asan imply

	// GOFLAGS is the user's value without the flags that make no difference to a verdict. Every go command that builds
	// mutants must get this one, because with -cover it would compile the files on disk and not the overlay.
	// It is empty only if the user's is, since the go command takes an empty variable to mean the value of go env -w.
	GOFLAGS string

	linker, compiler string   // the last -ldflags and -gcflags
	plainOnly        []string // the flags that only a plain go test can take
}

type flagKind int

const (
	testsOwn flagKind = iota // go test does not know it, and hands it to the test binary
	buildSwitch
	buildValue
	binarySwitch
	binaryValue
	idleSwitch // makes no difference to a verdict
	idleValue
	refusedSwitch
	refusedValue
)

func (k flagKind) takesValue() bool {
	return k == buildValue || k == binaryValue || k == idleValue || k == refusedValue
}

var flagKinds = func() map[string]flagKind {
	kinds := map[string]flagKind{}
	for kind, names := range map[flagKind]string{
		buildSwitch:   "race msan asan trimpath buildvcs modcacherw linkshared",
		buildValue:    "tags ldflags gcflags asmflags gccgoflags mod modfile p pgo toolexec buildmode compiler installsuffix pkgdir",
		binarySwitch:  "short failfast fullpath",
		binaryValue:   "run skip count cpu parallel shuffle timeout",
		idleSwitch:    "a v x work json cover benchmem artifacts",
		idleValue:     "vet covermode coverpkg coverprofile outputdir benchtime fuzztime fuzzminimizetime",
		refusedSwitch: "c n",
		refusedValue:  "o C exec overlay list bench fuzz cpuprofile memprofile blockprofile mutexprofile trace",
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

// flagName returns the name in a word such as --test.run=X, or "" if the word is no flag.
func flagName(word string) string {
	if !strings.HasPrefix(word, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	return strings.TrimPrefix(name, "test.")
}

// ParseFlags is ReadFlags for a command that builds and runs the tests itself, and so refuses flags such as -exec.
func ParseFlags(goflags string, args []string) (Flags, error) {
	f, err := ReadFlags(goflags, args)
	if err == nil && len(f.plainOnly) > 0 {
		err = fmt.Errorf("go test's -%s cannot be used with mutcone, which builds and runs the tests itself; leave it out of the flags and of GOFLAGS", flagName(f.plainOnly[0]))
	}
	return f, err
}

// ReadFlags sorts the flags in GOFLAGS and in args. One of args may hold several, as in "-short -timeout 30s".
func ReadFlags(goflags string, args []string) (Flags, error) {
	f, last := Flags{Timeout: 10 * time.Minute}, map[string]string{}
	var inherited, kept []string
	for _, w := range words(goflags) {
		flag := unquote(w.text)
		kind := flagKinds[flagName(flag)]
		if kind != testsOwn {
			inherited = append(inherited, flag)
		}
		if kind != idleSwitch && kind != idleValue {
			kept = append(kept, w.text)
		}
	}
	if f.GOFLAGS = strings.Join(kept, " "); f.GOFLAGS == "" && len(inherited) > 0 {
		f.GOFLAGS = "-cover=false"
	}
	if err := f.sort(inherited, "GOFLAGS: ", last); err != nil {
		return f, err
	}
	f.Build = nil // the go command reads GOFLAGS itself
	if err := f.sort(SplitFlags(args), "", last); err != nil {
		return f, err
	}
	return f, f.setValues(last)
}

// sort adds args to Build and Binary, and notes in last the value that each flag ends up with.
func (f *Flags) sort(args []string, origin string, last map[string]string) error {
	for i := 0; i < len(args); i++ {
		name := flagName(args[i])
		if name == "args" {
			f.Binary = append(f.Binary, args[i+1:]...)
			break
		}
		kind := flagKinds[name]
		if kind == testsOwn {
			f.Binary = append(f.Binary, args[i])
			continue
		}
		_, value, joined := strings.Cut(args[i], "=")
		if !joined && kind.takesValue() {
			if i++; i == len(args) {
				return fmt.Errorf("%sgo test's -%s needs a value", origin, name)
			}
			value, joined = args[i], true
		}
		flag := name
		if last[name] = "true"; joined {
			flag, last[name] = name+"="+value, value
		}
		switch kind {
		case buildSwitch, buildValue:
			f.Build = append(f.Build, "-"+flag)
		case binarySwitch, binaryValue:
			f.Binary = append(f.Binary, "-test."+flag)
		case refusedSwitch, refusedValue:
			f.plainOnly = append(f.plainOnly, "-"+flag)
		default:
		}
	}
	return nil
}

func (f *Flags) setValues(last map[string]string) (err error) {
	f.Run, f.Skip, f.linker, f.compiler = last["run"], last["skip"], last["ldflags"], last["gcflags"]
	f.Tags = strings.Fields(strings.ReplaceAll(last["tags"], ",", " "))
	f.JSON, _ = strconv.ParseBool(last["json"])
	for _, name := range []string{"race", "msan", "asan"} {
		if on, _ := strconv.ParseBool(last[name]); on { // the go command reports any other value
			f.Tags = append(f.Tags, name)
		}
	}
	if value, given := last["timeout"]; given {
		if f.Timeout, err = time.ParseDuration(value); err != nil {
			return fmt.Errorf("go test's -timeout needs a duration such as 30s, not %q", value)
		}
		f.Timeout = max(f.Timeout, 0)
	}
	if value, given := last["p"]; given {
		if f.Packages, err = strconv.Atoi(value); err != nil || f.Packages < 1 {
			return fmt.Errorf("go test's -p needs a number of 1 or more, not %q", value)
		}
	}
	return nil
}

// Decisive returns, sorted, the flags that can alter which code a test runs. Those that Tags stands for are left out.
func (f Flags) Decisive() (flags []string) {
	inherited := slices.DeleteFunc(SplitFlags([]string{f.GOFLAGS}), func(flag string) bool {
		return flagKinds[flagName(flag)] != buildSwitch && flagKinds[flagName(flag)] != buildValue // Binary has the others
	})
	for _, flag := range slices.Concat(inherited, f.Build, f.Binary) {
		switch flagName(flag) {
		case "tags", "race", "msan", "asan", "p", "mod", "modcacherw", "buildvcs", "pgo", "timeout", "failfast", "parallel", "shuffle":
			continue
		case "run", "skip":
			if !strings.Contains(flag, "/") { // it chooses whole tests
				continue
			}
		}
		if flag != "-test.count=1" {
			flags = append(flags, strings.TrimSuffix(flag, "=true"))
		}
	}
	slices.Sort(flags)
	return slices.Compact(flags)
}

// ForGoTest returns the arguments of a plain go test on packages. The flags in own override the user's.
func (f Flags) ForGoTest(own, packages []string) []string {
	known := slices.IndexFunc(f.Binary, func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	if known < 0 {
		known = len(f.Binary)
	}
	return slices.Concat(f.Build, f.plainOnly, f.Binary[:known], own, packages, []string{"-args"}, f.Binary[known:])
}

func (f Flags) forCommand(command string, own ...string) []string {
	return slices.Concat([]string{command}, f.Build, own)
}

// Stripped returns the flag that makes go test -c link as go test does when it runs the tests itself, which is quicker.
func (f Flags) Stripped() string { return f.withSymbols() + " -s" }

// withSymbols is Stripped for a binary that keeps its symbol table.
func (f Flags) withSymbols() string { return "-ldflags=" + f.linker + " -w" }
