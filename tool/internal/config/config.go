// Package config defines each setting once, as a field of Config, and fills it from a flag, else MUTCONE_<KEY>, else
// mutcone.yaml, else its default.
//
// A field's tags say the rest:
//
//	key      its name in mutcone.yaml, below the keys of the structs around it
//	flag     "name" or "name,shorthand"; none means that it has no flag. On a struct, a prefix for the flags inside
//	arg      what help calls the flag's value
//	default  as it would be typed
//	example  as YAML; with this or a default, 'config init' lists the setting
//	oneof    the allowed values, separated by commas
//	help     one line
//
// A field is a string, a bool, an int (a count), a float64 (a percentage), a pointer to one of them where unset
// differs from zero, a list of strings, or a list of structs, which only the file can set.
package config

// Config holds every setting.
type Config struct {
	Output    string    `key:"output" flag:"output,o" arg:"DIR" default:".mutcone/reports" help:"folder of the stored reports"`
	Format    string    `key:"format" flag:"format" arg:"FORMAT" default:"text" oneof:"text,line,findings,json,stryker,html,markdown,github,sarif,codeclimate,junit" help:"how to print the report"`
	All       bool      `key:"all" flag:"all" help:"show every finding, not only the top ones"`
	Accepted  string    `key:"accepted" flag:"accepted" arg:"FILE" default:"mutcone.accepted" help:"the file of accepted mutants"`
	Run       Run       `key:"run"`
	Threshold Threshold `key:"threshold" flag:"threshold-"`
	Bazel     Bazel     `key:"bazel"`
	Plz       Plz       `key:"plz"`
	Scope     Scope     `key:"scope"`
	Plan      Plan      `key:"plan"`
	Edges     []Edge    `key:"edges" example:"[{from: example.com/m/api, to: 'migrations/**', why: read at run time}]" help:"dependencies that the code does not show, for selecting tests"`
	AlwaysRun []string  `key:"always_run" example:"[example.com/m/smoke.TestSmoke]" help:"tests that every plan selects"`

	origins map[string]string
}

// Run says what to mutate and how to test it.
type Run struct {
	Diff            string   `key:"diff" flag:"diff" arg:"REF" example:"main" help:"mutate only the lines changed since the merge base with this ref"`
	TestChanges     string   `key:"test_changes" flag:"test-changes" arg:"RULE" default:"compare" oneof:"compare,file,off" help:"what a diff run does about changed tests"`
	AllowUnbuilt    []string `key:"allow_unbuilt" flag:"allow-unbuilt" arg:"GLOB" example:"['**/*_windows.go']" help:"let a gate pass even though these changed files cannot be built in this run (repeatable)"`
	Estimate        bool     `key:"estimate" flag:"estimate" help:"only count the mutants of each file; run no test"`
	Function        string   `key:"run" flag:"run" arg:"REGEX" help:"mutate only the functions whose name matches"`
	Mutants         []string `key:"mutant" flag:"mutant" arg:"ID" help:"test only the mutants with these ids"`
	Mutators        []string `key:"mutators" flag:"mutators" arg:"LIST" example:"[all]" help:"use only these mutators; \"all\" includes those that are off by default"`
	Variants        string   `key:"variants" flag:"variants" arg:"SET" default:"lean" oneof:"lean,all" help:"how many replacements to try for each operator"`
	Exclude         []string `key:"exclude" flag:"exclude,x" arg:"REGEX" example:"[^vendor/, _mock]" help:"do not mutate the files whose path from the repository root matches (repeatable)"`
	Include         []string `key:"include" flag:"include" arg:"GLOB" example:"['internal/**']" help:"mutate only the files whose path from the repository root matches (repeatable)"`
	IgnoreCalls     []string `key:"ignore_calls" flag:"ignore-calls" arg:"GLOB" example:"['example.com/m/audit.*']" help:"do not mutate calls to these functions: importpath.Func or importpath.Type.Method (repeatable)"`
	Tests           string   `key:"tests" flag:"tests" arg:"PATTERN" example:"own" help:"run only the tests of these packages; \"own\" means the mutated package (default: that package and all that depend on it)"`
	Parallel        int      `key:"parallel" flag:"parallel,p" arg:"N" example:"4" help:"how many test processes to run at once (default: the number of usable CPUs)"`
	Shard           string   `key:"shard" flag:"shard" arg:"I/N" help:"split the mutants into N shards and test only shard I, counting from 0"`
	Tags            []string `key:"tags" flag:"tags" arg:"LIST" example:"[integration]" help:"build tags"`
	Race            bool     `key:"race" flag:"race" example:"true" help:"build the tests with the race detector"`
	TestFlags       []string `key:"test_flags" example:"[-short]" help:"flags for go test; those after -- on the command line are added to them"`
	SkipTests       []string `key:"skip_tests" flag:"skip-tests" arg:"TEST" example:"[example.com/m/db.TestLive]" help:"never run these tests, which are known to fail: TestName or importpath.TestName, with * as a wildcard (repeatable)"`
	Writable        []string `key:"writable" flag:"writable" arg:"PATH" example:"[/var/cache/app]" help:"let tests and mutants change this file or folder outside the sandbox (repeatable)"`
	Network         []string `key:"network" flag:"network" arg:"ADDRESS" example:"['db.internal:5432']" help:"let mutants connect to this host, address or CIDR range, with an optional port, or \"all\" (repeatable)"`
	CoverageProfile string   `key:"coverage_profile" flag:"coverage-profile" arg:"FILE" help:"has no effect, because mutcone finds uncovered code by itself"`
	NoCache         bool     `key:"no_cache" flag:"no-cache" help:"test every mutant again, and reuse no earlier verdict"`
	NoStore         bool     `key:"no_store" flag:"no-store" help:"do not change the stored reports"`
	Survivors       bool     `key:"survivors" flag:"survivors" help:"test only the mutants that the last run missed"`
	Watch           bool     `key:"watch" flag:"watch" help:"run now and after each save, on the lines changed since --diff, or else since HEAD"`
	Budget          string   `key:"budget" flag:"budget" arg:"DURATION" example:"10m" help:"end within this time; test the changed lines first, then a fair sample of the rest"`
	FailFast        bool     `key:"fail_fast" flag:"fail-fast" help:"stop at the first mutant that the tests miss"`
}

