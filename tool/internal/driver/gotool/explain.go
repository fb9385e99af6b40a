package gotool

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/engine/judge"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// A test that fails or skips leaves no trace of what it would have run, so only the planner can say what it could reach.

type reachFunc = func(context.Context, *pb.Scope) (*pb.Plan, error)

// A place is the mutants of one function.
type place struct {
	file    *pb.File
	mutants []*pb.Mutant
}

// explain marks the failing tests that could not have reached any mutant, and names the skipped ones that could have
// reached a missed one.
func explain(ctx context.Context, report *pb.Report, skips []judge.Skip, reach reachFunc) error {
	if gate.TestsFail(report) {
		reaches, err := testsReaching(ctx, reach, places(report.Files, func(s pb.Status) bool { return s != pb.Status_IGNORED }))
		if err != nil {
			return err
		}
		for _, p := range report.Problems {
			if p.Kind == pb.Problem_FAILING && !reaches(p.Test.Package, p.Test.Name) {
				p.Kind = pb.Problem_FAILING_UNRELATED
			}
		}
	}
	relevant, err := skipsReaching(ctx, reach, places(report.Files, gate.IsMissed), skips)
	if err != nil {
		return err
	}
	report.Problems = merge.Problems(append(report.Problems, judge.SkipProblems(relevant)...))
	return blameSkips(ctx, reach, places(report.Files, func(s pb.Status) bool { return s == pb.Status_NOT_COVERED }), relevant)
}

func places(files []*pb.File, wanted func(pb.Status) bool) (all []place) {
	for _, file := range files {
		for _, m := range file.Mutants {
			if !wanted(m.Verdict.GetStatus()) {
				continue
			}
			if n := len(all); n == 0 || all[n-1].file != file || all[n-1].mutants[0].Function != m.Function {
				all = append(all, place{file: file})
			}
			all[len(all)-1].mutants = append(all[len(all)-1].mutants, m)
		}
	}
	return all
}

// coneOf returns the tests that can run the code of some mutants; nil stands for all.
func coneOf(ctx context.Context, reach reachFunc, places []place) (*pb.Plan, error) {
	if reach == nil {
		return nil, nil
	}
	scope, folders, files := &pb.Scope{}, map[string]*pb.PackageScope{}, map[*pb.File]*pb.FileScope{}
	for _, p := range places {
		dir := path.Dir(p.file.Path)
		if folders[dir] == nil {
			folders[dir] = &pb.PackageScope{Dir: dir}
			scope.Packages = append(scope.Packages, folders[dir])
		}
		if files[p.file] == nil {
			files[p.file] = &pb.FileScope{Path: p.file.Path}
			folders[dir].Files = append(folders[dir].Files, files[p.file])
		}
		files[p.file].Lines = append(files[p.file].Lines, &pb.LineRange{First: p.mutants[0].Line, Last: p.mutants[len(p.mutants)-1].Line})
	}
	return reach(ctx, scope)
}

// testsReaching returns a function that takes "" as the name of a whole test binary.
func testsReaching(ctx context.Context, reach reachFunc, places []place) (func(pkg, test string) bool, error) {
	plan, err := coneOf(ctx, reach, places)
	return func(pkg, test string) bool {
		return plan == nil || slices.ContainsFunc(plan.Packages, func(p *pb.PlannedPackage) bool {
			return p.ImportPath == pkg && (p.All || test == "" || slices.Contains(p.Tests, test))
		})
	}, err
}

func skipsReaching(ctx context.Context, reach reachFunc, places []place, skips []judge.Skip) ([]judge.Skip, error) {
	if len(places) == 0 || len(skips) == 0 {
		return nil, nil
	}
	reaches, err := testsReaching(ctx, reach, places)
	return slices.DeleteFunc(slices.Clone(skips), func(s judge.Skip) bool {
		top, _, _ := strings.Cut(s.Name, "/")
		return !reaches(s.Package, top)
	}), err
}

// blameSkips gives uncovered mutants the skipped test that could have run them. It asks of halves, since few are affected.
func blameSkips(ctx context.Context, reach reachFunc, uncovered []place, skips []judge.Skip) (err error) {
	if skips, err = skipsReaching(ctx, reach, uncovered, skips); err != nil || len(skips) == 0 {
		return err
	}
	if half := len(uncovered) / 2; half > 0 {
		return cmp.Or(blameSkips(ctx, reach, uncovered[:half], skips), blameSkips(ctx, reach, uncovered[half:], skips))
	}
	p := uncovered[0]
	nearest := skips[max(slices.IndexFunc(skips, func(s judge.Skip) bool { return s.Package == p.file.ImportPath }), 0)]
	for _, m := range p.mutants {
		m.Verdict = &pb.Verdict{Status: pb.Status_NOT_COVERED, Reason: fmt.Sprintf("%s could reach it, but was skipped: %s", nearest.Name, nearest.Reason)}
	}
	return nil
}
