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
		Short: "Mutate and test with Please's rules",
		Long:  "Mutate the mutcone_go_library targets that the patterns match (default //...), and let each mutcone_go_test that links them judge.",
		Example: `  mutcone plz --diff main
  mutcone plz //cart/... -- --profile ci`,
	}, "plz")
}
