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
	"github.com/mutcone/mutcone/tool/internal/engine/execute"
	"github.com/mutcone/mutcone/tool/internal/engine/sandbox"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
	"github.com/mutcone/mutcone/tool/internal/report/render"
)

// Run has one test binary judge mutants.
type Run struct {
	Test       Test     `json:"test"`
	Catalogues []string `json:"catalogues"`
	Judging
	Earlier []string `json:"earlier"` // results; what they detected is not judged again
	Shard   int      `json:"shard"`
	Shards  int      `json:"shards"`
	Result  string   `json:"result"`
}

// Judging holds the settings that decide what a test binary judges.
type Judging struct {
	Selection Selection `json:"selection"`
	OwnTests  bool      `json:"own_tests"` // only the package under test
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

// share returns the mutants that are left for this shard.
func (r Run) share(catalogues []*pb.Catalogue) ([]*pb.Mutant, error) {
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
	var open []*pb.Mutant
	for _, catalogue := range catalogues {
		if r.OwnTests && catalogue.ImportPath != r.Test.Package {
			continue
		}
		for _, file := range catalogue.Files {
			for _, mutant := range file.Mutants {
				if mutant.Switch != nil && !detected[mutant.Id] {
					open = append(open, mutant)
				}
			}
		}
	}
	shards := max(1, min(r.Shards, len(open)/mutantsPerShard))
	var mine []*pb.Mutant
	for i, mutant := range open {
		if i%shards == r.Shard {
			mine = append(mine, mutant)
		}
	}
	return mine, nil
}

func (r Run) judge(ctx context.Context, catalogues []*pb.Catalogue, mutants []*pb.Mutant) (result *pb.Result, err error) {
	scratch, err := sandbox.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(scratch)) }()
	root, workers := filepath.Join(scratch, "runfiles"), filepath.Join(scratch, "workers")
	if err := errors.Join(os.Mkdir(workers, 0o700), r.Test.lay(root)); err != nil {
		return nil, fmt.Errorf("laying out the files of %s: %w", r.Test.Package, err)
	}
	executable, err := filepath.Abs(r.Test.Executable)
	if err != nil {
		return nil, err
	}

	pool := execute.NewPool(execute.Config{Workers: min(runtime.GOMAXPROCS(0), maxWorkers), Root: root, Scratch: workers, Reproducible: true})
	defer func() { err = errors.Join(err, pool.Close()) }()
	suite, err := pool.Open(ctx, execute.Binary{
		Package: r.Test.Package, Path: executable, Dir: path.Clean(r.Test.Dir), Args: r.Test.Args, Env: r.Test.environment, Catalogues: catalogues,
	})
	if err != nil {
		return nil, err
	}
	result, err = suite.Judge(ctx, execute.Request{Mutants: mutants})
	for _, problem := range result.GetProblems() {
		if name := problem.Test.Name; problem.Kind == pb.Problem_FAILING {
			fmt.Fprintln(os.Stderr, render.PlainLines(fmt.Sprintf("%s %s fails without any mutant:\n%s", r.Test.Package, name, suite.Output(name))))
		}
	}
	return result, err
}
