package mutate

import (
	"bytes"
	"fmt"
	"go/scanner"
	"go/token"
	"regexp"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

const ignoreComment = "//mutcone:ignore"

// nearIgnore matches a comment that starts like an ignore comment, or has one after another tool's directive.
var nearIgnore = regexp.MustCompile(`(?i)^(/[/*]|//\s*nolint\S*.*//)\s*mutcone(\s*:\s*(ignore|disable|skip)|[-_]ignore|\s+ignore)\b`)

// MistypedComments warns of the ignore comments in a file that probably do not do what their author meant.
func MistypedComments(path string, source []byte) (warnings []*pb.Note) {
	if !bytes.Contains(bytes.ToLower(source), []byte("mutcone")) {
		return nil
	}
	var s scanner.Scanner
	file := token.NewFileSet().AddFile(path, -1, len(source))
	s.Init(file, source, nil, scanner.ScanComments)
	lines, inHeader := bytes.Split(source, []byte("\n")), true
	for pos, tok, text := s.Scan(); tok != token.EOF; pos, tok, text = s.Scan() {
		inHeader = inHeader && tok == token.COMMENT
		if tok != token.COMMENT || !nearIgnore.MatchString(text) {
			continue
		}
		line := file.PositionFor(pos, false).Line
		alone := bytes.HasPrefix(bytes.TrimSpace(lines[line-1]), []byte(ignoreComment))
		doubt := doubtOf(text)
		if doubt == "" && alone && !inHeader && line < len(lines) && len(bytes.TrimSpace(lines[line])) == 0 {
			doubt = "this comment ignores nothing, because a blank line follows it"
		}
		if doubt != "" {
			warnings = append(warnings, &pb.Note{Path: path, Line: uint32(line), Text: doubt})
		}
	}
	return warnings
}

// doubtOf says what seems wrong with the words of a comment, or returns "".
func doubtOf(comment string) string {
	rest, exact := strings.CutPrefix(comment, ignoreComment)
	if !exact {
		return "this comment ignores nothing; write it as " + ignoreComment + ", in lower case, without a space, and at the start of the comment"
	}
	d, err := parseIgnore(strings.Fields(rest))
	words := strings.Fields(strings.TrimPrefix(d.reason, ignoreComment+":"))
	if err != nil || d.reason == ignoreComment || len(words) == 0 {
		return ""
	}
	word := strings.TrimRight(words[0], ",:")
	if len(d.mutators) > 0 {
		if slices.Contains(Names(), word) && !slices.Contains(d.mutators, word) {
			return fmt.Sprintf("%q is read as the start of the reason; if you mean the mutator, write %s,%s", word, strings.Join(d.mutators, ","), word)
		}
		return ""
	}
	word, _, _ = strings.Cut(word, ",")
	for _, name := range Names() {
		if oneEditApart(strings.ToLower(word), name) {
			return fmt.Sprintf("%q is no mutator, so this comment ignores every mutator; did you mean %q?", word, name)
		}
	}
	return ""
}

// oneEditApart reports whether adding, dropping, changing or swapping one letter, or nothing, turns a into b.
func oneEditApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