// Bazel holds the settings of the bazel command.
type Bazel struct {
	Program string `key:"program" flag:"program" arg:"PATH" default:"bazel" help:"the Bazel to run"`
	Shards  int    `key:"shards" flag:"shards" arg:"N" default:"1" help:"split one test's mutants into at most this many actions"`
}

// Plz holds the settings of the plz command.
type Plz struct {
	Program string `key:"program" flag:"program" arg:"PATH" default:"plz" help:"the Please to run"`
}

// Scope says how to print a scope. What it covers is set in Run.
type Scope struct {
	Format string `key:"format" flag:"format" arg:"FORMAT" default:"text" oneof:"text,json,protobuf" help:"how to print the scope"`
}

// Plan says how to select tests.
type Plan struct {
	Base            string   `key:"base" flag:"base" arg:"REV" default:"HEAD" help:"where the change starts: a revision, INDEX or WORKTREE"`
	Head            string   `key:"head" flag:"head" arg:"REV" default:"WORKTREE" help:"where the change ends: a revision, INDEX or WORKTREE"`
	NoMergeBase     bool     `key:"no_merge_base" flag:"no-merge-base" help:"start the change at --base itself, not at its merge base with --head"`
	Static          bool     `key:"static" flag:"static" help:"select tests from the code alone, and ignore what 'mutcone record' has recorded"`
	Format          string   `key:"format" flag:"format" arg:"FORMAT" default:"text" oneof:"text,json,go-test,bazel,plz" help:"how to print the plan"`
	Discover        []string `key:"discover" flag:"discover" arg:"KIND" default:"test" help:"what to select: test (which includes fuzz targets and examples), bench, or none (repeatable)"`
	Targets         []string `key:"targets" flag:"targets" arg:"FILE" help:"a JSON file that lists further tests to select from, such as those of another test runner (repeatable)"`
	SourceRoots     []string `key:"source_root" flag:"source-root" arg:"DIR[=PREFIX]" help:"a further folder of your own packages, by its path from the repository root, and its import prefix (repeatable)"`
	External        []string `key:"assume_external" flag:"assume-external" arg:"PKG" help:"treat this package and those below it as third-party code (repeatable)"`
	Platform        string   `key:"platform" flag:"platform" arg:"GOOS/GOARCH" help:"select tests for this platform only (default: for every platform and build tag)"`
	Tags            []string `key:"tags" flag:"tags" arg:"LIST" help:"use exactly these build tags, and one platform only"`
	AllowIncomplete bool     `key:"allow_incomplete_discovery" flag:"allow-incomplete-discovery" help:"go on even if there may be tests that mutcone cannot see"`
	NoCache         bool     `key:"no_cache" flag:"no-cache" help:"parse every file again, and do not use or fill the cache"`
	CacheDir        string   `key:"cache_dir" flag:"cache-dir" arg:"DIR" default:".mutcone/cache" help:"folder of the cache of parsed files"`
}

// Threshold holds the gates of a full run, and their twins for a diff run.
type Threshold struct {
	Full Limits `key:",squash"`
	Diff Limits `key:"diff" flag:"diff-" help:"in a diff run, "`
}

// Limits is one set of gates; nil is off.
type Limits struct {
	Total        *float64 `key:"total" flag:"total" arg:"PERCENT" example:"80" help:"fail if the score is below this"`
	Average      *float64 `key:"average" flag:"average" arg:"PERCENT" example:"70" help:"fail if the mean of the files' scores is below this"`
	File         *float64 `key:"file" flag:"file" arg:"PERCENT" example:"50" help:"fail if any file's score is below this"`
	Covered      *float64 `key:"covered" flag:"covered" arg:"PERCENT" example:"85" help:"fail if the score without the uncovered mutants is below this"`
	MaxSurvivors *int     `key:"max_survivors" flag:"max-survivors" arg:"N" example:"0" help:"fail if the tests miss more mutants than this"`
}

// Edge tells the planner that From depends on To. Each is a symbol, a package or a file glob.
type Edge struct {
	From string `key:"from" json:"from"`
	To   string `key:"to" json:"to"`
	Why  string `key:"why" json:"why,omitempty"`
}
