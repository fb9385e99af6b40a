package render

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Patch returns a mutant as a unified diff, with paths from the repository's root. It holds the file's own bytes.
func Patch(file *pb.File, m *pb.Mutant) []byte {
	const context = 3
	before := slices.Collect(bytes.Lines(file.Source))
	after := slices.Collect(bytes.Lines(slices.Concat(file.Source[:m.Start], []byte(m.Replacement), file.Source[m.End:])))
	head, tail := 0, 0
	for head < min(len(before), len(after)) && bytes.Equal(before[head], after[head]) {
		head++
	}
	for head+tail < min(len(before), len(after)) && bytes.Equal(before[len(before)-1-tail], after[len(after)-1-tail]) {
		tail++
	}
	first, beyond := max(head-context, 0), max(tail-context, 0)
	var out bytes.Buffer
	fmt.Fprintf(&out, "--- %s\n+++ %s\n@@ -%d,%d +%[3]d,%[5]d @@\n",
		gitName("a/"+file.Path), gitName("b/"+file.Path), first+1, len(before)-first-beyond, len(after)-first-beyond)
	write := func(sign string, lines [][]byte) {
		for _, line := range lines {
			if fmt.Fprintf(&out, "%s%s", sign, line); line[len(line)-1] != '\n' {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	write(" ", before[first:head])
	write("-", before[head:len(before)-tail])
	write("+", after[head:len(after)-tail])
	write(" ", before[len(before)-tail:len(before)-beyond])
	return out.Bytes()
}

// gitName quotes a path as git does, where it holds more than plain characters.
func gitName(path string) string {
	var quoted strings.Builder
	for _, b := range []byte(path) {
		if b <= ' ' || b == '"' || b == '\\' || b == 0x7f {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.String() == path {
		return path
	}
	return `"` + quoted.String() + `"`
}
