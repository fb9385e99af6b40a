package validate

import (
	"context"
	"encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// A Failure is a failed test of a JUnit file. Its name is that of the top-level test, or "" if the package failed as a whole.
type Failure struct{ Suite, Class, Name string }

type junitSuite struct {
	XMLName xml.Name
	Name    string       `xml:"name,attr"`
	Suites  []junitSuite `xml:"testsuite"`
	Cases   []struct {
		Class    string     `xml:"classname,attr"`
		Name     string     `xml:"name,attr"`
		Failures []struct{} `xml:"failure"`
		Errors   []struct{} `xml:"error"`
	} `xml:"testcase"`
}

// ReadFailures reads a file such as gotestsum and go-junit-report write.
func ReadFailures(name string) ([]Failure, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var top junitSuite
	if err := xml.Unmarshal(data, &top); err != nil {
		return nil, fmt.Errorf("%s is not a JUnit file in UTF-8, such as `gotestsum --junitfile` writes: %w", name, err)
	}
	var failures []Failure
	cases := 0
	for suites := []junitSuite{top}; len(suites) > 0; suites = append(suites[1:], suites[0].Suites...) {
		for _, c := range suites[0].Cases {
			test, _, _ := strings.Cut(c.Name, "/")
			if symbol.TargetKind(test) == "" || test == "TestMain" {
				test = ""
			}
			f := Failure{suites[0].Name, c.Class, test}
			if cases++; len(c.Failures)+len(c.Errors) > 0 && !slices.Contains(failures, f) {
				failures = append(failures, f)
			}
		}
	}
	if cases == 0 {
		return nil, fmt.Errorf("%s has no test cases; give the JUnit file of a full run", name)
	}
	return failures, nil
}

// Failures plans a change. Each test that failed in a full run of its head must be selected. It runs nothing.
func (c *Checker) Failures(ctx context.Context, r snapshot.Range, failures []Failure) (*pb.CheckedChange, error) {
	planned, err := c.planner.Plan(ctx, r)
	if err != nil {
		return nil, err
	}
	result, _ := c.describe(planned.GetHead(), planned)
	for _, f := range failures {
		result.Checked++
		if !slices.ContainsFunc(planned.GetPackages(), f.isIn) {
			id := strings.TrimSuffix(test{f.importPath(), f.Name}.id(), ".")
			result.Misses = append(result.Misses, &pb.Miss{Id: id, Why: "failed in the full run"})
		}
	}
	return result, nil
}

// importPath takes the longer of the two, since the writers can be told to shorten either.
func (f Failure) importPath() string {
	if len(f.Class) > len(f.Suite) {
		return f.Class
	}
	return f.Suite
}

// isIn takes a package that failed as a whole, as one that does not build does, to be in any plan that builds it.
func (f Failure) isIn(pkg *pb.PlannedPackage) bool {
	return pkg.GetImportPath() == f.importPath() && (f.Name == "" || pkg.GetAll() || slices.Contains(pkg.GetTests(), f.Name))
}
