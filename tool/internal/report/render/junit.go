package render

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/finding"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    uint32        `xml:"line,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit makes a suite of each file and a case of each mutant, which fails if the tests missed it.
func writeJUnit(w *bufio.Writer, report *pb.Report, o Options) error {
	all, rest := countSuite(report.Files...), unmeasuredSuite(report)
	all.Tests, all.Errors, all.Skipped = all.Tests+rest.Tests, all.Errors+rest.Errors, all.Skipped+rest.Skipped
	fmt.Fprintf(w, "%s<testsuites name=\"mutcone\" tests=\"%d\" failures=\"%d\" errors=\"%d\" skipped=\"%d\">\n",
		xml.Header, all.Tests, all.Failures, all.Errors, all.Skipped)
	tests := finding.NewLocator(o.Checkout)
	encoder := xml.NewEncoder(w)
	encoder.Indent("  ", "  ")
	for _, file := range report.Files {
		suite := countSuite(file)
		suite.Name = Plain(file.Path)
		findings := findingsIn(report, file, tests)
		for m := range mutantsOf(file) {
			suite.Cases = append(suite.Cases, toJUnit(m, findings[m.Mutant]))
		}
		if err := encoder.Encode(suite); err != nil {
			return err
		}
	}
	if rest.Tests > 0 {
		if err := encoder.Encode(rest); err != nil {
			return err
		}
	}
	_, err := w.WriteString("\n</testsuites>\n")
	return err
}

// unmeasuredSuite has a skipped case for each remark, or one with an error for changed code that was not built.
func unmeasuredSuite(report *pb.Report) junitSuite {
	suite := junitSuite{Name: "not measured"}
	for _, r := range fileRemarks(report) {
		c := junitCase{Name: r.kind, Class: Plain(r.path), File: Plain(r.path), Line: max(r.line, 1)}
		if message := (&junitMessage{Message: r.String()}); r.unbuilt {
			c.Error = message
			suite.Errors++
		} else {
			c.Skipped = message
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	return suite
}

func countSuite(files ...*pb.File) junitSuite {
	t := gate.Count(files...)
	suite := junitSuite{Failures: t.Missed(), Errors: t[pb.Status_ERROR], Skipped: t[pb.Status_IGNORED] + t[pb.Status_ACCEPTED] + t[pb.Status_STATUS_UNSPECIFIED]}
	suite.Tests = t.Scored() + suite.Errors + suite.Skipped
	return suite
}

// toJUnit takes the finding that the mutant is part of, if it is missed.
func toJUnit(f mutant, gap Finding) junitCase {
	// No line number in the name: CI systems follow a case from run to run by it.
	c := junitCase{
		Name:  Plain(fmt.Sprintf("%s: %s [%s]", f.Function, f.change(), f.Id)),
		Class: Plain(f.file.ImportPath), File: Plain(f.file.Path), Line: f.Line,
	}
	message := func() *junitMessage {
		lines := gap.details()
		if f.Mutant != gap.Lead {
			lines = append(f.diff(), "It is part of the finding at "+gap.Place()+".", Plain("Run it alone: "+f.rerun(gap.settings)))
		}
		return &junitMessage{Plain(f.place() + ": " + f.title()), strings.Join(lines, "\n")}
	}
	switch status := f.status(); {
	case gate.IsMissed(status):
		c.Failure = message()
	case status == pb.Status_ERROR:
		c.Error = message()
	case status == pb.Status_IGNORED, status == pb.Status_ACCEPTED, status == pb.Status_STATUS_UNSPECIFIED:
		c.Skipped = &junitMessage{Message: Plain(strings.TrimSuffix(statusName(status)+": "+f.GetVerdict().GetReason(), ": "))}
	}
	return c
}
