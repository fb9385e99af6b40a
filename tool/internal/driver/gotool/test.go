package gotool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/cache"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/plain"
	"github.com/mutcone/mutcone/tool/internal/engine/execute"
)

// session builds test binaries and has them judge the ledger's mutants.
type session struct {
	*ledger
	scratch  string
	overlays overlays
	overlay  string // the file that holds them all
	pool     *execute.Pool
	plain    *plain.Judge
	builds   int
}

// bench is one package's tests.
type bench struct {
	*load.Tester
	binary  string
	suite   *execute.Suite
	broken  error           // the instrumented build failed, though the plain one does not
	keep    bool            // for the second wave
	checked map[string]bool // failing tests, by whether they pass in a plain build
}

var errMissed = errors.New("a mutant was missed")

// test runs each package's own tests first. Those of its dependants are built only for what is then still alive.
func (r *runner) test(ctx context.Context, l *ledger, scratch string) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	l.missed = func() {
		if r.FailFast {
			cancel(errMissed)
		}
	}
	l.start()
	s := &session{ledger: l, scratch: scratch, overlay: filepath.Join(scratch, "overlay.json")}
	if s.overlays, err = r.writeSources(filepath.Join(scratch, "src")); err != nil {
		return err
	}
	if err := s.overlays.of(r.graph.Subjects, r.Root).Write(s.overlay); err != nil {
		return err
	}
	s.pool, s.plain = execute.NewPool(execute.Config{Workers: r.Parallel, Root: r.Root, Scratch: scratch, Observe: r.cache != nil}), plain.New(r.Root, scratch, r.Parallel)
	defer func() {
		s.plain.Close()
		err = errors.Join(err, s.pool.Close())
	}()

	own := func(b *bench) []*load.Package {
		return slices.DeleteFunc(slices.Clone(b.Subjects), func(p *load.Package) bool { return p != b.Package })
	}
	others := func(b *bench) []*load.Package {
		return slices.DeleteFunc(slices.Clone(b.Subjects), func(p *load.Package) bool { return p == b.Package })
	}
	const maxKept = 100 // binaries on disk; the rest are linked again
	benches, kept := make([]*bench, len(r.graph.Testers)), 0
	for i, t := range r.graph.Testers {
		b := &bench{Tester: t, checked: map[string]bool{}}
		if benches[i], b.keep = b, kept < maxKept && len(own(b)) > 0 && len(others(b)) > 0; b.keep {
			kept++
		}
	}
	if err = s.wave(ctx, benches, own); err == nil {
		err = s.wave(ctx, benches, others)
	}
	if errors.Is(context.Cause(ctx), errMissed) {
		return nil
	}
	return err
}

// wave builds the next few binaries while the last few run.
func (s *session) wave(ctx context.Context, benches []*bench, subjects func(*bench) []*load.Package) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(s.Parallel)
	for size := s.Parallel; len(benches) > 0 && ctx.Err() == nil; size = min(2*size, 8*s.Parallel) {
		var batch []*bench
		for ; len(benches) > 0 && len(batch) < size; benches = benches[1:] {
			if b := benches[0]; len(s.open(b.Tester, subjects(b))) > 0 {
				batch = append(batch, b)
			}
		}
		if err := s.build(ctx, batch); err != nil {
			g.Go(func() error { return err })
			break
		}
		for _, b := range batch {
			g.Go(func() error { return s.judge(ctx, b, s.open(b.Tester, subjects(b))) })
		}
	}
	return g.Wait()
}

// build links the binaries that are missing, with one go command for each module or workspace.
func (s *session) build(ctx context.Context, batch []*bench) error {
	byBuild := map[string][]*bench{}
	for _, b := range batch {
		if b.binary == "" {
			byBuild[b.Go.Dir] = append(byBuild[b.Go.Dir], b)
		}
	}
	for _, group := range byBuild {
		var importPaths []string
		for _, b := range group {
			importPaths = append(importPaths, b.ImportPath)
		}
		s.builds++
		dir := filepath.Join(s.scratch, "bin", strconv.Itoa(s.builds))
		binaries, broken := group[0].Go.BuildTests(ctx, s.overlay, dir, s.env, importPaths)
		if broken != nil {
			if _, err := group[0].Go.BuildTests(ctx, "", dir, s.env, importPaths); err != nil {
				return fmt.Errorf("the tests do not build: %w", err)
			}
			s.warn("The instrumented code does not compile. This is a bug in mutcone; please report it.\n" + broken.Error())
		}
		for i, b := range group {
			if b.broken = broken; broken == nil {
				b.binary = binaries[i]
			}
		}
	}
	return nil
}

// judge records what one package's tests make of some mutants.
func (s *session) judge(ctx context.Context, b *bench, entries []*entry) (err error) {
	if b.broken != nil {
		for _, e := range entries {
			s.record(b.Tester, e, &pb.Verdict{Status: pb.Status_ERROR, Reason: "the instrumented tests of " + b.ImportPath + " do not compile"})
		}
		return nil
	}
	if len(entries) == 0 {
		return nil
	}
	if b.suite == nil {
		if b.suite, err = s.pool.Open(ctx, s.binaryOf(b)); err != nil {
			return err
		}
	}
	racing := map[string]bool{}
	request := execute.Request{
		First:    map[string]string{},
		Progress: func(m *pb.Mutant, v *pb.Verdict) { s.glimpse(s.entries[m.Id], v) },
		Racing:   func(m *pb.Mutant) { racing[m.Id] = true },
	}
	for _, e := range entries {
		if e.mutant.Switch != nil {
			request.Mutants = append(request.Mutants, e.mutant)
		}
		if killer := e.memory.Killer; killer.GetPackage() == b.ImportPath {
			request.First[e.mutant.Id] = killer.Name
		}
	}
	result, err := b.suite.Judge(ctx, request)
	if s.cache != nil {
		in := b.suite.Inputs()
		s.cache.Ran(b.Tester, cache.Inputs{Files: in.Files, Opened: in.Opened, Env: in.Env, Child: in.Child})
	}
	err = errors.Join(err, s.finish(ctx, b, entries, result, racing))
	s.checkpoint()
	if !b.keep {
		err = errors.Join(err, os.Remove(b.binary))
		b.binary, b.suite = "", nil
	}
	b.keep = false
	return err
}

func (s *session) binaryOf(b *bench) execute.Binary {
	binary := execute.Binary{Package: b.ImportPath, Path: b.binary, Dir: b.Rel, Args: b.Go.Flags.Binary}
	for _, p := range b.Subjects {
		if subject := s.subjects[p]; subject != nil {
			binary.Catalogues = append(binary.Catalogues, subject.catalogue)
		}
	}
	// A go command that a test starts must build the instrumented code too.
	binary.Env = func(root, temp string) ([]string, error) {
		overlay := filepath.Join(filepath.Dir(temp), "overlay.json")
		return append(b.Go.Environ(),
			"GOFLAGS="+s.env.GOFLAGS+` "-overlay=`+overlay+`"`,
			"PATH="+filepath.Join(s.env.GOROOT, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"), // as under go test
		), s.overlays.of(b.Subjects, s.Root, root).Write(overlay)
	}
	return binary
}
