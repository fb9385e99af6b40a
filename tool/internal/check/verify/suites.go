package verify

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
	"github.com/mutcone/mutcone/tool/internal/driver/gotool/testenv"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// suites are all the tests that may kill a mutant.
type suites struct {
	all     []*suite // the smallest first
	ownOnly bool
	warn    func(string)
	files   []*pb.File // that have mutants
}

// findSuites takes every package with tests in every module, less those that the run's --tests left out.
func findSuites(ctx context.Context, env *testenv.Env, commands []gocmd.Go, q load.Query, report *pb.Report, warn func(string)) (_ *suites, err error) {
	tests := report.Settings.GetTests()
	s := &suites{ownOnly: tests == "own", files: report.Files, warn: warn}
	var allowed map[string]bool
	if tests != "" && !s.ownOnly {
		if allowed, err = folders(ctx, q, []string{tests}); err != nil {
			return nil, err
		}
	}
	unused := map[string][]string{}
	for _, p := range report.Problems {
		switch p.Kind {
		case pb.Problem_FAILING, pb.Problem_FAILING_UNRELATED, pb.Problem_FLAKY, pb.Problem_SET_ASIDE:
			unused[p.Test.Package] = append(unused[p.Test.Package], p.Test.Name)
		default:
		}
	}
	for _, command := range commands {
		listed, err := command.List(ctx, []string{"./..."})
		if err != nil {
			return nil, err
		}
		for _, one := range testsIn(listed, q.Root) {
			one.env, one.command, one.skip = env, command, unused[one.importPath]
			if (allowed == nil || allowed[one.dir]) && !slices.Contains(one.skip, "") {
				s.all = append(s.all, one)
			}
		}
	}
	slices.SortStableFunc(s.all, func(a, b *suite) int { return cmp.Compare(len(a.links), len(b.links)) })
	return s, nil
}

// testsIn returns the test binaries among what go list printed, each with the folders that it links.
func testsIn(listed []*gocmd.Package, root string) (found []*suite) {
	byPath := map[string]*gocmd.Package{}
	for _, p := range listed {
		byPath[p.ImportPath] = p
	}
	relative := func(p *gocmd.Package) string {
		rel, _ := filepath.Rel(root, p.Dir) // only folders under root matter
		return filepath.ToSlash(rel)
	}
	for _, main := range listed {
		tested := byPath[strings.TrimSuffix(main.ImportPath, ".test")]
		if tested == nil || tested == main || tested.Dir != main.Dir {
			continue
		}
		one := &suite{importPath: tested.ImportPath, dir: relative(tested), links: map[string]bool{}}
		seen := map[*gocmd.Package]bool{}
		var visit func(p *gocmd.Package)
		visit = func(p *gocmd.Package) {
			if p != nil && !p.Standard && !seen[p] {
				seen[p], one.links[relative(p)] = true, true
				one.startsPrograms = one.startsPrograms || slices.Contains(p.Imports, "os/exec")
				for _, imported := range p.Imports {
					visit(byPath[imported])
				}
			}
		}
		visit(main)
		found = append(found, one)
	}
	return found
}

// verdict runs the tests that depend on a file until some fail, and returns those too.
func (s *suites) verdict(ctx context.Context, file *pb.File, patch map[string][]byte, exclusive bool) (*pb.Verdict, *suite, error) {
	dir := path.Dir(file.Path)
	turn := func(one *suite) int {
		return slices.Index([]bool{one.dir == dir, one.links[dir], true}, true)
	}
	for _, one := range slices.SortedStableFunc(slices.Values(s.all), func(a, b *suite) int { return turn(a) - turn(b) }) {
		if s.ownOnly && one.dir != dir {
			break
		}
		if !one.links[dir] {
			if builds, err := one.buildsOthers(ctx, s.files); err != nil {
				return nil, nil, err
			} else if !builds {
				continue
			}
		}
		if err := one.checkBaseline(ctx); err != nil && !one.links[dir] && ctx.Err() == nil {
			one.passedOver.Do(func() {
				s.warn("The tests of " + one.importPath + " fail without any mutant, so it is unknown whether they build the mutated code.")
			})
			continue
		} else if err != nil {
			return nil, nil, err
		}
		switch r, err := one.test(ctx, patch, exclusive); {
		case err != nil:
			return nil, nil, err
		case r.Output.BuildFailed:
			return &pb.Verdict{Status: pb.Status_ERROR, Reason: "the patch does not compile:\n" + r.Output.String()}, nil, nil
		case !r.Success:
			return &pb.Verdict{Status: pb.Status_KILLED, Killer: &pb.Test{Package: one.importPath, Name: cmp.Or(r.Output.Culprits()...)}}, one, nil
		}
	}
	return &pb.Verdict{Status: pb.Status_SURVIVED}, nil, nil
}
