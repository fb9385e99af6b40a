package render

import (
	"bufio"
	"fmt"
	"path/filepath"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
)

// writeLines prints file:line:column: message, as a compiler does, for an editor to step through.
// Its paths start from Options.Dir, where the editor ran the command.
func writeLines(w *bufio.Writer, report *pb.Report, o Options) error {
	for f := range findingsOf(report, o).all {
		name, err := filepath.Rel(filepath.FromSlash(o.Dir), filepath.FromSlash(f.File.Path))
		if err != nil {
			return err
		}
		fmt.Fprintln(w, Plain(fmt.Sprintf("%s:%d:%d: %s", name, f.Lead.Line, f.Lead.Column, f.message())))
	}
	return nil
}
