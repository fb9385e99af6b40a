package trial

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
	"sync"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/hook"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
)

// Switched is a judge.Runner for a test binary that has every mutant in it, each behind a switch.
type Switched struct {
	tests   *Tests
	path    string
	env     func(*Worker) ([]string, error)
	mutants []*judge.Mutant
	bases   map[hook.Key]uint32 // each package's first cell
	cells   uint32
}

// Switched describes the binary at path, which links the catalogues' packages. env returns its environment in a worker.
func (t *Tests) Switched(path string, catalogues []*pb.Catalogue, env func(*Worker) ([]string, error)) (*Switched, error) {
	s := &Switched{tests: t, path: path, env: env, bases: map[hook.Key]uint32{}}
	for _, c := range catalogues {
		key := hook.PackageKey(c.ImportPath)
		if _, taken := s.bases[key]; taken || len(s.bases) == hook.MaxPackages || s.cells+c.Sites > hook.MaxSites {
			return nil, fmt.Errorf("the tests of %s link more than %d mutated packages or %d sites, or %s twice; mutate fewer packages at once",
				t.Package, hook.MaxPackages, hook.MaxSites, c.ImportPath)
		}
		for _, file := range c.Files {
			for _, m := range file.Mutants {
				s.mutants = append(s.mutants, &judge.Mutant{Mutant: m, File: file, Cell: s.cells + m.GetSwitch().GetSite()})
			}
		}
		s.bases[key] = s.cells
		s.cells += c.Sites
	}
	return s, nil
}

// Mutants returns those of the binary's that are wanted.
func (s *Switched) Mutants(wanted func(*pb.Mutant) bool) []*judge.Mutant {
	return slices.DeleteFunc(slices.Clone(s.mutants), func(m *judge.Mutant) bool { return !wanted(m.Mutant) })
}

func (s *Switched) racing() []*judge.Mutant {
	return s.Mutants(func(m *pb.Mutant) bool { return m.GetSwitch().GetRacesClock() })
}

// Run implements judge.Runner.
func (s *Switched) Run(ctx context.Context, t judge.Trial) (*judge.Outcome, error) {
	setUp := func(seat *Seat, _ *judge.Outcome) (*program, error) { return s.setUp(seat, t) }
	return s.tests.run(ctx, t, Job{Key: s}, setUp, func(seat *Seat, o *judge.Outcome) { seat.board.collect(s, t, o) })
}

func (s *Switched) setUp(seat *Seat, t judge.Trial) (*program, error) {
	env, err := s.env(seat.Worker)
	if err == nil {
		err = seat.board.open(seat.Shared())
	}
	if err != nil {
		return nil, err
	}
	seat.board.set(s, t)
	return &program{s.path, append(withoutRaceSleep(env), hook.BoardVariable+"="+seat.board.path), seat.board.watcher(loopHeader(t.Mutant))}, nil
}

// withoutRaceSleep stops the race detector from sleeping for a second after every run.
func withoutRaceSleep(env []string) []string {
	race := "GORACE=atexit_sleep_ms=0"
	for _, v := range env {
		if options, ok := strings.CutPrefix(v, "GORACE="); ok {
			race += " " + options
		}
	}
	return append(slices.Clip(env), race)
}

// loopHeader puts off the question of whether a mutant, which may be nil, is in the header of a for statement.
func loopHeader(m *judge.Mutant) func() bool {
	return sync.OnceValue(func() bool { return m != nil && isInLoopHeader(m) })
}

func isInLoopHeader(m *judge.Mutant) bool {
	file, _ := parser.ParseFile(token.NewFileSet(), "", m.File.Source, parser.SkipObjectResolution) // it has been compiled
	at := file.FileStart + token.Pos(m.Start)
	for n := range ast.Preorder(file) {
		if loop, ok := n.(*ast.ForStmt); ok && loop.Pos() <= at && at < loop.Body.Pos() {
			return true
		}
	}
	return false
}
