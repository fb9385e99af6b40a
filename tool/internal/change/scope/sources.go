package scope

import (
	"bytes"
	"context"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/repo/symbol"
)

// sources holds the Go files that differ between two snapshots.
type sources struct {
	before, after map[string]source
	edits         []git.Edit
}

// source is a Go file without its byte order mark, carriage returns and final newline.
type source struct {
	text []byte
	code []string // each line without its comments
}

func readSources(ctx context.Context, base, head *snapshot.Snapshot, changes []snapshot.Change) (*sources, error) {
	var old, current, deleted, added []git.Entry
	isFile := func(e git.Entry) bool { return e.ID != "" && e.Kind == git.Regular && isGo(e.Path) }
	for _, c := range changes {
		switch was, is := isFile(c.Old), isFile(c.New); {
		case was && is:
			old, current = append(old, c.Old), append(current, c.New)
		case was:
			deleted = append(deleted, c.Old)
		case is:
			added = append(added, c.New)
		}
	}
	old, current = append(old, deleted...), append(current, added...)
	before, beforeCode, err := readSide(ctx, base, old)
	if err != nil {
		return nil, err
	}
	after, afterCode, err := readSide(ctx, head, current)
	if err != nil {
		return nil, err
	}
	edits, err := git.Compare(ctx, beforeCode, afterCode)
	c := &sources{before: before, after: after}
	edited := map[string]bool{}
	for _, edit := range edits {
		edited[edit.New] = true
		if edit.Old != "" && edit.New != "" && (isTest(edit.Old) || isTestdata(edit.Old)) != (isTest(edit.New) || isTestdata(edit.New)) {
			// Code that enters or leaves the tests has done more than move.
			c.edits = append(c.edits, git.Edit{Old: edit.Old}, git.Edit{New: edit.New})
		} else {
			c.edits = append(c.edits, edit)
		}
	}
	for _, file := range current {
		if !edited[file.Path] { // only comments or line ends differ
			c.edits = append(c.edits, git.Edit{Old: file.Path, New: file.Path})
		}
	}
	return c, err
}

func readSide(ctx context.Context, from *snapshot.Snapshot, files []git.Entry) (map[string]source, []git.Text, error) {
	sources := map[string]source{}
	code := make([]git.Text, len(files))
	err := from.Read(ctx, files, func(i int, content []byte) {
		name := files[i].Path
		text := bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
		text = bytes.TrimSuffix(text, []byte("\n"))
		sources[name] = source{text, codeLines(text, isTest(name))}
		code[i] = git.Text{Path: name, Content: sources[name].toCompare()}
	})
	return sources, code, err
}

// toCompare returns the text that git diffs. Lines of comment stay in, so that a hunk which could slide up or down lies where
// git diff shows it. They are marked, so that code which is commented in or out differs.
func (s source) toCompare() (text []byte) {
	for i, line := range bytes.Split(s.text, []byte("\n")) {
		if text = append(text, s.code[i]...); s.code[i] == "" && len(bytes.TrimSpace(line)) > 0 {
			text = append(append(text, line...), " // comment"...)
		}
		text = append(text, '\n')
	}
	return text
}

// touches reports whether an edit does more than move a file or change its line ends.
func (c *sources) touches(edit git.Edit) bool {
	return edit.Old == "" || edit.New == "" || !bytes.Equal(c.before[edit.Old].text, c.after[edit.New].text)
}

// altersCode reports whether an edit does more than move a file or change its comments.
func (c *sources) altersCode(edit git.Edit) bool {
	blank := func(line string) bool { return line == "" }
	return !slices.Equal(
		slices.DeleteFunc(slices.Clone(c.before[edit.Old].code), blank),
		slices.DeleteFunc(slices.Clone(c.after[edit.New].code), blank))
}

// codeIn returns the new side of each hunk, without the comments and blank lines at its ends.
func (s source) codeIn(hunks []git.Hunk) []git.Span {
	var spans []git.Span
	for _, hunk := range hunks {
		span := hunk.New
		for span.Count > 0 && s.code[span.First-1] == "" {
			span.First, span.Count = span.First+1, span.Count-1
		}
		for span.Count > 0 && s.code[span.First+span.Count-2] == "" {
			span.Count--
		}
		if span.Count > 0 {
			spans = append(spans, span)
		}
	}
	return spans
}

// hasCode counts the lines of a span that hold more than comments and brackets.
func (s source) hasCode(span git.Span) (lines int) {
	for n := span.First; n < span.First+span.Count && n <= len(s.code); n++ {
		if !noCode.MatchString(s.code[n-1]) {
			lines++
		}
	}
	return lines
}

var noCode = regexp.MustCompile(`^([\s(){},;]|else\b)*(//mutcone:.*)?$`)

var directive = regexp.MustCompile(`^//(go|mutcone):`)

// codeLines splits text into lines and drops the comments, except directives and the expected output of examples.
func codeLines(text []byte, test bool) []string {
	var s scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(text))
	s.Init(file, text, nil, scanner.ScanComments)
	var code strings.Builder
	copied, inOutput := 0, false
	for {
		pos, tok, literal := s.Scan()
		if tok == token.EOF {
			break
		}
		inOutput = test && tok == token.COMMENT && (inOutput || symbol.IsOutput(literal[2:]))
		var replacement string
		switch {
		case tok == token.COMMENT && !inOutput && !directive.MatchString(literal):
			replacement = strings.Repeat("\n", strings.Count(literal, "\n"))
		case tok == token.STRING && strings.Contains(literal, "\n"):
			replacement = strings.ReplaceAll(literal, "\n", "`\n") // white space counts here
		default:
			continue
		}
		start := file.Offset(pos)
		code.Write(bytes.TrimRight(text[copied:start], " \t"))
		code.WriteString(replacement)
		copied = start + len(literal)
	}
	code.Write(text[copied:])
	lines := strings.Split(code.String(), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return lines
}
