package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/choice"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/engine/trial"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// Run has one test binary judge mutants.
type Run struct {
	Test       Test     `json:"test"`
	Catalogues []string `json:"catalogues"`
	Judging
	Earlier []string `json:"earlier"` // results; what they detected is not judged again
	// Folder is that of the test's package, from the workspace.
	Folder string `json:"-"`
	// Plain, if set, is the same test built without switches. It tells a test that fails from one that the switches upset.
	Plain  string `json:"plain"`
	Shard  int    `json:"shard"`
	Shards int    `json:"shards"`
	Result string `json:"result"`
}

// Judging holds the settings that decide what a test binary judges.
type Judging struct {
	Selection Selection `json:"selection"`
	OwnTests  bool      `json:"own_tests"` // only the code in the test's Folder
	SkipTests []string  `json:"skip_tests,omitempty"`
	sandbox.Settings
}

const (
	// Every shard probes the tests again, which fewer mutants than this would not repay.
	mutantsPerShard = 32
	// The build system runs other actions meanwhile, but the last one often runs alone.
	maxWorkers = 4
)

// Do writes the result. A test that fails is part of the result, not a failure of the action.
func (r Run) Do(ctx context.Context) error {
	catalogues, err := r.Selection.read(r.Catalogues)
	if err != nil {
		return err
	}
	// A package is listed twice if it is also linked into a program among the test's data.
	slices.SortStableFunc(catalogues, func(a, b *pb.Catalogue) int { return strings.Compare(a.ImportPath, b.ImportPath) })
	catalogues = slices.CompactFunc(catalogues, func(a, b *pb.Catalogue) bool { return proto.Equal(a, b) })

	mutants, err := r.share(catalogues)
	if err != nil {
		return err
	}
	result := &pb.Result{Package: r.Test.Package}
	if len(mutants) > 0 {
		if result, err = r.judge(ctx, catalogues, mutants); err != nil {
			return err
		}
	}
	return write(r.Result, result)
}

// share returns the ids of the mutants that are left for this shard.
func (r Run) share(catalogues []*pb.Catalogue) (map[string]bool, error) {
	earlier, err := readAll[pb.Result](r.Earlier)
	if err != nil {
		return nil, err
	}
	detected := map[string]bool{}
	for _, result := range earlier {
		for id, verdict := range result.Verdicts {
			detected[id] = detected[id] || merge.Detected(verdict)
		}
	}
	var files []*pb.File
	for _, catalogue := range catalogues {
		for _, file := range catalogue.Files {
			if !r.OwnTests || path.Dir(file.Path) == path.Join(r.Selection.Prefix, r.Folder) {
				files = append(files, file)
			}
		}
	}
	line := choice.Line(files, func(m *pb.Mutant) bool { return m.Switch != nil && !detected[m.Id] })
	return choice.Share(line, r.Shard, max(1, min(r.Shards, len(line)/mutantsPerShard))), nil
}

func (r Run) judge(ctx context.Context, catalogues []*pb.Catalogue, mine map[string]bool) (_ *pb.Result, err error) {
	scratch, err := sandbox.NewScratch("")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	root := filepath.Join(scratch.Dir, "runfiles")
	if err := r.Test.lay(root); err != nil {
		return nil, fmt.Errorf("laying out the files of %s: %w", r.Test.Package, err)
	}
	box, err := sandbox.New(ctx, sandbox.Config{Settings: r.Settings, Root: root, Scratch: scratch, Kernel: sandbox.Detect()})
	if err != nil {
		return nil, err
	}
	warn(box.Kernel.Gap())
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if r.Test.Exclusive {
		workers = 1
	}
	tests := &trial.Tests{
		Pool: trial.NewPool(box, workers, 0), Package: r.Test.Package, Dir: path.Clean(r.Test.Dir), SkipTests: r.SkipTests,
	}
	defer func() { err = errors.Join(err, tests.Pool.Close()) }()
	tests.Flags, err = r.Test.flags()
	if err := errors.Join(err, trial.CheckSkipTests(r.SkipTests)); err != nil {
		return nil, err
	}
	switched, suite, err := r.open(ctx, tests, r.Test.Executable, catalogues)
	if err != nil {
		return nil, err
	}
	round := suite.Begin(switched.Mutants(func(m *pb.Mutant) bool { return mine[m.Id] }))
	if err := round.Judge(ctx, nil); err != nil {
		return nil, err
	}
	result := &pb.Result{Package: r.Test.Package, Verdicts: round.Verdicts(), Problems: suite.Problems()}
	if err := r.setAsidePlainOnly(ctx, tests, result.Problems); err != nil {
		return nil, err
	}
	for _, message := range tests.Warnings(suite, round) {
		warn(message.Text)
	}
	// There is no planner here to say what a skipped test could reach, so it is named if its own package has a missed mutant.
	if slices.ContainsFunc(switched.Mutants(func(m *pb.Mutant) bool { return gate.IsMissed(result.Verdicts[m.Id].GetStatus()) }),
		func(m *judge.Mutant) bool { return m.File.ImportPath == r.Test.Package }) {
		result.Problems = merge.Problems(append(result.Problems, judge.SkipProblems(suite.Skips())...))
	}
	return result, nil
}

// open runs a binary's tests without a mutant.
func (r Run) open(ctx context.Context, tests *trial.Tests, binary string, catalogues []*pb.Catalogue) (*trial.Switched, *judge.Suite, error) {
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, nil, err
	}
	switched, err := tests.Switched(binary, catalogues, func(w *trial.Worker) ([]string, error) { return r.Test.environment(w.Path("."), w.Temp), nil })
	if err != nil {
		return nil, nil, err
	}
	suite, err := judge.Open(ctx, tests.Config(switched, nil))
	return switched, suite, err
}

// setAsidePlainOnly takes the blame off each failing test that passes in the plain binary, as one that counts allocations does.
func (r Run) setAsidePlainOnly(ctx context.Context, tests *trial.Tests, problems []*pb.Problem) error {
	if r.Plain == "" || !slices.ContainsFunc(problems, isFailing) {
		return nil
	}
	_, plain, err := r.open(ctx, tests, r.Plain, nil)
	if err != nil {
		return err
	}
	for _, problem := range problems {
		failsToo := func(p *pb.Problem) bool {
			return (isFailing(p) || p.Kind == pb.Problem_FLAKY) && (p.Test.Name == problem.Test.Name || p.Test.Name == "" || problem.Test.Name == "")
		}
		if isFailing(problem) && !slices.ContainsFunc(plain.Problems(), failsToo) {
			problem.Kind, problem.Detail = pb.Problem_NEEDS_PLAIN_BUILD, ""
		}
	}
	return nil
}

func isFailing(p *pb.Problem) bool { return p.Kind == pb.Problem_FAILING }

func warn(message string) {
	if message != "" {
		fmt.Fprintln(os.Stderr, render.PlainLines(message))
	}
}
