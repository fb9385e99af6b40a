package scope

import (
	"bytes"
	"context"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/repo/git"
	"github.com/mutcone/mutcone/tool/internal/repo/snapshot"
	"github.com/mutcone/mutcone/tool/internal/report/accept"
	"github.com/mutcone/mutcone/tool/internal/report/account"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

// loosenings tells where the change itself makes mutcone check less.
func (c *Change) loosenings(ctx context.Context) (notes []*pb.Note, err error) {
	for _, edit := range c.edits {
		if edit.New == "" || isTest(edit.New) || isTestdata(edit.New) {
			continue
		}
		old, current := c.before[edit.Old], c.after[edit.New]
		if edit.Old != "" && current.isGenerated() && !old.isGenerated() {
			notes = append(notes, &pb.Note{Path: edit.New, Text: "this change marks the file as generated, so its mutants are ignored"})
		}
		hunks := edit.Hunks
		if edit.Old == "" {
			hunks = []git.Hunk{{New: WholeFile}}
		}
		oldComments, comments := old.ignoreComments(), current.ignoreComments()
		for _, hunk := range hunks {
			had := map[string]int{} // An edited line may keep its comment.
			for line, comment := range oldComments {
				if holds(hunk.Old, line) {
					had[comment]++
				}
			}
			for _, line := range slices.Sorted(maps.Keys(comments)) {
				if !holds(hunk.New, line) {
					continue
				}
				if had[comments[line]]--; had[comments[line]] < 0 {
					notes = append(notes, &pb.Note{Path: edit.New, Line: uint32(line), Text: "this change adds " + comments[line]})
				}
			}
		}
	}

	before, err := readFile(ctx, c.Base, config.FileName)
	if err != nil {
		return nil, err
	}
	after, err := readFile(ctx, c.Head, config.FileName)
	if err != nil {
		return nil, err
	}
	for _, how := range config.Loosened(before, after) {
		notes = append(notes, &pb.Note{Path: config.FileName, Text: "this change " + how})
	}
	name := accept.FileName
	if settings, err := config.Parse(after); err == nil {
		name = path.Clean(settings.Accepted)
	}
	accepted, err := c.newlyAccepted(ctx, name)
	if accepted > 0 {
		notes = append(notes, &pb.Note{Path: name, Text: "this change accepts " + gate.Plural(accepted, "more mutant")})
	}
	return account.Notes(notes), err
}

// newlyAccepted counts the entries that the change adds to a list. The run reports a list that cannot be parsed.
func (c *Change) newlyAccepted(ctx context.Context, name string) (added int, err error) {
	var lists [2]accept.List
	for i, side := range []*snapshot.Snapshot{c.Base, c.Head} {
		content, err := readFile(ctx, side, name)
		if err != nil {
			return 0, err
		}
		lists[i], _ = accept.Parse(content)
	}
	for _, entry := range lists[1].Entries() {
		if lists[0][entry.ID].ID == "" {
			added++
		}
	}
	return added, nil
}

// ignoreComments returns a file's ignore comments by line.
func (s source) ignoreComments() map[int]string {
	const start = "//mutcone:ignore"
	comments := map[int]string{}
	if !bytes.Contains(s.text, []byte(start)) {
		return comments
	}
	var words scanner.Scanner
	file := token.NewFileSet().AddFile("", -1, len(s.text))
	words.Init(file, s.text, nil, scanner.ScanComments)
	for pos, tok, text := words.Scan(); tok != token.EOF; pos, tok, text = words.Scan() {
		if tok == token.COMMENT && strings.HasPrefix(text, start) {
			comments[file.PositionFor(pos, false).Line] = strings.TrimSpace(text)
		}
	}
	return comments
}

func holds(span git.Span, line int) bool { return span.First <= line && line < span.First+span.Count }

func readFile(ctx context.Context, from *snapshot.Snapshot, name string) (content []byte, err error) {
	if file, ok := from.Find(name); ok && file.Kind == git.Regular {
		err = from.Read(ctx, []git.Entry{file}, func(_ int, read []byte) { content = read })
	}
	return content, err
}
