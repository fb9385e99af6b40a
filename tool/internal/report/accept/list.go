// Package accept keeps the list of missed mutants that a team has decided to live with, and takes them out of a report's score.
package accept

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// FileName is the list's usual name, in the repository's root.
const FileName = "mutcone.accepted"

// maxSize has room for about half a million entries.
const maxSize = 64 << 20

// An Entry is one accepted mutant. Only its id decides; the rest is for readers, and for telling when it is stale.
type Entry struct {
	ID, Path, Function string
	Mutator            string // with "/all" after it, if the run had --variants all
	Reason             string
	Comments           []string // the lines above it that the user has added
	Line               int      // in the file that it was read from
}

// A List holds entries by id.
type List map[string]Entry

// heading opens the file. Ids are hashes, so entries in their order lie all over it, and two branches seldom add at one place.
const heading = `# Missed mutants that gates do not count. 'mutcone accept' adds to this file, and 'mutcone accept --prune' cleans it.
# Each line is: id, file, function, mutator, reason. After a merge conflict, keep the lines of both sides.
`

const field = `("(?:[^"\\]|\\.)*"|[^\s"]\S*)\s+`

var entryLine = regexp.MustCompile(`^([0-9a-f]{14})\s+` + field + field + field + `(\S.*)$`)

// Read returns an empty list if there is no such file.
func Read(path string) (List, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return List{}, nil
	} else if err == nil && info.Size() > maxSize {
		return nil, fmt.Errorf("%s is over the limit of %d MiB; leave old code out with run.exclude instead", path, maxSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	list, err := Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return list, nil
}

// Parse takes entries in any order, and the first of two with one id. Its error starts with a line number.
func Parse(content []byte) (List, error) {
	list := List{}
	var comments []string
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		fields := entryLine.FindStringSubmatch(line)
		switch {
		case !utf8.ValidString(line) || strings.Contains(line, "\x00"):
			return nil, fmt.Errorf("%d: this is not UTF-8 text; save the file as UTF-8", i+1)
		case strings.Contains(line, "\r"):
			return nil, fmt.Errorf("%d: a carriage return ends no line here; save the file with LF or CRLF line ends", i+1)
		case line == "" || strings.Contains("\n"+heading, "\n"+line+"\n"):
		case line[0] == '#':
			comments = append(comments, line)
		case slices.ContainsFunc([]string{"<<<<<<<", "=======", ">>>>>>>", "|||||||"}, func(mark string) bool { return strings.HasPrefix(line, mark) }):
			return nil, fmt.Errorf("%d: a merge conflict is marked here; delete the marks, and keep the lines of both sides", i+1)
		case fields == nil:
			return nil, fmt.Errorf("%d: want a mutant's id, its file, function and mutator, and a reason, as 'mutcone accept' writes them", i+1)
		case list[fields[1]].ID == "":
			list[fields[1]] = Entry{fields[1], unquote(fields[2]), unquote(fields[3]), unquote(fields[4]), fields[5], comments, i + 1}
			comments = nil
		}
	}
	if comments != nil {
		list[""] = Entry{Comments: comments} // they stand below every entry
	}
	return list, nil
}

// Entries returns them in the order of their ids.
func (l List) Entries() []Entry {
	all := slices.SortedFunc(maps.Values(l), func(a, b Entry) int { return cmp.Compare(a.ID, b.ID) })
	return slices.DeleteFunc(all, func(e Entry) bool { return e.ID == "" })
}

// Write prints the file's content.
func (l List) Write(w io.Writer) error {
	out := bytes.NewBufferString(heading)
	for _, e := range append(l.Entries(), l[""]) {
		for _, comment := range e.Comments {
			fmt.Fprintln(out, comment)
		}
		if e.ID != "" {
			fmt.Fprintln(out, e.ID, quote(e.Path), quote(e.Function), quote(e.Mutator), strings.Join(strings.Fields(e.Reason), " "))
		}
	}
	_, err := out.WriteTo(w)
	return err
}

func quote(word string) string {
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return r == '"' || r == ' ' || r == utf8.RuneError || !unicode.IsPrint(r) }) {
		return strconv.Quote(word)
	}
	return word
}

func unquote(word string) string {
	if text, err := strconv.Unquote(word); err == nil && word[0] == '"' {
		return text
	}
	return word
}
