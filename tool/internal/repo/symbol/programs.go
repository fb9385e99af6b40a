package symbol

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// programs reads a declaration for the processes that it starts, and for signs that one of them builds Go code.
type programs struct {
	starts    bool
	runsGo    bool // through a library that is there for that
	namesGo   bool
	saysGo    bool // it has the string "go", which is also a language and a file extension
	saysVerb  bool // such as "build"
	words     int  // how many strings it has
	mayBuild  bool // it starts a script, or a tool that runs scripts
	unnamed   bool // it starts a program whose name it computes
	knowsSelf bool // it asks for its own binary, which is then taken to be that program
	runsTests bool
}

// programArgument says, for each function that starts a process, which of its arguments is the program.
var programArgument = map[string]int{
	"os/exec.Command": 0, "os/exec.CommandContext": 1, "os.StartProcess": 0, "syscall.Exec": 0, "syscall.ForkExec": 0,
	"golang.org/x/sys/execabs.Command": 0, "golang.org/x/sys/execabs.CommandContext": 1,
	"gotest.tools/v3/icmd.Command": 0, "gotest.tools/v3/icmd.RunCommand": 0,
}

const (
	maxScript  = 4096 // a longer string is taken for data
	buildTools = `(g?make|just|mage|task|goreleaser|ko)`
)

var (
	goVerbs = []string{"build", "run", "install", "test", "generate", "vet", "tool"}
	// buildCommand matches "bin/go", "make app", "./build.sh -v" and "cd .. && CGO_ENABLED=0 go build .".
	buildCommand = regexp.MustCompile(`^\S*bin/go(\.exe)?$|^` + buildTools + `( [-\w=./]+){0,3}$|^\S*\w\.(sh|bash|bat|ps1)( |$)|` +
		`(^|[;&|(\n]\s*|=\S* |bin/)go (` + strings.Join(goVerbs, "|") + `)\b|[;&|]\s*` + buildTools + `\b`)
	// runsOthers matches the programs that run whatever they are given.
	runsOthers = regexp.MustCompile(`^((ba|z|da)?sh|cmd|powershell|pwsh|python[\d.]*|node|npm|npx|ruby|perl|env|sudo|timeout|xargs)(\.exe)?$`)
	// plainCommand matches a line for a shell that starts no script and has no variables, such as "echo hi".
	plainCommand = regexp.MustCompile(`^[^/$]*$`)
)

func (p *programs) noteString(text string) {
	p.runsTests = p.runsTests || strings.Contains(text, "-test.run")
	p.saysGo, p.saysVerb, p.words = p.saysGo || text == "go" || text == "go.exe", p.saysVerb || slices.Contains(goVerbs, text), p.words+1
	// The plain searches spare most strings the regular expression.
	if !p.namesGo && slices.ContainsFunc([]string{"go", "ma", "just", "task", "ko", "sh", ".bat", ".ps1"}, func(part string) bool { return strings.Contains(text, part) }) {
		p.namesGo = buildCommand.MatchString(text)
	}
}

func (p *programs) noteUse(importPath, name string) {
	switch importPath {
	case "os", "os/exec", "syscall", "golang.org/x/sys/execabs", "gotest.tools/v3/icmd":
		_, starts := programArgument[importPath+"."+name]
		p.starts = p.starts || starts
		p.knowsSelf = p.knowsSelf || importPath == "os" && (name == "Args" || name == "Executable")
	case "golang.org/x/tools/go/packages":
		p.runsGo = p.runsGo || name == "Load"
	case "github.com/onsi/gomega/gexec", "github.com/rogpeppe/go-internal/gotooltest":
		p.runsGo = true
	case "github.com/rogpeppe/go-internal/testscript", "rsc.io/script/scripttest":
		p.mayBuild = p.mayBuild || name == "Run" || name == "RunT" || name == "Test"
	}
}

func (p *programs) noteCall(function string, args []ast.Expr) {
	for i := 1; i < len(args); i++ { // such as run(t, "go", "build"), whoever starts it
		if program, _ := stringOf(args[i-1]); program == "go" {
			verb, _ := stringOf(args[i])
			p.runsGo = p.runsGo || slices.Contains(goVerbs, verb)
		}
	}
	at, starts := programArgument[function]
	if !starts || at >= len(args) {
		return
	}
	switch program, literal := stringOf(args[at]); {
	case !literal:
		p.unnamed = true
	case runsOthers.MatchString(path.Base(program)):
		line, literal := stringOf(args[len(args)-1])
		flag, _ := stringOf(args[max(len(args)-2, 0)])
		p.mayBuild = p.mayBuild || flag != "-c" || !literal || !plainCommand.MatchString(line)
	case strings.ContainsAny(program, `/\`) && !path.IsAbs(program):
		p.mayBuild = true
	}
}

// noteLiteral takes exec.Cmd{Path: x} as a start, since its methods cannot be told from others.
func (p *programs) noteLiteral(typeName string, literal *ast.CompositeLit) {
	if typeName == "os/exec.Cmd" && len(literal.Elts) > 0 {
		p.starts, p.unnamed = true, true
	}
}

func (p *programs) describe(s *pb.Symbol, f *file) {
	// An application starts editors, shells and plug-ins that have nothing to do with its source. A test has few such reasons.
	s.RunsGo = p.runsGo || f.forTests() && (p.mayBuild || p.unnamed && !p.knowsSelf)
	const few = 3 // as in a constant, or in filepath.Join(root, "bin", "go")
	s.NamesGo = p.namesGo || p.saysGo && (p.starts || p.saysVerb || p.words <= few)
	s.StartsProcess, s.RunsTests = p.starts, p.runsTests
}
