package bazel

import (
	"context"
	"errors"
	"maps"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/driver/action"
	"github.com/mutcone/mutcone/tool/internal/driver/buildsystem"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// buildInRounds builds until nothing more is wanted. Each round repeats the earlier ones' targets, which are up to date,
// so that the last one's events describe the whole run.
//
// In a diff run the changed packages' own tests go first, and other tests are built only for the mutants that they miss.
// A full run takes all tests at once, so that each one's action is cached whatever the others find.
func (s *session) buildInRounds(ctx context.Context, request buildsystem.Request, found *survey) (built outputs, err error) {
	wanted := settings{
		Packages: found.packages, Selection: request.Selection, IgnoreCalls: request.IgnoreCalls, Shards: request.Shards,
		SkipTests: request.SkipTests, Settings: request.Sandbox, Tests: map[string]*testSettings{}, TestArgs: s.options().testArguments(),
	}
	usable := slices.DeleteFunc(slices.Clone(found.tests), func(test candidate) bool { return test.obstacle != "" })
	staged := found.scope != nil && slices.ContainsFunc(usable, func(test candidate) bool { return test.own })
	var later []candidate
	for _, test := range usable {
		if staged && !test.own {
			later = append(later, test)
		} else {
			wanted.Tests[test.label] = &testSettings{}
		}
	}
	for again := len(found.holders)+len(usable) > 0; again; later = nil {
		files, err := writeRequest(request.Root, wanted, found.scope)
		if err != nil {
			return nil, err
		}
		targets := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(found.holders), maps.Keys(wanted.Tests)))))
		all, err := s.build(ctx, targets, s.aspectFlags(request)...)
		if err := errors.Join(err, files.checkUnchanged()); err != nil {
			return nil, err
		}
		built = all.outputs()
		if again, err = wanted.addPlainBinaries(built); err != nil {
			return nil, err
		}
		if later != nil {
			merged := action.MergeOf(built.files())
			merged.Selection = request.Selection
			report, compiled, err := merged.Report()
			if err != nil {
				return nil, err
			}
			again = wanted.addDependants(later, found.files, report, compiled) || again
		}
	}
	return built, nil
}

// addPlainBinaries asks for the plain binary of each test that fails, to show whether the switches are to blame.
func (s settings) addPlainBinaries(built outputs) (added bool, err error) {
	for label, test := range s.Tests {
		fails, err := action.MergeOf(built[label]).HasFailingTest()
		if err != nil {
			return false, err
		}
		if fails && !test.Plain {
			test.Plain, added = true, true
		}
	}
	return added, nil
}

// addDependants asks for each test that can reach a mutant which the report does not show as detected.
// mutated lists all the files of the run, from the workspace.
func (s settings) addDependants(tests []candidate, mutated []string, report *pb.Report, compiled action.Built) (added bool) {
	alive := map[string][]string{}
	for _, file := range report.Files {
		for _, m := range file.Mutants {
			if !merge.Detected(m.Verdict) && m.Verdict.GetStatus() != pb.Status_IGNORED {
				alive[file.Path] = append(alive[file.Path], m.Id)
			}
		}
	}
	for _, test := range tests {
		files := test.files
		if files == nil {
			files = mutated
		}
		var ids []string
		unknown := false // A file that has not been compiled yet may be under this test's build tags.
		for _, file := range files {
			file = s.Selection.Prefix + file
			ids, unknown = append(ids, alive[file]...), unknown || !compiled[file]
		}
		if unknown {
			s.Tests[test.label], added = &testSettings{}, true
		} else if ids != nil {
			s.Tests[test.label], added = &testSettings{Mutants: ids}, true
		}
	}
	return added
}
