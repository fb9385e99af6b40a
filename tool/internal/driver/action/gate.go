package action

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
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
}

// Thresholds are named as in a BUILD file.
type Thresholds struct {
	Total            *float64 `json:"threshold_total"`
	Average          *float64 `json:"threshold_average"`
	File             *float64 `json:"threshold_file"`
	MaxSurvivors     *int     `json:"threshold_max_survivors"`
	DiffTotal        *float64 `json:"threshold_diff_total"`
	DiffAverage      *float64 `json:"threshold_diff_average"`
	DiffFile         *float64 `json:"threshold_diff_file"`
	DiffMaxSurvivors *int     `json:"threshold_diff_max_survivors"`
}

// Do fails if a gate does, or if the report can vouch for nothing.
func (g Gate) Do(context.Context) error {
	report, err := store.ReadFile(g.Report)
	if err != nil {
		return err
	}
	t := g.Thresholds
	// A test that passes reads as a verdict, so even without gates it must have measured something.
	outcome := gate.Check(report,
		gate.Limits{Total: orZero(t.Total), Average: t.Average, File: t.File, MaxSurvivors: t.MaxSurvivors},
		gate.Limits{Total: orZero(t.DiffTotal), Average: t.DiffAverage, File: t.DiffFile, MaxSurvivors: t.DiffMaxSurvivors})
	options := render.Options{Failures: outcome.Failures}
	if err := errors.Join(render.Write(os.Stdout, "text", report, options), g.writeOutputs(report, options)); err != nil {
		return err
	}
	if report.Diff != nil && t.DiffTotal == nil && t.DiffAverage == nil && t.DiffFile == nil && t.DiffMaxSurvivors == nil && t != (Thresholds{}) {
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
