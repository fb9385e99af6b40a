package cache

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/driver/gotool/load"
)

// mentions is what a search of a package's text finds. Parsing every library of an application would take seconds.
type mentions struct {
	wholeEnvironment bool // it reads variables in a way that is never logged
	variable         bool
	computedVariable bool // so its callers may choose the name
	file             bool
}

// openers lists the functions by which a library reads files.
var openers = strings.Fields("os.Open os.OpenFile os.ReadFile os.ReadDir os.Stat os.Lstat os.DirFS io/ioutil.ReadFile io/ioutil.ReadDir")

var (
	listsEnvironment = regexp.MustCompile(`\.Environ\b`)
	// A line that only hands the environment on to a child is no read. The log shows the child.
	childEnvironment = regexp.MustCompile(`\bEnv( =|:) +(append\()?\w+\.Environ\(\)`)
	rawVariable      = regexp.MustCompile(`\b(syscall|unix|windows)\.Getenv\b`)
	computedVariable = regexp.MustCompile(`\.(Getenv|LookupEnv|ExpandEnv)\b([^(]|\([^"]|\("[^"]*"[^)])`)
)

func (e *earlyCode) mentionsOf(p *load.Package) mentions {
	m, known := e.mentions[p]
	// x/sys only wraps these functions, and its callers have the same words.
	if known || p.IsTestMain() || strings.HasPrefix(p.ImportPath, "golang.org/x/sys/") {
		return m
	}
	for _, path := range p.GoSources() {
		source, _ := os.ReadFile(path) // the build reports an unreadable file
		has := func(text string) bool { return bytes.Contains(source, []byte(text)) }
		m.file = m.file || slices.ContainsFunc(openers, func(name string) bool { return has(strings.TrimPrefix(name, "io/")) })
		if !has("Getenv") && !has("Env") && !has("os.User") && !has("LookPath") {
			continue
		}
		for line := range bytes.Lines(source) {
			if !bytes.Contains(line, []byte("nv")) || bytes.HasPrefix(bytes.TrimSpace(line), []byte("//")) {
				continue
			}
			lists := bytes.Contains(line, []byte(".Environ")) && listsEnvironment.Match(line) && (!childEnvironment.Match(line) || !has(`"os/exec"`))
			m.wholeEnvironment = m.wholeEnvironment || lists || rawVariable.Match(line)
			m.computedVariable = m.computedVariable || computedVariable.Match(line)
		}
		m.variable = m.variable || has(".Getenv") || has(".LookupEnv") || has("os.User") || has(".LookPath")
	}
	e.mentions[p] = m
	return m
}

// worthParsing picks the repository's own packages, and the libraries that may read something as the program starts:
// those that mention a read, and those through which a variable's name can get to one.
func (e *earlyCode) worthParsing(linked []*load.Package, allVariables bool) []*load.Package {
	passesName := map[*load.Package]bool{}
	var passes func(p *load.Package) bool
	passes = func(p *load.Package) bool {
		if _, known := passesName[p]; !known && !p.Standard {
			passesName[p] = false // the go command refuses an import cycle, but lists it
			passesName[p] = e.mentionsOf(p).computedVariable || slices.ContainsFunc(p.Imports, passes)
		}
		return passesName[p]
	}
	return slices.DeleteFunc(slices.Clone(linked), func(p *load.Package) bool {
		m := e.mentionsOf(p)
		return !p.InRepository(e.root) && !m.file && (allVariables || !m.variable && !passes(p))
	})
}
