package scope

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/report/account"
)

// enterCode starts the account of a file that is no test: its lines in scope, and what it lost.
func (c *Change) enterCode(book account.Book, edit git.Edit, inScope []git.Span) {
	name, old, current := cmp.Or(edit.New, edit.Old), c.before[edit.Old], c.after[edit.New]
	enter := func(s source, span git.Span, fate func(line int) account.Fate) {
		for n := span.First; n < span.First+span.Count && n <= len(s.code); n++ {
			book.Set(name, uint32(n), fate(n))
		}
	}
	deleted := func(span git.Span, reason string) {
		enter(old, span, func(int) account.Fate { return account.Fate{Outcome: pb.ChangedLines_DELETED, Reason: reason} })
	}
	switch {
	case old.isGenerated() && (edit.New == "" || current.isGenerated()), c.isVendored(name) && edit.New != "":
	case edit.Old == "", c.switchesOn(edit): // What it lost was in no build.
	case edit.New == "":
		deleted(WholeFile, "deleted code")
	case c.isBuilt(edit.Old, old) && !c.isBuilt(edit.New, current):
		deleted(WholeFile, "code that has left this build")
	default:
		for _, hunk := range edit.Hunks {
			if was, is := old.hasCode(hunk.Old), current.hasCode(hunk.New); was > is && is > 0 {
				deleted(hunk.Old, "code that fewer lines replace")
			} else if was > is {
				deleted(hunk.Old, "deleted code")
			}
		}
	}
	if len(inScope) == 0 {
		return
	}
	reasons, generated := current.reasons(inScope), current.isGenerated()
	for _, span := range inScope {
		enter(current, span, func(n int) account.Fate {
			switch {
			case generated:
				return account.Fate{Outcome: pb.ChangedLines_IGNORED, Reason: "generated"}
			case c.isVendored(name):
				return account.Fate{Outcome: pb.ChangedLines_IGNORED, Reason: "vendored"}
			case reasons[n] == frame, noCode.MatchString(current.code[n-1]) && reasons[n] != account.String:
				return account.Fate{Outcome: pb.ChangedLines_NO_CODE}
			}
			return account.Fate{Outcome: pb.ChangedLines_NO_MUTANT, Reason: cmp.Or(reasons[n], account.Declaration)}
		})
	}
}

// isVendored reports whether a file is in the vendor folder of a module or a workspace.
func (c *Change) isVendored(name string) bool {
	above, _, found := strings.Cut("/"+name, "/vendor/")
	_, listed := c.Head.Find(strings.TrimPrefix(above+"/vendor/modules.txt", "/"))
	return found && listed
}

// frame marks what only holds new code together: the signature of a new function, and the head of a new file.
const frame = "frame"

// reasons says of each line that is more than a declaration why it may turn out to have no mutant.
func (s source) reasons(inScope []git.Span) map[int]string {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", s.text, parser.SkipObjectResolution)
	reasons := map[int]string{}
	mark := func(n ast.Node, reason string) {
		for line := fset.PositionFor(n.Pos(), false).Line; line <= fset.PositionFor(n.End(), false).Line; line++ {
			reasons[line] = reason
		}
	}
	if err != nil { // Any line may be code, and must not pass for less.
		for line := range s.code {
			reasons[line+1] = account.Other
		}
		return reasons
	}
	isNew := func(n ast.Node) bool {
		first, last := fset.PositionFor(n.Pos(), false).Line, fset.PositionFor(n.End(), false).Line
		return slices.ContainsFunc(inScope, func(span git.Span) bool { return holds(span, first) && holds(span, last) })
	}
	if isNew(tree) {
		mark(tree.Name, frame)
	}
	var literals, constants []ast.Node
	ast.Inspect(tree, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			if n.Body != nil && len(n.Body.List) > 0 && isNew(n) {
				mark(n.Type, frame)
			}
		case *ast.GenDecl:
			if n.Tok == token.IMPORT && isNew(tree) && len(tree.Decls) > 1 {
				mark(n, frame)
			}
			if n.Tok == token.CONST {
				constants = append(constants, n)
			}
			return n.Tok == token.VAR
		case *ast.ValueSpec:
			if n.Values != nil {
				mark(n, account.Other)
			}
		case *ast.BlockStmt:
			for _, statement := range n.List {
				mark(statement, account.Other)
			}
		case *ast.BasicLit:
			if n.Kind == token.STRING || n.Kind == token.CHAR {
				literals = append(literals, n)
			}
		case *ast.StructType: // Its tags are no values.
			return false
		}
		return true
	})
	for _, n := range literals {
		mark(n, account.String)
	}
	for _, n := range constants {
		mark(n, account.Constant)
	}
	return reasons
}

// NoBase is the reason of the tests that await a comparison.
const NoBase = "this run has no report of the base to compare them with"

// enterTests starts the account of the changed test files and their data. A comparison with the base revises it.
func (c *Change) enterTests(book account.Book, mode string) {
	edits := map[string]git.Edit{}
	for _, edit := range c.edits {
		edits[cmp.Or(edit.New, edit.Old)] = edit
	}
	for _, file := range c.Tests {
		if !isTest(file.Path) && !isTestdata(file.Path) {
			continue // A helper is accounted for as code, and other data only if it turns out to matter.
		}
		fate := account.Fate{Outcome: pb.ChangedLines_NOT_COMPARED, Reason: NoBase}
		switch {
		case file.Obstacle != "":
			fate.Reason = file.Obstacle
		case file.OnlyAdds:
			fate = account.Fate{Outcome: pb.ChangedLines_TESTS, Reason: "only additions"}
		case mode == IgnoreTests:
			fate.Reason = "--test-changes is off"
		case mode == TestsByFile:
			fate.Reason = "--test-changes is file"
		}
		edit, spans := edits[file.Path], []git.Span{WholeFile}
		if edit.Old != "" && edit.New != "" {
			spans = c.after[edit.New].codeIn(edit.Hunks)
		}
		book.Set(file.Path, account.WholeFile, fate)
		for _, r := range ranges(spans, len(c.after[edit.New].code)) {
			for n := r.First; n <= r.Last; n++ {
				book.Set(file.Path, n, fate)
			}
		}
	}
}
