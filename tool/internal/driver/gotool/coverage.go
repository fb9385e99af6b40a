package gotool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"golang.org/x/tools/cover"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// applyProfile marks as not covered the mutants in the blocks that a coverage profile shows as never run.
// Code that the profile says nothing of is tested as usual.
func applyProfile(name string, files []*pb.File) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	profiles, err := cover.ParseProfilesFromReader(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if err == nil && len(profiles) == 0 {
		err = errors.New("it has no blocks")
	}
	if err != nil {
		return fmt.Errorf("%s is not a profile of go test -coverprofile: %w", name, err)
	}
	blocks := map[string][]cover.ProfileBlock{}
	for _, profile := range profiles {
		blocks[profile.FileName] = profile.Blocks
	}
	for _, file := range files {
		spans, ok := unrun(file.Source, blocks[file.ImportPath+"/"+path.Base(file.Path)])
		if !ok {
			return fmt.Errorf("%s was made from another version of %s; make it again", name, file.Path)
		}
		for _, m := range file.Mutants {
			if m.Verdict == nil && slices.ContainsFunc(spans, func(s span) bool { return s.start <= m.Start && m.End <= s.end }) {
				m.Verdict = &pb.Verdict{Status: pb.Status_NOT_COVERED}
			}
		}
	}
	return nil
}

type span struct{ start, end uint32 }

// unrun returns the blocks that never ran, unless the blocks do not fit the source.
func unrun(source []byte, blocks []cover.ProfileBlock) (spans []span, ok bool) {
	if len(blocks) == 0 || bytes.Contains(source, []byte("\n//line ")) { // Its positions are then of another file.
		return nil, true
	}
	starts := []int{0}
	for line := range bytes.Lines(source) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	offset := func(line, column int) (uint32, bool) {
		if line < 1 || line >= len(starts) || column < 1 || starts[line-1]+column-1 > starts[line] {
			return 0, false
		}
		return uint32(starts[line-1] + column - 1), true
	}
	for _, b := range blocks {
		start, startFits := offset(b.StartLine, b.StartCol)
		end, endFits := offset(b.EndLine, b.EndCol)
		if !startFits || !endFits {
			return nil, false
		}
		if b.Count == 0 {
			spans = append(spans, span{start, end})
		}
	}
	return spans, true
}
