// Package gotool drives the stages with the go command: it loads packages, builds test binaries and feeds them to execute.
package gotool

import (
	"context"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Options says what to mutate and how to test it.
type Options struct {
	Root     string    // the repository root, absolute and free of symlinks
	Dir      string    // where Patterns are resolved
	Patterns []string  // package patterns; none means ./...
	Scope    *pb.Scope // nil means every line

	Cone  *pb.Plan // the tests that can reach Scope; nil means any
	Focus *Focus   // if not nil, it stands in for Cone
	// Reach returns the tests that can run some lines. If it or its result is nil, any test may.
	Reach func(context.Context, *pb.Scope) (*pb.Plan, error)

	Keep        func(path string) bool // narrows by root-relative path; nil keeps all
	Function    string                 // regular expression for the enclosing function
	Mutants     []string               // ids; none means all
	MayBeGone   bool                   // an id that is not found is no error
	Mutators    []string               // none means the defaults; "all" means all
	AllVariants bool
	IgnoreCalls []string // further calls that are noise, as globs over "importpath.Func" and "importpath.Type.Method"
	Shard       *pb.Shard

	Tests       string   // whose tests may kill: "", "own" or a package pattern
	GoTestFlags []string // -tags and -race included
	Parallel    int
	Estimate    bool                 // catalogue only
	FailFast    bool                 // stop at the first mutant that is missed for good
	Accepted    func(id string) bool // those that FailFast passes over; may be nil
	Budget      *Budget              // nil for a run without a deadline

	SkipTests []string // known failures, as globs over "TestName" and "importpath.TestName"
	Writable  []string // absolute paths outside the sandbox that tests may change
	Network   []string // addresses beyond loopback that mutants may reach

	History *History // nil neither takes verdicts from a cache nor records what they rest on

	Observer Observer
	// Loaded, if set, hears of each file of the packages to mutate, since a report leaves out those without mutants.
	Loaded func(path string)
}

// History connects a run with those before and after it.
type History struct {
	Earlier    []*pb.Report     // where verdicts may come from, the newest first
	Dir        string           // where reports are stored
	Recalled   func(int)        // hears how many verdicts came from Earlier
	Checkpoint func(*pb.Report) // now and then gets the verdicts so far, in case the run is killed outright
}

// Observer hears of a run's progress. Calls do not overlap.
type Observer interface {
	// Planned reports how many more mutants await a verdict.
	Planned(mutants int)
	// Judged reports a verdict, once for each planned mutant.
	Judged(file *pb.File, mutant *pb.Mutant, verdict *pb.Verdict)
	// Provisional reports the mutants that their own packages' tests have missed, before their dependants' tests are built.
	Provisional(files []*pb.File)
	// Warn reports something that the user should know, such as a failing test's output.
	Warn(message string)
}
