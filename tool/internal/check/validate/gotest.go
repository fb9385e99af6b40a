package validate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/change/plan"
	"github.com/mutcone/mutcone/tool/internal/repo/gocmd"
)

// goCommand runs go in a folder of the scratch copy, and decodes the JSON values that it prints.
func goCommand[T any](ctx context.Context, c *Checker, dir string, visit func(T), verb string, args ...string) (failure string, err error) {
	if len(c.options.Tags) > 0 {
		args = slices.Insert(args, 0, "-tags="+strings.Join(c.options.Tags, ","))
	}
	var stdout, stderr bytes.Buffer
	module := gocmd.Go{Dir: c.path(dir), Flags: c.options.Flags, Off: c.roots.OutsideWorkspace(dir)}
	if work := c.roots.WorkFile(dir); work != "" {
		module.Work = c.path(work)
	}
	cmd := module.Command(ctx, slices.Insert(args, 0, verb)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// In a git hook these would point the tests at the user's repository.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), repositoryVariable.MatchString)
	err = gocmd.Run(cmd)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		failure, _, _ = strings.Cut(strings.TrimSpace(downloading.ReplaceAllString(stderr.String(), "")), "\n")
	} else if err != nil {
		return "", err
	}
	for line := json.NewDecoder(&stdout); line.More(); {
		var value T
		if err := line.Decode(&value); err != nil {
			return "", fmt.Errorf("reading what go %s printed: %w", verb, err)
		}
		visit(value)
	}
	return failure, nil
}

var (
	repositoryVariable = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE)=`)
	downloading        = regexp.MustCompile(`(?m)^go: downloading .*$`)
	passedOver         = regexp.MustCompile(`(^|/)(testdata|vendor)/`)
)

// results is what some runs of go test showed.
type results struct {
	outcomes map[test]string // pass, fail or skip
	seconds  map[test]float64
	modules  map[string]string // by package
	broken   map[string]string // by package: why its tests did not all run
	tripped  map[string]string // by package: a changed function that its tests ran
}

func newResults() *results {
	return &results{map[test]string{}, map[test]float64{}, map[string]string{}, map[string]string{}, map[string]string{}}
}

func (r *results) tests() []test {
	return slices.SortedFunc(maps.Keys(r.outcomes), func(a, b test) int { return strings.Compare(a.id(), b.id()) })
}

func (r *results) problems(when string) (problems []string) {
	for _, pkg := range slices.Sorted(maps.Keys(r.broken)) {
		problems = append(problems, fmt.Sprintf("%s: %s the change, %s", pkg, when, r.broken[pkg]))
	}
	return problems
}

// runExcept runs all but the chosen tests. It names what to skip, not what to run, so that a test which discovery missed runs too.
func (c *Checker) runExcept(ctx context.Context, packages []*pb.PlannedPackage, overlay string) (*results, error) {
	r := newResults()
	// Where nothing is chosen the other names are not listed, so those packages share no filter with the rest.
	chosen := func(pkg *pb.PlannedPackage) bool { return len(pkg.GetTests()) > 0 }
	batches := slices.Concat(
		plan.Batches(slices.DeleteFunc(slices.Clone(packages), chosen), true),
		plan.Batches(slices.DeleteFunc(slices.Clone(packages), plan.OnlyCompiles), true))
	for _, batch := range batches {
		skip := strings.Join(slices.DeleteFunc([]string{batch.Pattern(), c.options.Skip, c.options.Flags.Skip}, func(s string) bool { return s == "" }), "|")
		if err := c.run(ctx, r, batch.ModuleDir, overlay, "-skip="+skip, batch.Packages...); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (c *Checker) runAlone(ctx context.Context, t test, module, overlay string) (*results, error) {
	r := newResults()
	return r, c.run(ctx, r, module, overlay, "-run=^"+t.name+"$", t.pkg)
}

type event struct {
	Action, Package, Test, FailedBuild, Output string
	Elapsed                                    float64
}

func (c *Checker) run(ctx context.Context, r *results, module, overlay, filter string, packages ...string) error {
	finished := map[string]bool{}
	args := c.options.Flags.ForGoTest([]string{"-json", "-count=1", "-vet=off", "-overlay=" + overlay, filter}, packages)
	failure, err := goCommand(ctx, c, module, func(e event) {
		switch t := (test{e.Package, e.Test}); {
		case e.FailedBuild != "":
			r.broken[e.Package] = "it does not build"
		case e.Test == "" && e.Action == "output":
			// The binary prints one of these last, unless it dies first.
			finished[e.Package] = finished[e.Package] || e.Output == "PASS\n" || e.Output == "FAIL\n"
		case e.Test == "" && (e.Action == "pass" || e.Action == "skip"):
			finished[e.Package] = true
		case e.Test == "" || strings.Contains(e.Test, "/"):
		case e.Action == "run":
			r.outcomes[t] = "fail"
		case e.Action == "pass", e.Action == "fail", e.Action == "skip":
			r.outcomes[t], r.seconds[t] = e.Action, e.Elapsed
		}
	}, "test", args...)
	for _, pkg := range packages {
		if r.modules[pkg] = module; !finished[pkg] && r.broken[pkg] == "" {
			r.broken[pkg] = cmp.Or(failure, "its tests crash")
		}
	}
	return errors.Join(err, c.readTrips(r, packages))
}

// readTrips takes what the tripwires wrote. A line names the folder that the process started in, which for a test binary
// is its package's. Any other folder could be a child process of any of the packages.
func (c *Checker) readTrips(r *results, packages []string) error {
	name := filepath.Join(c.scratch, "tripped")
	data, err := os.ReadFile(name)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for line := range strings.Lines(string(data)) {
		dir, function, _ := strings.Cut(strings.TrimSpace(line), "\t")
		for _, pkg := range packages {
			if owner, known := c.byDir[dir]; owner == pkg || !known {
				r.tripped[pkg] = function
			}
		}
	}
	return errors.Join(err, os.Remove(name))
}
