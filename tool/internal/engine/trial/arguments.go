package trial

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/judge"
)

// Flags are the user's flags for a test binary, with the values of those that a trial adds to.
type Flags struct {
	Args      []string // so -test.short rather than -short
	Run, Skip string
	Timeout   time.Duration // 0 means none
}

// arguments are the binary's. Of two flags with one name the last wins, and all must precede the first other word.
func (t *Tests) arguments(trial judge.Trial, log string) []string {
	own := []string{"-test.paniconexit0", "-test.timeout=" + t.Flags.Timeout.String()}
	add := func(wanted bool, flag string) {
		if wanted {
			own = append(own, flag)
		}
	}
	listed, _, _ := strings.Cut(t.Flags.Run, "/")
	add(trial.List, "-test.list="+cmp.Or(listed, "."))
	add(trial.Verbose, "-test.v")
	add(trial.Mutant != nil, "-test.failfast")
	add(trial.Mutant == nil, "-test.failfast=false") // every failing test must be named
	add(t.Observe, "-test.testlogfile="+log)
	add(trial.Only != nil, "-test.run="+Exactly(trial.Only))
	add(trial.Skip != nil, "-test.skip="+strings.TrimSuffix(Exactly(trial.Skip)+"|"+t.Flags.Skip, "|"))
	users := t.Flags.Args
	i := slices.IndexFunc(users, func(arg string) bool { return !strings.HasPrefix(arg, "-test.") })
	if i < 0 {
		i = len(users)
	}
	return slices.Concat(users[:i], own, users[i:])
}

// Exactly returns a pattern for -run or -skip that matches these top-level tests and no others.
func Exactly(names []string) string { return "^(" + strings.Join(names, "|") + ")$" }
