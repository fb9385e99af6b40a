package symbol

import (
	"go/ast"
	"regexp"
)

// AnyVariable stands for an environment variable whose name the code computes.
const AnyVariable = "*"

// variables collects the environment variables that a declaration reads, in the form of Symbol.variables.
type variables struct {
	names []string
	// A function that is mentioned more often than it is called with a known name may be given any.
	mentions, named int
}

var variableName = regexp.MustCompile(`^[\w.-]+$`)

// impliedVariables lists what some functions of the standard library read, on any system.
var impliedVariables = map[string][]string{
	"os.UserHomeDir":   {"HOME", "USERPROFILE"},
	"os.UserConfigDir": {"HOME", "XDG_CONFIG_HOME", "AppData"},
	"os.UserCacheDir":  {"HOME", "XDG_CACHE_HOME", "LocalAppData"},
	"os/exec.LookPath": {"PATH"},
	"os.Environ":       {AnyVariable},
	"os.ExpandEnv":     {AnyVariable},
}

func readsVariable(function string) bool {
	return function == "os.Getenv" || function == "os.LookupEnv" || function == "syscall.Getenv"
}

func (v *variables) noteUse(importPath, name string) {
	if importPath == "os" || importPath == "os/exec" || importPath == "syscall" {
		if v.names = append(v.names, impliedVariables[importPath+"."+name]...); readsVariable(importPath + "." + name) {
			v.mentions++
		}
	}
}

func (v *variables) noteCall(u *uses, function string, args []ast.Expr) {
	if !readsVariable(function) || len(args) != 1 {
		return
	}
	name, _ := stringOf(args[0])
	if constant, global := u.global(args[0]); global {
		name = "=" + constant
	} else if selector, ok := args[0].(*ast.SelectorExpr); ok {
		pkg, global := u.global(selector.X)
		if !global {
			return
		}
		name = "=" + pkg + "." + selector.Sel.Name
	} else if !variableName.MatchString(name) {
		return
	}
	v.names, v.named = append(v.names, name), v.named+1
}

func (v *variables) list() string {
	if v.mentions > v.named {
		return AnyVariable
	}
	return list(v.names)
}
