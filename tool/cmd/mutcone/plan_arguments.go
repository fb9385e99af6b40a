package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	pb "github.com/mutcone/mutcone/proto/mutconepb"
	"github.com/mutcone/mutcone/tool/internal/report/gate"
)

var (
	shellSpecial = regexp.MustCompile(`[^\w./-]`)
	xargsSpecial = regexp.MustCompile(`[\s\\'"]`)
)

// quoteIf quotes a word, for a shell and xargs alike, if it has a special character.
func quoteIf(special *regexp.Regexp, word string) string {
	if !special.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// noteOtherRunners says how many selected targets are not Go tests, and so are not among the arguments.
func noteOtherRunners(cmd *cobra.Command, planned *pb.Plan) {
	others := len(planned.Selected)
	for _, pkg := range planned.Packages {
		others -= len(pkg.Tests)
	}
	if others > 0 {
		cmd.PrintErrf("mutcone: left out %s for other runners; `mutcone plan` lists them\n", gate.Plural(others, "selected target"))
	}
}
