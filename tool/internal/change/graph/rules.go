package graph

// The rules that select a test. docs/planning.md describes each.
const (
	RuleReference = "reference"
	RuleMethod    = "method"

	RuleInit        = "init"
	RuleInitialiser = "initialiser"
	RuleTestMain    = "test-main"
	RuleImport      = "import"
	RuleDirective   = "directive"

	RuleEmbed         = "embed"
	RuleTestdata      = "testdata"
	RuleNamedFile     = "named-file"
	RulePackageFile   = "package-file"
	RuleUnclaimedFile = "unclaimed-file"
	RuleReadsSource   = "reads-source"

	RuleDependency = "dependency"
	RuleModule     = "module"
	RuleBuildFile  = "build-file"

	RuleCgo           = "cgo"
	RuleAssembly      = "assembly"
	RuleLinkname      = "linkname"
	RuleUnsafe        = "unsafe"
	RuleSyntaxError   = "syntax-error"
	RuleUnknownImport = "unknown-import"
	RuleRunsGo        = "runs-go"
	RuleRunsTests     = "runs-tests"

	RuleRecorded = "recorded"

	RuleEdge      = "edge"
	RuleAlwaysRun = "always-run"
)

var guesses = []string{RulePackageFile, RuleUnclaimedFile, RuleReadsSource, RuleUnknownImport, RuleRunsGo, RuleAlwaysRun}

// width orders the rules. A test's reason is the narrowest that selects it, so a rule is named only where it was needed.
func width(rule string) int {
	switch rule {
	case RuleReference:
		return 0
	case RuleMethod:
		return 1
	default:
		return 2
	}
}
