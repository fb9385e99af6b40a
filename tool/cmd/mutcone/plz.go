package main

import (
	"github.com/spf13/cobra"

	"github.com/mutcone/mutcone/tool/internal/config"
	"github.com/mutcone/mutcone/tool/internal/driver/please"
)

var plzSystem = buildSystem{
	findRoot:   please.FindRepository,
	program:    func(c *config.Config) string { return c.Plz.Program },
	judge:      please.Judge,
	buildFiles: please.BuildFiles,
	labels:     plzLabels,
	testFilter: please.TestFilter,
}

func newPlzCommand() *cobra.Command {
	return plzSystem.attach(&cobra.Command{
		Use:   "plz [patterns] [-- plz flags]",
		Short: "Run mutation tests with Please",
		Long:  "Run mutation tests with Please.\n\nIt mutates the mutcone_go_library targets that the patterns match (default //...), and runs each mutcone_go_test that depends on them.",
		Example: `  mutcone plz --diff main
  mutcone plz //cart/... -- --profile ci`,
	}, "plz")
}
