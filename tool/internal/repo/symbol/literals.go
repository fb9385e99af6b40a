package symbol

import (
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Tree ends the pattern of a folder that a declaration may read in full.
const Tree = "/**"

// literals reads a declaration's strings for what names do not show: the files it reads.
type literals struct {
	paths   []string
	folders []string // such as "..", which count only if the declaration lists a folder
	inPath  map[ast.Expr]bool

	lists  bool
	climbs bool // it has a path that leads out of its folder, or asks where that folder is
}

func stringOf(expr ast.Expr) (string, bool) {
	literal, ok := expr.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}

const maxPath = 256

var parentFolder = regexp.MustCompile(`(^|[/\\=:])\.\.($|[/\\])`)

func (l *literals) note(node ast.Node) {
	switch n := node.(type) {
	case *ast.BasicLit:
		if len(n.Value) > maxPath {
			return
		}
		if text, ok := stringOf(n); ok {
			l.climbs = l.climbs || strings.Contains(text, "..") && parentFolder.MatchString(text)
			if !l.inPath[n] {
				l.addPath(text)
			}
		}
	case *ast.BinaryExpr:
		if n.Op == token.ADD {
			l.addPart(n.X, "")
			l.addPart(n.Y, "*")
		}
	case *ast.CallExpr:
		if fun, ok := n.Fun.(*ast.SelectorExpr); ok && fun.Sel.Name == "Join" && len(n.Args) > 1 {
			l.addJoin(n.Args)
		}
	}
}

func (l *literals) noteUse(importPath, name string) {
	switch importPath {
	case "os", "io/ioutil", "path/filepath", "go/parser":
		l.lists = l.lists || slices.Contains([]string{"Walk", "WalkDir", "ReadDir", "DirFS", "OpenRoot", "ParseDir"}, name)
		l.climbs = l.climbs || name == "Getwd" || name == "Chdir" || name == "Abs"
	case "runtime":
		l.climbs = l.climbs || name == "Caller" || name == "Callers"
	}
}

func (l *literals) consume(expr ast.Expr) (string, bool) {
	text, ok := stringOf(expr)
	if ok {
		if l.inPath == nil {
			l.inPath = map[ast.Expr]bool{}
		}
		l.inPath[expr] = true
	}
	return text, ok
}

// addPart takes an operand of +, which may hold only part of a name.
func (l *literals) addPart(operand ast.Expr, before string) {
	if text, ok := l.consume(operand); ok {
		l.addPath(before + text + "*")
	}
}

// addJoin takes each run of strings in a call such as filepath.Join("..", "data", name) as one path.
func (l *literals) addJoin(args []ast.Expr) {
	var run []string
	for i, arg := range args {
		if text, ok := l.consume(arg); ok {
			run = append(run, text)
			continue
		}
		if len(run) == i && i > 0 {
			run = append(run, "*")
		}
		l.addPath(strings.Join(run, "/"))
		run = nil
	}
	l.addPath(strings.Join(run, "/"))
	if len(run) > 0 && len(run) < len(args) && strings.Trim(run[len(run)-1], "./") != "" {
		l.addPath(strings.Join(run, "/") + "/*") // Join(root, "migrations") is surely a path, which "migrations" alone need not be
	}
}

// embeddedPath finds the path in "file://../migrations", "--config=dev.yaml" and "DATA=../data".
var embeddedPath = regexp.MustCompile(`(\b(?:file|sqlite3?):(?://)?|(?:^|\s)[\w.-]+=)([^\s:=?#&]+)`)

var formatVerb = regexp.MustCompile(`%[\d.+#\[\]-]*[a-zA-Z]`)

// addPath keeps text if it could be a path or a glob. A space, which parts the words of a list, becomes "?".
func (l *literals) addPath(text string) {
	if strings.ContainsAny(text, ":=") {
		for _, found := range embeddedPath.FindAllStringSubmatch(text, -1) {
			l.addPath(found[2])
		}
	}
	if text == "" || len(text) > maxPath || strings.ContainsAny(text, "\n\t\x00\"<>|:=") {
		return
	}
	if strings.Contains(text, " ") && !strings.Contains(text, "/") && !strings.Contains(text[max(len(text)-6, 0):len(text)-1], ".") {
		return // prose
	}
	if strings.Contains(text, "%") {
		text = formatVerb.ReplaceAllString(text, "*")
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, `\`, "/"), " ", "?")
	switch {
	case strings.Trim(text, "./*?") != "":
		l.paths = append(l.paths, text)
	case strings.HasPrefix(text, "../") && strings.HasSuffix(text, "/*"):
		l.paths = append(l.paths, text)
	case text[0] == '.' && strings.Trim(text, "./") == "":
		l.folders = append(l.folders, strings.TrimRight(text, "/")+Tree)
	}
}

func (l *literals) describe(s *pb.Symbol, f *file) {
	if l.lists && f.test {
		l.paths = append(l.paths, l.folders...)
	}
	s.Paths = list(l.paths)
	s.Climbs = l.climbs
	f.lists = f.lists || l.lists
}
