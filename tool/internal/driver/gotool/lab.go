package gotool

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// testPackage is one package's tests, as far as they have been built and run.
type testPackage struct {
	*load.Tester
	binary   string
	broken   error // the instrumented build failed, though the plain one does not
	keep     bool  // its binary, since it will be asked again
	tests    *trial.Tests
	switched *trial.Switched
	config   judge.Config
	few      *judge.Suite // of the tests in focus
	suite    *judge.Suite // of all its tests
}

// open runs all the tests without a mutant, unless that has been done.
func (t *testPackage) open(ctx context.Context) (err error) {
	if t.suite == nil {
		t.suite, err = judge.Open(ctx, t.config)
	}
	return err
}

// lab connects test binaries to the sandbox and the judge.
type lab struct {
	*testenv.Env
	builder   *builder
	focus     *Focus
	skipTests []string
	observe   bool

	warn   func(string)
	warned sync.Map // each kind of warning is given once
}

func newLab(ctx context.Context, o Options, loaded *packages, scratch *sandbox.Scratch, b *builder, warn func(string)) (*lab, error) {
	c := testenv.Config{
		Settings: sandbox.Settings{Writable: o.Writable, Network: o.Network},
		Root:     o.Root, Outside: loaded.Outside, Go: loaded.env, Flags: loaded.flags, Parallel: o.Parallel, Scratch: scratch,
		Observe: o.Focus != nil && len(o.Focus.OnlyIfRead) > 0,
	}
	if o.History != nil {
		c.Reports = o.History.Dir
	}
	env, err := testenv.New(ctx, c)
	if err != nil {
		return nil, usageError{err}
	}
	return &lab{Env: env, builder: b, focus: o.Focus, skipTests: o.SkipTests, observe: o.History != nil, warn: warn}, nil
}

func (l *lab) close() error { return l.Pool.Close() }

func (l *lab) warnOnce(kind string, message string) {
	if _, done := l.warned.LoadOrStore(kind, true); !done && message != "" {
		l.warn(message)
	}
}

// prepare describes a package's binary to the judge, unless that has been done.
func (l *lab) prepare(t *testPackage) (err error) {
	if t.switched != nil {
		return nil
	}
	l.warnOnce("kernel", l.Kernel.Gap())
	flags := t.Go.Flags
	t.tests = &trial.Tests{
		Pool: l.Pool, Package: t.ImportPath, Dir: t.Rel, SkipTests: l.skipTests, Observe: l.observe,
		Flags: trial.Flags{Args: flags.Binary, Run: flags.Run, Skip: flags.Skip, Timeout: flags.Timeout},
	}
	switches := gocmd.Overlay{}
	for _, p := range t.Subjects {
		maps.Copy(switches, l.builder.overlays[p])
	}
	if t.switched, err = t.tests.Switched(t.binary, l.builder.catalogues(t.Tester), l.WithOverlay(t.Go, switches, t.RunsGo)); err != nil {
		return err
	}
	plain := &trial.Plain{Tests: t.tests, Suffix: l.BinarySuffix(), Env: l.WithPatches(t.Go, t.RunsGo), Build: func(output string) []string {
		return slices.Concat([]string{"go", "test"}, flags.Build, []string{"-c", "-vet=off", flags.Stripped(), "-o", output, "."})
	}}
	t.config = t.tests.Config(t.switched, plain)
	if l.builder.canShare(t.Tester) {
		t.config.Sharer = t.switched.Shared(hookFolder)
	}
	t.config.OnlyKills, t.config.Values = l.focus != nil, l.focus == nil
	return nil
}

// inputs returns what a package's tests have used so far.
func (l *lab) inputs(t *testPackage, suite *judge.Suite) cache.Inputs {
	seen := t.tests.Observed()
	return cache.Inputs{
		Files: slices.Sorted(maps.Keys(seen.Files)), Opened: slices.Sorted(maps.Keys(seen.Opened)), Env: slices.Sorted(maps.Keys(seen.Env)),
		// Without the monitor, a skip is the only sign of a service that is down.
		Child: seen.Child, Unseen: seen.Service || !l.Kernel.Monitor && len(suite.Skips()) > 0,
	}
}
