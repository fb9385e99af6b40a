package verify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// A suite is one package's tests.
type suite struct {
	importPath, dir string
	links           map[string]bool // the folders of the packages in its binary
	startsPrograms  bool            // one of them imports os/exec
	skip            []string        // the tests that the run did not use
	env             *testenv.Env
	command         gocmd.Go
	habits          sandbox.Habits

	baseline sync.Once
	usual    *trial.Result
	broken   error

	tripwire   sync.Once
	builds     bool
	untried    error
	passedOver sync.Once
}

// checkBaseline fails unless the tests pass without a mutant, since they could otherwise agree with anything.
func (s *suite) checkBaseline(ctx context.Context) error {
	s.baseline.Do(func() {
		r, err := s.test(ctx, nil, false)
		if err == nil && !r.Success {
			r, err = s.test(ctx, nil, true)
		}
		if s.usual, s.broken = r, err; err == nil && !r.Success {
			s.broken = fmt.Errorf("the tests of %s fail without any mutant, though they passed in the run; restore what they need, or use mutcone run again:\n%s",
				s.importPath, strings.TrimSpace(r.Output.String()+"\n"+sandbox.Explain(r.Refused)))
		}
	})
	return s.broken
}

// buildsOthers finds out whether the tests depend on mutated code that they do not link, as by building a program from it.
// It spoils all such code, and sees whether they notice.
func (s *suite) buildsOthers(ctx context.Context, mutated []*pb.File) (bool, error) {
	s.tripwire.Do(func() {
		spoilt := map[string][]byte{}
		for _, file := range mutated {
			if !s.links[path.Dir(file.Path)] {
				spoilt[file.Path] = slices.Concat(file.Source, []byte("\nvar _ int = \"does not compile\"\n"))
			}
		}
		if s.startsPrograms {
			r, err := s.run(ctx, spoilt, false, nil)
			s.builds, s.untried = err == nil && !r.Success && !r.Output.BuildFailed, err
		}
	})
	return s.builds, s.untried
}

// test ends a mutant's run once it has had twice the usual time, build included, and 35 s more.
func (s *suite) test(ctx context.Context, patch map[string][]byte, exclusive bool) (*trial.Result, error) {
	if patch == nil {
		return s.run(ctx, nil, exclusive, nil)
	}
	return s.run(ctx, patch, exclusive, func(now judge.Sample) judge.Hang {
		switch {
		case now.Memory > 4*s.usual.Memory+1<<30:
			return judge.RunawayMemory
		case now.Wall > 2*s.usual.Wall+35*time.Second:
			return judge.EndlessWait
		}
		return ""
	})
}

// run takes a nil watch to mean that no mutant is in play.
func (s *suite) run(ctx context.Context, patch map[string][]byte, exclusive bool, watch func(judge.Sample) judge.Hang) (r *trial.Result, err error) {
	own := []string{"-vet=off", "-count=1", "-failfast"}
	if s.skip != nil {
		own = append(own, "-skip="+strings.TrimSuffix(trial.Exactly(s.skip)+"|"+s.command.Flags.Skip, "|"))
	}
	process := trial.Process{
		Args: append([]string{"go", "test"}, s.command.Flags.ForGoTest(own, []string{"."})...),
		Env:  s.env.Environ(s.command), Dir: s.dir, Watch: watch,
	}
	job := trial.Job{Exclusive: exclusive, Habits: &s.habits, Needs: sandbox.Needs{Copy: true, Unmutated: watch == nil}}
	job.Do = func(seat *trial.Seat) (none sandbox.Trace, err error) {
		for rel, content := range patch {
			if err := seat.Patch(rel, content); err != nil {
				return none, err
			}
		}
		if r, err = seat.Run(ctx, process); err != nil {
			return none, err
		}
		return r.Trace, nil
	}
	err = s.env.Pool.Do(ctx, job)
	return r, err
}
