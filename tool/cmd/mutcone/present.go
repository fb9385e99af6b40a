package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
	"github.com/mutcone/mutcone/tool/internal/report/progress"
	"github.com/mutcone/mutcone/tool/internal/report/render"
	"github.com/mutcone/mutcone/tool/internal/report/render/html"
)

// present prints a report in the chosen format and checks the gates. Its error carries the exit code.
// For a run that has just ended, cached is how many verdicts came from the cache.
func (p *project) present(cmd *cobra.Command, report *pb.Report, cached *int) error {
	report, err := p.withAccepted(report)
	if err != nil {
		return err
	}
	outcome := gate.Check(report, gate.Limits(p.config.Threshold.Full), gate.Limits(p.config.Threshold.Diff))
	out := screenOf(cmd.OutOrStdout())
	options := render.Options{Color: out.Color, Cached: cached, Failures: outcome.Failures, Version: version(), All: p.config.All, Checkout: p.files()}
	if options.Dir, err = p.fromRoot("."); err != nil {
		return err
	}
	if p.config.Format == "html" {
		err = html.Write(out, report, options)
	} else {
		err = render.Write(out, p.config.Format, report, options)
	}
	if err != nil {
		return err
	}
	if p.config.Format != "text" && p.config.Format != "github" {
		notes := render.Notes(report)
		if p.config.Format == "line" { // That format has no place for them.
			notes = render.Remarks(report)
		}
		for _, note := range notes {
			cmd.PrintErrln("mutcone:", note)
		}
		cmd.PrintErrln(render.ScoreLine(report, options))
	}
	for _, note := range outcome.Notes {
		cmd.PrintErrln("mutcone:", note)
	}
	for _, failure := range outcome.Failures {
		cmd.PrintErrln(render.Plain("mutcone: gate failed: " + failure))
	}
	if gate.TestsFail(report) { // This outranks a gate, since it spoils the score.
		return exitError{exitTestsFail, errors.New("some tests fail without any mutant, so they were not used; fix them, or set them aside with run.skip_tests")}
	}
	if len(outcome.Failures) > 0 {
		return exitError{exitCheck, nil}
	}
	if gate.RanOut(report) {
		return exitError{exitFailure, nil} // A note has said why.
	}
	if tally := gate.Count(report.Files...); tally.Scored() == 0 && tally[pb.Status_ERROR] > 0 {
		return errors.New("no mutant could be judged")
	}
	return nil
}

// screenOf says what an output can show. CI often has a terminal, but keeps a log of it.
func screenOf(w io.Writer) progress.Screen {
	screen := progress.Screen{Writer: w}
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" || os.Getenv("CI") != "" {
		return screen
	}
	screen.Color = os.Getenv("NO_COLOR") == ""
	screen.Width = func() int {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	}
	return screen
}
