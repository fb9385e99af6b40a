// Package render prints a report. A format is one file here and one line in formats; HTML, which is heavier, has its
// own package.
package render

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// Options holds what a report does not say of itself.
type Options struct {
	Color    bool
	Cached   *int     // for a run that has just ended: how many of its verdicts came from the cache
	Failures []string // of gates
	Version  string   // mutcone's
	All      bool     // show every finding, in the formats that show the top ones
	Dir      string   // the working directory, slash-separated and relative to the repository root
	Checkout fs.FS    // where tests are looked up; may be nil
}

// A format writes to a bufio.Writer, which keeps its first error for Flush.
var formats = map[string]func(*bufio.Writer, *pb.Report, Options) error{
	"text":        writeText,
	"line":        writeLines,
	"findings":    writeFindings,
	"json":        writeJSON,
	"stryker":     writeStryker,
	"markdown":    writeMarkdown,
	"github":      writeGitHub,
	"sarif":       writeSARIF,
	"codeclimate": writeCodeClimate,
	"junit":       writeJUnit,
}

// Write prints the report in the named format.
func Write(w io.Writer, format string, report *pb.Report, options Options) error {
	write, ok := formats[format]
	if !ok {
		return fmt.Errorf("unknown format %q", format)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out, report, options); err != nil {
		return err
	}
	return out.Flush()
}
