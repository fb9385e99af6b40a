package symbol

import (
	"go/ast"
	"slices"
)

// unsteady lists, by package, the parts of the standard library whose results differ from run to run. An empty list is all of it.
var unsteady = map[string][]string{
	"time":           {"Now", "Since", "Until", "After", "AfterFunc", "Sleep", "Tick", "NewTimer", "NewTicker"},
	"context":        {"WithTimeout", "WithTimeoutCause", "WithDeadline", "WithDeadlineCause", "AfterFunc"},
	"math/rand":      nil,
	"math/rand/v2":   nil,
	"crypto/rand":    nil,
	"crypto/ed25519": {"GenerateKey"},
	"crypto/mlkem":   nil,
	"hash/maphash":   nil,
	"testing":        {"Verbose"}, // a recording is always verbose
	"testing/quick":  nil,
	"uuid":           nil,
	"weak":           nil,
	"maps":           {"All", "Keys", "Values"},
	"os":             {"Getpid", "Getppid", "Hostname"},
	"os/signal":      {"Notify", "NotifyContext"},
	"runtime":        {"SetFinalizer", "AddCleanup", "NumGoroutine", "ReadMemStats", "NumCPU", "GOMAXPROCS"},
	"syscall":        {"Getpid", "Gettimeofday"},

	"golang.org/x/exp/maps": {"Keys", "Values"},
}

// Chances returns, by offset, each place in a file that depends on chance, the clock or scheduling, and how it does.
func Chances(source []byte) map[int]string {
	f, chances := parse(source, false), map[int]string{}
	for pos, what := range f.chances {
		chances[f.lines.Offset(pos)] = what
	}
	return chances
}

// chanceIn says how a node depends on chance, the clock or scheduling, if it does.
// The order of a loop over a map is left out, since syntax does not show which loops those are.
func chanceIn(u *uses, node ast.Node) string {
	switch n := node.(type) {
	case *ast.GoStmt:
		return "starts a goroutine"
	case *ast.SelectStmt:
		if len(n.Body.List) > 1 {
			return "has a select statement"
		}
	case *ast.CallExpr:
		if u.qualified(n.Fun) == "slices.Sorted" && len(n.Args) == 1 {
			if inner, ok := n.Args[0].(*ast.CallExpr); ok {
				u.sorted = inner.Fun
			}
		}
		if fun, ok := n.Fun.(*ast.SelectorExpr); ok && fun.Sel.Name == "Go" { // as of a sync.WaitGroup
			return "starts a goroutine"
		}
	case *ast.SelectorExpr:
		if name, global := u.global(n.X); global && node != u.sorted {
			importPath := u.file.imports[name]
			if names, listed := unsteady[importPath]; listed && (names == nil || slices.Contains(names, n.Sel.Name)) {
				return "uses " + name + "." + n.Sel.Name
			}
		}
	}
	return ""
}

// listsMap recognises the methods of reflect.Value and sync.Map that go through a map. Like a loop, they do not count against
// a whole declaration, since libraries sort what they get.
func listsMap(node ast.Node) bool {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return false
	}
	fun, ok := call.Fun.(*ast.SelectorExpr)
	return ok && (fun.Sel.Name == "MapKeys" || fun.Sel.Name == "MapRange" || fun.Sel.Name == "Range" && len(call.Args) == 1)
}
