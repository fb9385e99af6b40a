package gocmd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Flags are the flags of go test, sorted by whom they are for.
type Flags struct {
	Build  []string // for every go command
	Binary []string // for a test binary
	Skip   string   // the last -skip

	linker, compiler string // the last -ldflags and -gcflags
}

type flagKind int

const (
	buildSwitch flagKind = iota + 1
	buildValue
	binarySwitch
	binaryValue
	idleSwitch // makes no difference to a verdict
	idleValue
	refused
)

var flagKinds = func() map[string]flagKind {
	kinds := map[string]flagKind{}
	for kind, names := range map[flagKind]string{
		buildSwitch:  "race msan asan trimpath buildvcs modcacherw linkshared",
		buildValue:   "tags ldflags gcflags asmflags gccgoflags mod modfile p pgo toolexec buildmode compiler installsuffix pkgdir",
		binarySwitch: "short failfast fullpath",
		binaryValue:  "run skip count cpu parallel shuffle timeout",
		idleSwitch:   "a v x work json cover benchmem artifacts",
		idleValue:    "vet covermode coverpkg coverprofile outputdir benchtime fuzztime fuzzminimizetime",
		refused:      "c n o C exec overlay list bench fuzz cpuprofile memprofile blockprofile mutexprofile trace",
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

var goflagsWord = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)

// ParseFlags sorts the flags in GOFLAGS and on the command line. A flag that go test does not know is the test's own.
func ParseFlags(goflags string, args []string) (Flags, error) {
	var inherited []string
	for _, word := range goflagsWord.FindAllString(goflags, -1) {
		if len(word) > 1 && (word[0] == '"' || word[0] == '\'') {
			word = word[1 : len(word)-1]
		}
		if name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "="); flagKinds[name] != 0 {
			inherited = append(inherited, word)
		}
	}
	var f Flags
	if err := f.parse(inherited); err != nil {
		return f, fmt.Errorf("GOFLAGS: %w", err)
	}
	f.Build = nil // the go command reads GOFLAGS itself
	return f, f.parse(args)
}

func (f *Flags) parse(args []string) error {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if args[i] == "-args" || args[i] == "--args" {
			f.Binary = append(f.Binary, args[i+1:]...)
			break
		}
		name = strings.TrimPrefix(name, "test.")
		kind := flagKinds[name]
		if kind == 0 || !strings.HasPrefix(args[i], "-") {
			f.Binary = append(f.Binary, args[i])
			continue
		}
		if kind == refused {
			return fmt.Errorf("go test's -%s cannot be used with mutcone, which builds and runs the tests itself; leave it out", name)
		}
		if !joined && (kind == buildValue || kind == binaryValue || kind == idleValue) {
			if i++; i == len(args) {
				return fmt.Errorf("go test's -%s needs a value", name)
			}
			value, joined = args[i], true
		}
		flag := name
		if joined {
			flag += "=" + value
		}
		switch kind {
		case buildSwitch, buildValue:
			f.Build = append(f.Build, "-"+flag)
		case binarySwitch, binaryValue:
			f.Binary = append(f.Binary, "-test."+flag)
		default:
		}
		if last := map[string]*string{"ldflags": &f.linker, "gcflags": &f.compiler, "skip": &f.Skip}[name]; last != nil {
			*last = value
		}
	}
	return nil
}

func (f Flags) forCommand(command string, own ...string) []string {
	return slices.Concat([]string{command}, f.Build, own)
}
