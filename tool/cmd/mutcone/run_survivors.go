package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/scope"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/merge"
)

// retest is a run --survivors.
type retest struct {
	last   *pb.Report
	missed map[string]*pb.Mutant
}

// startRetest gives the run the mutants that the last one missed, less those that are accepted, and that run's settings.
func (r *goRun) startRetest(ctx context.Context) (*retest, error) {
	last, err := r.reports().Latest()
	if err != nil {
		return nil, err
	}
	switch system := last.Settings.GetBuildSystem(); {
	case system != "":
		return nil, usageError(fmt.Errorf("--survivors: the last run was of 'mutcone %s'; run that again, and its cache will spare what has not changed", system))
	case last.Incomplete || gate.RanOut(last):
		return nil, errors.New("--survivors: the last run was stopped early; run it again to finish")
	}
	t, o := &retest{last, map[string]*pb.Mutant{}}, &r.options
	files, lines := scope.Lines{}, scope.Lines{}
	for _, file := range last.Files {
		current, _ := os.ReadFile(filepath.Join(r.root, file.Path)) // The mutants of a file that is gone are gone too.
		for _, m := range file.Mutants {
			if status := m.Verdict.GetStatus(); !gate.IsMissed(status) && status != pb.Status_ERROR || o.Accepted(m.Id) {
				continue
			}
			t.missed[m.Id], o.Mutants, files[file.Path] = m, append(o.Mutants, m.Id), append(files[file.Path][:0], scope.WholeFile)
			if lines.Add(file.Path, m.Line, m.Line); !bytes.Equal(current, file.Source) {
				lines[file.Path] = files[file.Path]
			}
		}
	}
	o.Mutators, o.AllVariants, o.MayBeGone, o.Scope = []string{"all"}, true, true, &pb.Scope{}
	if len(o.GoTestFlags) == len(r.goTestFlags(nil)) {
		o.GoTestFlags = last.Settings.GetGoTestFlags()
	}
	if settings := last.Settings; settings != nil {
		o.Tests = cmp.Or(o.Tests, settings.Tests)
		o.SkipTests, o.Network = slices.Concat(o.SkipTests, settings.SkipTests), slices.Concat(o.Network, settings.Network)
		o.Writable = slices.Concat(o.Writable, settings.Writable)
	}
	if o.Scope.Packages, err = files.Packages(r.root); err != nil || len(o.Scope.Packages) == 0 {
		return t, err
	}
	near := &pb.Scope{}
	if near.Packages, err = lines.Packages(r.root); err != nil {
		return nil, err
	}
	o.Cone, err = o.Reach(ctx, near)
	return t, err
}

// finish ties a report to the last one, whose gates it faces and whose verdicts stay in the cache.
func (t *retest) finish(report *pb.Report) {
	report.Retest = &pb.Retest{Missed: uint32(len(t.missed)), Gone: uint32(len(t.missed))}
	report.Diff, report.Settings = t.last.Diff, t.last.Settings
	for _, file := range report.Files {
		for _, m := range file.Mutants {
			if was := t.missed[m.Id]; was != nil && !report.Incomplete && report.Sample == nil {
				report.Retest.Gone--
				m.BaseKiller = was.BaseKiller
			}
		}
	}
	if report.Incomplete || report.Sample != nil {
		report.Retest.Gone = 0
	}
	if report.Runs = slices.Concat(report.Runs, t.last.Runs); t.last.Narrowed && t.last.Retest == nil {
		earlier := merge.WithFiles(t.last, t.last.Files)
		earlier.Runs = nil
		report.Runs = append(report.Runs, earlier)
	}
}
