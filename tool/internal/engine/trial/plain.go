package trial

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"time"

	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/mutate"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/timing"
)

// Plain is a judge.Runner that makes an ordinary build of each mutant.
type Plain struct {
	*Tests
	Suffix string // of a test binary's name
	// Build returns the command that links the tests into a file.
	Build func(output string) []string
	// Env returns the environment of that command and of the tests, in which a go command sees these files
	// in place of the checkout's. They are keyed by their slash-separated paths in it.
	Env func(w *Worker, patched map[string][]byte) ([]string, error)
}

// plainBuild says what a worker's binary was made from.
type plainBuild struct {
	plain  *Plain
	mutant *judge.Mutant
	copied bool
}

// compileError tells the compiler's word on the code from trouble such as a full disk.
var compileError = regexp.MustCompile(`(?m)^\S.*\.go:\d+:\d+: `)

// Run implements judge.Runner.
func (p *Plain) Run(ctx context.Context, t judge.Trial) (*judge.Outcome, error) {
	p.mu.Lock()
	wanted := plainBuild{p, t.Mutant, p.copied}
	p.mu.Unlock()
	return p.run(ctx, t, Job{Key: wanted, Needs: sandbox.Needs{Copy: wanted.copied}}, func(seat *Seat, o *judge.Outcome) (_ *program, err error) {
		patched := map[string][]byte{}
		if m := t.Mutant; m != nil && wanted.copied {
			err = seat.Patch(m.File.Path, mutate.Apply(m.File.Source, m.Mutant))
		} else if m != nil {
			patched[m.File.Path] = mutate.Apply(m.File.Source, m.Mutant)
		}
		if err != nil {
			return nil, err
		}
		env, err := p.Env(seat.Worker, patched)
		if err != nil {
			return nil, err
		}
		binary := &program{path: filepath.Join(seat.Work, "plain", filepath.Base(p.Package)+p.Suffix), env: withoutRaceSleep(env)}
		if o.Reached = true; seat.Built != wanted {
			seat.Built = nil
			if o.Rejected, err = p.build(ctx, seat, binary, t.Mutant != nil); err != nil || o.Rejected != "" {
				return nil, err
			}
			seat.Built = wanted
		}
		return binary, nil
	}, func(_ *Seat, o *judge.Outcome) { o.Blind = false })
}

func (p *Plain) build(ctx context.Context, seat *Seat, binary *program, mutated bool) (rejected string, err error) {
	defer func(began time.Time) { timing.Add(ctx, "building a mutant by itself", time.Since(began)) }(time.Now())
	r, err := seat.Run(ctx, Process{Args: p.Build(binary.path), Env: binary.env, Dir: p.Dir})
	switch {
	case err != nil:
		return "", err
	case r.Void:
		return "", voidError{r.Trace}
	case r.Success:
		return "", nil
	case mutated && compileError.MatchString(r.Output.String()):
		return r.Output.String(), nil
	}
	return "", fmt.Errorf("go test -c failed:\n%s\n%s", r.Output, sandbox.Explain(r.Refused))
}

// voidError says that setting a trial up needs a wider sandbox.
type voidError struct{ sandbox.Trace }

func (voidError) Error() string { return "the sandbox must be widened" }
