package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/accept"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/render/html"
	"github.com/mutcone/mutcone/tool/internal/report/store"
)

// Gate is the body of a mutcone_test: it prints a report and holds it against thresholds.
type Gate struct {
	Report     string     `json:"report"`
	Formats    []string   `json:"formats"`
	Thresholds Thresholds `json:"thresholds"`
	// MayBeEmpty lets code without any mutant pass. Nothing narrows such a target, so that is no slip.
	MayBeEmpty bool `json:"may_be_empty"`
}

// Thresholds are named as in a BUILD file.
type Thresholds struct {
	Total            *float64 `json:"threshold_total"`
	Average          *float64 `json:"threshold_average"`
	File             *float64 `json:"threshold_file"`
	Covered          *float64 `json:"threshold_covered"`
	MaxSurvivors     *int     `json:"threshold_max_survivors"`
	DiffTotal        *float64 `json:"threshold_diff_total"`
	DiffAverage      *float64 `json:"threshold_diff_average"`
	DiffFile         *float64 `json:"threshold_diff_file"`
	DiffCovered      *float64 `json:"threshold_diff_covered"`
	DiffMaxSurvivors *int     `json:"threshold_diff_max_survivors"`
}

// acceptedVariable names the file of accepted mutants. A Please rule learns that path only as it runs, so it is not in the Gate.
const acceptedVariable = "MUTCONE_GATE_ACCEPTED"

var errNoScope = errors.New(`this test has only threshold_diff_* gates, and was given no scope to check them on.
Under Bazel, run 'mutcone scope --diff main --format json > scope.json' and pass --repo_env=MUTCONE_SCOPE=scope.json.
Under Please, use 'mutcone plz --diff main'. To check all the code instead, set threshold_total`)

// Do fails if a gate does, or if the report can vouch for nothing.
func (g Gate) Do(context.Context) error {
	report, err := store.ReadFile(g.Report)
	if err != nil {
		return err
	}
	if name := os.Getenv(acceptedVariable); name != "" {
		list, err := accept.Read(name)
		if err != nil {
			return err
		}
		report = list.Apply(report, name, nil)
	}
	t := g.Thresholds
	full := gate.Limits{Total: t.Total, Average: t.Average, File: t.File, Covered: t.Covered, MaxSurvivors: t.MaxSurvivors}
	diff := gate.Limits{Total: t.DiffTotal, Average: t.DiffAverage, File: t.DiffFile, Covered: t.DiffCovered, MaxSurvivors: t.DiffMaxSurvivors}
	onlyDiff, onlyFull := full == gate.Limits{} && diff != gate.Limits{}, diff == gate.Limits{} && full != gate.Limits{}
	if report.Diff == nil && onlyDiff {
		return errNoScope
	}
	if report.Diff == nil && g.MayBeEmpty && gate.Count(report.Files...)[pb.Status_IGNORED] == mutantCount(report) {
		fmt.Println("This package has no code to mutate on this platform.")
		return nil
	}
	// A test that passes reads as a verdict, so even without gates it must have measured something.
	full.Total, diff.Total = orZero(full.Total), orZero(diff.Total)
	outcome := gate.Check(report, full, diff)
	all, _ := strconv.ParseBool(os.Getenv("MUTCONE_ALL"))
	log, files := render.Options{Failures: outcome.Failures, All: all}, render.Options{Failures: outcome.Failures, All: true}
	if err := errors.Join(render.Write(os.Stdout, "text", report, log), g.writeOutputs(report, files)); err != nil {
		return err
	}
	if report.Diff != nil && onlyFull {
		fmt.Println("No gate was checked: a diff run checks only threshold_diff_*, and none is set.")
	}
	if gate.TestsFail(report) {
		return ErrTestsFail
	}
	if len(outcome.Failures) > 0 {
		return errors.New(strings.Join(outcome.Failures, "\n"))
	}
	return nil
}

func mutantCount(report *pb.Report) (n int) {
	for _, file := range report.Files {
		n += len(file.Mutants)
	}
	return n
}

func orZero(limit *float64) *float64 {
	if limit == nil {
		return new(float64)
	}
	return limit
}

// writeOutputs puts the reports where the test runner looks for them.
func (g Gate) writeOutputs(report *pb.Report, options render.Options) error {
	formats := map[string]string{}
	if path := os.Getenv("XML_OUTPUT_FILE"); path != "" {
		formats[path] = "junit"
	}
	if dir := os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"); dir != "" {
		for _, format := range g.Formats {
			formats[filepath.Join(dir, "report."+format)] = format
		}
	}
	for path, format := range formats {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		if format == "html" {
			err = html.Write(file, report, options)
		} else {
			err = render.Write(file, format, report, options)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}
